"""From a lesson's predictors, as they were written, to its models' terms."""

import re
from collections.abc import Collection

from msgspec.structs import replace

from xlbuild.data.cells import key_of, text_of
from xlbuild.data.coding import Coded
from xlbuild.data.table import DataTable
from xlbuild.data.variables import level_named
from xlbuild.errors import XlbuildError, located, quoted
from xlbuild.lesson import term_text
from xlbuild.lesson.load import Lesson
from xlbuild.lesson.naming import NAMED_SCALES
from xlbuild.lesson.schema import VariableEntry
from xlbuild.lesson.term_text import Written
from xlbuild.model.existence import constant_message
from xlbuild.model.expanding import Atom, Product, expand
from xlbuild.model.outliers import rescale_without_outliers
from xlbuild.model.recognising import ready_made
from xlbuild.model.rows import cases_in
from xlbuild.model.terms import Factor, Term, floors_of, places_in, plain_factors, stands_alone
from xlbuild.model.transforms import AS_IT_IS
from xlbuild.model.units import Stated, in_round_units
from xlbuild.model.variables import round_quartiles
from xlbuild.stored.study import StoredModel, stored_model

Entries = list[tuple[str, list[Written]]]
"""One model's predictors: each text, with the products that it stands for."""


def read_predictors(lesson: Lesson, table: DataTable) -> list[Entries]:
    def find_column(name: str) -> str | None:
        return name if table.matches(name) else _find_printed_column(name, table)

    def is_column(name: str) -> bool:
        return find_column(name) is not None

    def resolve_columns(pieces: Written) -> Written:
        return tuple(
            piece._replace(column=find_column(piece.column) or piece.column) for piece in pieces
        )

    models = []
    for number, model in enumerate(lesson.template.models):
        entries = []
        for text in term_text.rejoined(list(map(text_of, model.predictors)), is_column):
            if term_text.mentioned(text) == [text] and "=" not in text and not is_column(text):
                table.find(text)  # whose message knows about headers
            with located(lesson.where("models", number)):
                products = term_text.parse(text, is_column, table.headers)
            entries.append((text, list(map(resolve_columns, products))))
        models.append(entries)
    return models


def _find_printed_column(name: str, table: DataTable) -> str | None:
    """Return the one column that the sheets would call `name`: its label, with any units."""
    matches = []
    for index, header in enumerate(table.headers):
        setting = table.settings.get(index, VariableEntry())
        label = text_of(setting.label) or table.labels.get(index) or header
        if not key_of(name).startswith(key_of(label)):
            continue
        unit = re.escape(key_of(setting.unit)) or "[$€£%]"
        scale = (
            rf"(?:{'|'.join(NAMED_SCALES.values())})(?: of {unit})?|units of [0-9,.]+(?: {unit})?"
        )
        units = rf"(?: − [0-9.]+)?(?: \((?:{unit}|{scale})\))|"
        if re.fullmatch(units, key_of(name).removeprefix(key_of(label))):
            matches.append(header)
    return matches[0] if len(matches) == 1 else None


def columns_in(models: list[Entries]) -> list[str | int]:
    products = (one for entries in models for _, written in entries for one in written)
    return list(dict.fromkeys(piece.column for product in products for piece in product))


def make_models(
    lesson: Lesson, coded: Coded, written: list[Entries]
) -> tuple[Coded, tuple[StoredModel, ...]]:
    """The data comes back without the columns that turned out to be terms."""
    names, products = list[str](), []
    for number, entries in enumerate(written):
        with located(lesson.where("models", number)):
            names.append(_name(lesson.template.models[number].name, coded, entries, names))
            products.append(_recognised(coded, _products(coded, entries)))
    coded, products = _without_unused_columns(lesson, coded, products)
    coded = _with_typical_values(coded, [expand(coded.design, one) for one in products])
    stated = stated_units(coded)
    if lesson.template.settings.rescale:
        measurements = places_in(term for own in products for term in expand(coded.design, own))
        indices = [
            index
            for index in measurements
            if not coded.design.variables[index].levels and stated[index] == Stated()
        ]
        coded = coded._replace(design=rescale_without_outliers(coded.design, coded.sample, indices))
    models = []
    for name, own, entry in zip(names, products, lesson.template.models, strict=True):
        terms = expand(coded.design, own)
        _refuse_values_out_of_reach(coded, terms)
        _note_added_terms(coded, own, terms)
        terms = in_round_units(terms, coded.sample, stated, lesson.template.settings.rescale)
        stored = stored_model(name, terms, tuple(entry.start))
        models.append(replace(stored, names_its_tabs=bool(text_of(entry.name))))
    return coded, tuple(models)


