"""Whether anyone has said in what order an outcome's values rise."""

from collections.abc import Iterable

from xlbuild.data.cells import key_of
from xlbuild.data.coding import Coded
from xlbuild.data.levels import place_of
from xlbuild.errors import XlbuildError, quoted


def require_ordered_outcome(coded: Coded) -> None:
    """Numbers have an order, and so have columns of counts. Words need one."""
    variable, raw = coded.design.variables[0], coded.raws[0]
    levels, codebook = variable.levels, raw.column.codebook
    if len(levels) < 3 or not raw.column.has_words:
        return
    stated: list[Iterable[object]] = [raw.setting.order, raw.setting.levels]
    # R sorts a factor's levels unless it is told otherwise.
    if not (codebook.is_factor and codebook.order == sorted(codebook.order, key=key_of)):
        stated.append(codebook.order)
    for names in stated:
        if {place_of(name, levels, raw.aliases) for name in names} >= set(range(len(levels))):
            return
    raise XlbuildError(
        f'The ordinal sheet needs the order of "{variable.name}", and its values are words: '
        f"{quoted(levels)}. List them all from lowest to highest, with --order "
        f'"{variable.name}=LOWEST,…,HIGHEST", or with order under [variables."{variable.name}"] in '
        "a template. If they have no order, use --sheets multinomial."
    )
