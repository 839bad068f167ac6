"""Which groups of cases get a curve each."""

from itertools import product

from xlbuild.model.contrasts import Where, stated_values
from xlbuild.model.regression import Model
from xlbuild.model.terms import partners_of

MOST_COMBINED, MOST_PARALLEL = 6, 4


def groups_to_draw(model: Model, focus: int, has_room: bool) -> list[Where]:
    """Those of the variables that interact with the one on the axis, categories first.

    If none does and the chart has room, those of its first small category. Else just one curve.
    """
    variables = model.design.variables
    splitting = sorted(partners_of(model.terms, focus), key=lambda at: not variables[at].levels)
    if not splitting and has_room:
        others = (at for at in model.predictors if at != focus)
        splitting = [at for at in others if 0 < len(variables[at].levels) <= MOST_PARALLEL][:1]
    groups: list[Where] = [()]
    for place in splitting:
        values = sorted(stated_values(variables[place]))
        if len(groups) == 1 or len(groups) * len(values) <= MOST_COMBINED:
            groups = [(*where, (place, value)) for where, value in product(groups, values)]
    return groups
