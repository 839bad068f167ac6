"""Opens workbooks and class folders of format 1, which stored no roles, formulas or rubric.

There a field's name said what it was for, so the roles are read from the names.
"""

import json
import string
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import msgspec

from xlbuild.data.cells import key_of
from xlbuild.lesson.naming import Naming
from xlbuild.lesson.vocabulary import Vocabulary
from xlbuild.lesson.wording import Words
from xlbuild.model.terms import main_effects
from xlbuild.model.variables import Design
from xlbuild.stored.class_file import Classroom, Student
from xlbuild.stored.record import CASES, DATA_KEY, QUESTIONS_KEY, Record, StoredField, StoredSheet
from xlbuild.stored.roles import LINKS, STEPS, Role
from xlbuild.stored.rubric import QuestionRubric, SheetRubric, Step
from xlbuild.stored.study import FORMAT, Copy, ModelChoice, Study, stored_model
from xlbuild.workbook.description import ANY_NUMBER, Between
from xlbuild.workbook.references import defined_name

if TYPE_CHECKING:
    from xlbuild.workbook.reading.saved import SavedWorkbook

Raw = dict[str, Any]

SETTINGS = {"nudge": 0.001, "cutoff": 0.5, "confidence": 0.95, "epsilon": 1e-6, "bins": []}
SETTINGS |= {"weighted": True, "line": "least-squares", "probability": "event", "rescale": True}
SOLVER_KINDS = ("mle", "multinomial")
LIKELIHOOD_KINDS = (*SOLVER_KINDS, "irls", "ols1", "ols2", "ols3")
INPUTS = {
    **{"nudge": Between(1e-8, 0.49), "cutoff": Between(0.001, 0.999)},
    **{"confidence": Between(0.5, 0.9999), "epsilon": Between(1e-9, 1)},
}
KINDS_WITH_INPUT = {
    "nudge": ("ols1",),
    "cutoff": ("compare", "classify"),
    "confidence": (*SOLVER_KINDS, "irls"),
    "epsilon": ("irls", "confounding"),
}
"""On any other sheet, such a name is a template's own."""
NEVER_BY_CASE = ("path", "change", "needed", "step_deviance", "ratio")
UNCHECKED = frozenset(
    """adjusted_y choice correction crude_y diagonal edge far floor given_logit given_odds given_p
    grid_share grid_x group group_y hair half_step large_residual levels leverage_multiple limit
    many mean_a mean_b near_enough new no_effect no_effect_y origin plotted_row roc_point sample
    scale spread step step_x trial_intercept tried_nudge weighted""".split()  # noqa: SIM905
)
"""The other fields that hold values, whose first values are not known."""


def migrate_record(cells: Sequence[str], workbook: SavedWorkbook) -> Record:
    raw = json.loads("".join(cells[1:]))
    study, copy = _study(raw), msgspec.convert({"is_key": False} | json.loads(cells[0]), Copy)
    pages = [*raw["pages"], *({"kind": key, "tab": key} for key in (DATA_KEY, QUESTIONS_KEY))]
    sheets, values = [], {}
    for page in pages:
        key, fields, roles = _key(page), [], _roles(page, study)
        for name in _field_names(workbook, key):
            role, index = roles.get(name) or _other_role(page["kind"], name)
            area = workbook.find(key, name)
            height, width = (area.height, area.width) if area else (1, 1)
            by_row = role in (Role.DATA, *LINKS, *STEPS) and role is not Role.TOTAL
            if by_row and study.design:
                height, width = study.design.rows, 1
            is_long = study.design is not None and height == study.design.rows
            rows_are = CASES if is_long and not name.startswith(NEVER_BY_CASE) else ""
            bounds = ANY_NUMBER if role is Role.COEFFICIENT else INPUTS.get(name)
            shape = (0, 0), height, width, rows_are, ""
            fields.append(StoredField(name, role, index, *shape, None, None, False, bounds, 1.0))
        fields.sort(key=lambda field: (_rank(field.role), field.index))
        sheets.append(StoredSheet(key, page["tab"], _choice(page), {}, tuple(fields)))
        values[key] = {name: [study.settings[name]] for name in INPUTS}
    return Record(1, study, tuple(sheet for sheet in sheets if sheet.fields), copy, values)


