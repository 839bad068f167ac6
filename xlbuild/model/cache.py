"""Any number of models on one sample, each fitted at most once."""

from functools import cached_property

from msgspec.structs import replace

from xlbuild.model.regression import Family, Model
from xlbuild.model.terms import Term
from xlbuild.model.variables import Design, Sample


class Models:
    def __init__(self, design: Design | None, table: Sample) -> None:
        self._design, self.table = design, table
        """Every row of the data."""
        self.sample = table
        """The rows that are fitted: all that are not held out."""
        if design and design.part:
            self.sample = [column[~design.is_test(table)] for column in table]
        self._models: dict[tuple[tuple[Term, ...], bool, Family], Model] = {}

    def of(
        self, terms: tuple[Term, ...], multinomial: bool = False, family: Family = "logit"
    ) -> Model:
        assert self._design is not None
        if (key := (terms, multinomial, family)) not in self._models:
            self._models[key] = _class_of(family)(self._design, self.sample, terms, multinomial)
        return self._models[key]

    @cached_property
    def on_test_rows(self) -> Models:
        assert self._design is not None
        is_test = self._design.is_test(self.table)
        return Models(replace(self._design, part=None), [one[is_test] for one in self.table])

    @cached_property
    def on_every_row(self) -> Models:
        assert self._design is not None
        return Models(replace(self._design, part=None), self.table) if self._design.part else self


def _class_of(family: Family) -> type[Model]:
    if family == "logit":
        return Model
    from xlbuild.model.families import FAMILIES

    return FAMILIES[family]