def stated_units(coded: Coded) -> dict[int, Stated]:
    return {at: Stated(raw.setting.origin, raw.setting.scale) for at, raw in enumerate(coded.raws)}


def _notes(coded: Coded) -> list[str]:
    return coded.raws[0].column.table.notes


def _name(given: str, coded: Coded, entries: Entries, taken: Collection[str]) -> str:
    def label(text: str, written: list[Written]) -> str:
        is_a_column = written == [(term_text.Piece(text),)]
        return coded.design.variables[coded.place_of(text)].label if is_a_column else text

    labels = [label(*entry) for entry in entries]
    if twice := [one for one in labels if labels.count(one) > 1]:
        raise XlbuildError(f'"{twice[0]}" is a predictor twice. Name it once.')
    name = text_of(given) or " + ".join(labels) or "0"
    if key_of(name) in map(key_of, taken):
        raise XlbuildError(f'two models are called "{name}". Give each its own name.')
    return name


def _products(coded: Coded, entries: Entries) -> list[Product]:
    products = []
    for text, written in entries:
        for pieces in written:
            atoms = tuple(_make_atom(coded, piece) for piece in pieces)
            products.append(Product(atoms))
            for atom in atoms:
                variable = coded.design.variables[atom.place]
                if len(variable.levels) == 1:
                    raise XlbuildError(constant_message(variable))
                if variable.levels and atom.transform != AS_IT_IS:
                    raise XlbuildError(
                        f'"{text}" needs a measurement, but "{variable.name}" holds the groups '
                        f"{quoted(variable.levels, 4)}."
                    )
    _validate_printed_terms(coded, entries, products)
    return products


def _make_atom(coded: Coded, piece: term_text.Piece) -> Atom:
    index = coded.place_of(piece.column)
    if not piece.level:
        return Atom(index, piece.transform)
    variable = coded.design.variables[index]
    if not variable.levels:
        raise XlbuildError(f'"{variable.name}" holds numbers, so it has no level "{piece.level}".')
    level = level_named(variable.levels, piece.level, variable.name, coded.raws[index].aliases)
    if level == variable.reference:
        raise XlbuildError(
            f'"{piece.level}" is the reference level of "{variable.name}", so it has no term.'
        )
    return Atom(index, piece.transform, level)


def _validate_printed_terms(coded: Coded, entries: Entries, products: list[Product]) -> None:
    """The sheets print a centred factor, or one level, only beside the terms that complete it."""

    def list_terms(sources: list[Product]) -> dict[frozenset[Factor], str]:
        return {frozenset(term.factors): term.name for term in expand(coded.design, sources)}

    written = [(text, pieces) for text, parsed in entries for pieces in parsed]
    for (text, pieces), (atoms, _) in zip(written, products, strict=True):
        required = []
        for index, (piece, atom) in enumerate(zip(pieces, atoms, strict=True)):
            alternatives: list[tuple[Atom, ...]] = []
            if piece.level:
                factors = plain_factors(atom.place, coded.design.variables[atom.place])
                alternatives = [(atom._replace(level=factor.level),) for factor in factors]
            elif piece.is_centred:
                alternatives = [
                    (),
                    *(
                        (atom._replace(transform=replace(atom.transform, exponent=float(power))),)
                        for power in range(1, int(atom.transform.exponent))
                    ),
                ]
            required += [Product(atoms[:index] + new + atoms[index + 1 :]) for new in alternatives]
        present = list_terms(products) if required else {}
        if missing := [name for key, name in list_terms(required).items() if key not in present]:
            raise XlbuildError(f'"{text}" needs these terms beside it: {quoted(missing)}.')