def migrate_class(raw: Raw) -> Classroom:
    try:
        study, pages = _study(raw["study"]), raw["study"]["pages"]
        solved = [page for page in pages if page["kind"] in SOLVER_KINDS]
        words = Words(raw["template"].get("wording"))
        new = {
            "format": FORMAT,
            "study": study,
            "template": raw["template"] | {"settings": study.settings},
            "rubrics": {"": [_rubric(page, study, words) for page in solved]},
            "questions": _questions(raw["template"].get("questions", []), pages, study),
            "students": [_student(student, raw["seed"]) for student in raw["students"]],
        }
    except (LookupError, TypeError) as error:
        raise ValueError(f"{error} is missing or wrong") from None
    return msgspec.convert(msgspec.to_builtins(raw | new), Classroom)


def _field_names(workbook: SavedWorkbook, key: str) -> list[str]:
    prefix = defined_name(key, "")
    return [name.removeprefix(prefix) for _, name in workbook.names if name.startswith(prefix)]


def _study(raw: Raw) -> Study:
    design = msgspec.convert(raw.get("design"), Design | None)
    models = [
        stored_model(one["name"], main_effects(design, one["predictors"]), (*one.get("start", ()),))
        for one in raw.get("models", [])
    ]
    return Study(design, tuple(models), SETTINGS | raw["settings"])


def _student(raw: Raw, seed: int) -> Student:
    draw = f"{seed}/{raw['id'].upper().casefold()}/{raw['attempt']}"
    return Student(raw["id"], raw["name"], raw["stem"], draw, "", raw["answers"])


def _key(page: Raw) -> str:
    return f"{page['kind']}_{page['model'] + 1}" if "model" in page else str(page["kind"])


def _choice(page: Raw) -> ModelChoice | None:
    return ModelChoice(page["model"], page["kind"] == "multinomial") if "model" in page else None


def _rank(role: Role) -> int:
    order = (Role.DATA, Role.COEFFICIENT, Role.ESTIMATE, *LINKS, *STEPS)
    return order.index(role) if role in order else len(order)


def _roles(page: Raw, study: Study) -> dict[str, tuple[Role, int]]:
    """The fields from a sheet's coefficients to its log likelihood, in the sheet's order."""
    kind, design = page["kind"], study.design
    if design is None or kind not in LIKELIHOOD_KINDS:
        return {}
    size = len(study.terms(page["model"])) + 1
    roles = {f"x{at}": (Role.TERM, at) for at in range(1, size)}
    if kind == "multinomial":
        outcomes = range(len(design.variables[0].levels))
        roles |= {f"y{at}": (Role.COUNT, at) for at in outcomes}
        for stem, role in (("b", Role.COEFFICIENT), ("logit", Role.LOGIT), ("odds", Role.ODDS)):
            roles |= {f"{stem}{at}": (role, at) for at in outcomes[1:]}
        roles |= {f"probability{at}": (Role.PROBABILITY, at) for at in outcomes}
    else:
        role = Role.COEFFICIENT if kind == "mle" else Role.ESTIMATE
        roles |= {f"b{at}": (role, at) for at in range(size)}
        roles |= {"y": (Role.COUNT, 1), "logit": (Role.LOGIT, 1), "odds": (Role.ODDS, 1)}
        shows_other = kind == "mle" and study.settings["probability"] == "other"
        roles["probability"] = Role.PROBABILITY, 0 if shows_other and not design.trials else 1
    if design.trials:
        roles |= {"trials": (Role.TRIALS, 0), "complement": (Role.PROBABILITY, 0)}
    else:
        roles["actual"] = Role.ACTUAL, 0
    roles |= {"ll": (Role.ROW_LIKELIHOOD, 0), "log_likelihood": (Role.TOTAL, 0)}
    return roles if kind.startswith("ols") else roles | {"se": (Role.STANDARD_ERROR, 0)}


