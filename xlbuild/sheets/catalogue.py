"""The kinds of sheet that a lesson can ask for. Each comes after those that it reads from."""

from importlib import import_module

from xlbuild.sheets.page import Kind


class _Catalogue(dict[str, Kind | None]):
    """Imports a kind when it is first asked for, so that a build pays only for its own."""

    def __getitem__(self, name: str) -> Kind:
        kind: Kind = super().__getitem__(name) or import_module(f"xlbuild.sheets.kinds.{name}").KIND
        return kind


_NAMES = [
    "mle",
    "irls",
    "multinomial",
    "probit",
    "firth",
    "ordinal",
    "linear",
    "ols1",
    "ols2",
    "ols3",
    "compare",
    "classify",
    "confounding",
    "models",
    "holdout",
    "predict",
    "decide",
    "effects",
    "diagnostics",
    "playground",
    "likelihood",
]
KINDS = _Catalogue(dict.fromkeys(_NAMES))