def _recognised(coded: Coded, products: list[Product]) -> list[Product]:
    plain = [one.atoms[0].place for one in products if one == Product((Atom(one.atoms[0].place),))]
    variables = coded.design.variables
    found = ready_made(variables, coded.sample, list(dict.fromkeys(plain)))
    for product in products:
        for atom in (one for one in product.atoms if one.place in found):
            # Only the very product can stand in for its column within another term.
            if atom != Atom(atom.place) or (
                len(product.atoms) > 1 and not found[atom.place].column
            ):
                found.pop(atom.place, None)
    for place, made in found.items():
        term = expand(coded.design, [Product(made.atoms)])[-1].name
        note = f'"{variables[place].name}" follows from {term}, so it is treated as that term.'
        if note not in _notes(coded):
            _notes(coded).append(note)

    def in_raw_variables(product: Product) -> Product:
        parts = [found.get(atom.place, Product((atom,))) for atom in product.atoms]
        return parts[0] if len(parts) == 1 else Product(sum((part.atoms for part in parts), ()))

    return list(map(in_raw_variables, products))


def _without_unused_columns(
    lesson: Lesson, coded: Coded, models: list[list[Product]]
) -> tuple[Coded, list[list[Product]]]:
    """Such a column could go stale on the Data sheet. It stays only if a formula names it."""
    template, design = lesson.template, coded.design
    formulas = [one.formula for one in (*template.columns, *template.cells)]
    formulas += [text for chart in template.charts for text in (chart.x, *chart.y)]
    formulas += [question.answer for question in template.questions]
    named = {key_of(name) for text in formulas for name in re.split(r"[{}:]|data\.", text)}
    used = {0, *design.count_places, design.part}
    used |= {atom.place for products in models for one in products for atom in one.atoms}
    kept = [
        place
        for place, variable in enumerate(design.variables)
        if place in used or named & {key_of(variable.name), key_of(variable.label)}
    ]

    def moved(product: Product) -> Product:
        atoms = (atom._replace(place=kept.index(atom.place)) for atom in product.atoms)
        return product._replace(atoms=tuple(atoms))

    variables = tuple(design.variables[at] for at in kept)
    coded = coded._replace(
        design=replace(design, variables=variables, part=design.part and kept.index(design.part)),
        sample=[coded.sample[at] for at in kept],
        raws=[coded.raws[at] for at in kept],
    )
    return coded, [list(map(moved, products)) for products in models]


def _with_typical_values(coded: Coded, models: list[tuple[Term, ...]]) -> Coded:
    variables, cases = list(coded.design.variables), cases_in(coded.design, coded.sample)
    for terms in models:
        for place in places_in(terms):
            if not (variables[place].levels or stands_alone(terms, place)):
                typical = round_quartiles(coded.sample[place], cases)
                variables[place] = replace(variables[place], typical=typical)
    return coded._replace(design=replace(coded.design, variables=tuple(variables)))


def _refuse_values_out_of_reach(coded: Coded, terms: tuple[Term, ...]) -> None:
    for term in terms:
        for place, floor in floors_of([term]).items():
            if (excluded := floor.excludes(coded.sample[place])).any():
                column = coded.raws[place].column
                bound = f"{'above' if floor.is_strict else 'from'} {floor.value:g}"
                raise column.table.fault(
                    int(coded.rows[excluded.argmax()]),
                    column.index,
                    f"has no {term.name}, which needs values {bound}. Correct it, leave such rows "
                    f"out with a filter, or add a constant, as in ln({column.header}+1).",
                )


def _note_added_terms(coded: Coded, products: list[Product], terms: tuple[Term, ...]) -> None:
    asked = {frozenset(atom.place for atom in one.atoms) for one in products}
    if added := [term.name for term in terms if frozenset(term.places) not in asked]:
        _notes(coded).append(
            f"A product with a category covers its reference level too, which adds {quoted(added)}."
        )