def _other_role(kind: str, name: str) -> tuple[Role, int]:
    stem = name.rstrip(string.digits)
    if (kind, stem) == (DATA_KEY, "v"):
        return Role.DATA, int(name.removeprefix(stem))
    if kind == QUESTIONS_KEY:
        return Role.ANSWER, 0
    if kind in KINDS_WITH_INPUT.get(name, ()):
        return Role.INPUT, 0
    if stem in UNCHECKED or name in ("x", "x0") or (kind, stem) == ("playground", "b"):
        return Role.CONSTANT, 0
    return Role.FORMULA, 0


def _rubric(page: Raw, study: Study, words: Words) -> SheetRubric:
    choice, terms = _choice(page), study.terms(page["model"])
    assert choice is not None and study.design is not None
    naming, outcome = Naming(words, study.design, terms), study.design.variables[0]
    levels = sorted(range(len(outcome.levels)), key=lambda level: level != outcome.reference)
    changing, links, steps = [], [], []
    for name, (role, index) in _roles(page, study).items():
        stem = name.rstrip(string.digits)
        if role is Role.COEFFICIENT:
            changing.append(name)
        elif role in LINKS:
            links.append(Step(name, role, index, name, ""))
        elif role in STEPS:
            key, fillers = stem, dict(naming.placeholders)
            if stem != name:
                key = f"{stem}_of"
                fillers |= {
                    "value": naming.outcome(levels[index]),
                    "base": naming.outcome(levels[0]),
                }
            elif (role, index) == (Role.PROBABILITY, 0):
                key = "complement"
            formula = _formula(role, index, len(terms), len(levels), choice.multinomial)
            steps.append(Step(name, role, index, words.say(page["kind"], key, **fillers), formula))
    return SheetRubric(_key(page), page["tab"], choice, (*changing,), (*links,), (*steps,), 1, 2)


def _formula(role: Role, index: int, terms: int, outcomes: int, many: bool) -> str:
    """What the feedback offers. Grouped data has no levels in its outcome."""
    own = str(index) if many else ""
    b = [f"{{b{index}:{at + 1}}}" if many else f"{{b{at}}}" for at in range(terms + 1)]
    all_odds = f"SUM({{odds1..odds{outcomes - 1}}})" if many else "{odds}"
    by_group = "{y}*LN({probability})+({trials}-{y})*LN({complement})"
    picked = f"SUMPRODUCT({{y0..y{outcomes - 1}}},{{probability0..probability{outcomes - 1}}})"
    return {
        Role.LOGIT: "+".join([b[0], *(f"{b[at]}*{{x{at}}}" for at in range(1, terms + 1))]),
        Role.ODDS: f"EXP({{logit{own}}})",
        Role.PROBABILITY: (f"{{odds{own}}}" if index else "1") + f"/(1+{all_odds})",
        Role.ACTUAL: picked if many else "IF({y}=1,{odds},1)/(1+{odds})",
        Role.ROW_LIKELIHOOD: "LN({actual})" if outcomes else by_group,
        Role.TOTAL: "SUM({ll})",
    }[role]


def _questions(entries: list[Raw], pages: list[Raw], study: Study) -> list[QuestionRubric]:
    questions, models = [], [key_of(model.name) for model in study.models]
    for number, entry in enumerate(entries):
        if entry.get("answer"):
            model = models.index(key_of(entry["model"])) if entry.get("model") else 0
            near = {one["kind"]: _key(one) for one in pages if one.get("model", model) == model}
            first = next(_key(one) for one in pages if one.get("model") == model)
            near["fit"] = near.get("mle") or near.get("irls") or first
            formula = Vocabulary(study.design, near["fit"], near).qualify(entry["answer"])
            points, tolerance = entry.get("points", 1), entry.get("tolerance", 0.01)
            is_relative = "tolerance" not in entry
            questions.append(QuestionRubric(number, formula, points, tolerance, is_relative))
    return questions
