"""A lesson that is being edited: a template's keys, kept after every change, and its files."""

import copy
import hashlib
import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from xlbuild.data.cells import key_of
from xlbuild.errors import XlbuildError
from xlbuild.lesson.load import PATH_KEYS, HeldTemplate, Raw, built_in_lessons, flatten
from xlbuild.lesson.options import split_list
from xlbuild.questions.references import BROKEN_MODEL, get_model_name
from xlbuild.questions.retargeting import Retargeter, take_snapshot
from xlbuild.system.files import safe_name
from xlbuild.web.controls import control_for, path_of, set_value, value_at
from xlbuild.web.storage import folders_with, new_folder, plain_name, read_notes, write_notes

FILE = "draft.json"
LONGEST_NAME = 60
DRAFT_QUESTION_KEYS = ("keep", "kept_for", "basis")
PRESENTATION_KEYS = ("label", "unit", "name", "source", "simulated", "room", "sheets")
FINDING_THE_TABLE = ("data/sheet", "data/range", "data/header", "data/encoding")


@dataclass
class Draft:
    folder: Path
    name: str
    """For the files that it gives, as typed."""
    keys: Raw
    """A template's, plus a model's `terms` and a question's `DRAFT_QUESTION_KEYS`.

    `basis` is a snapshot of the models and labels from when the question's answer was typed.
    A model or a question that is removed leaves None, so that no late edit hits its neighbour.
    """
    opened: Raw = field(default_factory=dict)
    """The keys that it started with."""
    had_built_in_questions: bool = False
    """Set only in a stored draft whose questions have no `written_for` yet."""
    awaits_guess: bool = False
    is_guessed: bool = False
    shown_model: int = 0
    last_changed: str = ""
    other_outcomes: dict[str, Raw] = field(default_factory=dict)
    """By column, the event and the counts that it had when it was last the outcome."""
    before_new_data: Raw | None = None
    """The keys as they were, for as long as nothing else has been changed since."""

    @classmethod
    def create(cls, lessons: Path, held: HeldTemplate) -> Self:
        folder = new_folder(lessons, file_stem(held.name))
        opened = copy.deepcopy(held.keys)
        return cls(folder, held.name, held.keys, opened)

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            draft = cls(folder, **read_notes(folder / FILE))
        except XlbuildError, TypeError:
            return cls(folder, f"{folder.name} (damaged)", {})
        draft._migrate_questions()
        draft._expire_confirmations()
        return draft

    def save(self) -> None:
        write_notes(self.folder / FILE, {k: v for k, v in vars(self).items() if k != "folder"})

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def title(self) -> str:
        return str(self.keys.get("title") or self.name)

    @property
    def files(self) -> Path:
        return self.folder / "files"

    @property
    def stem(self) -> str:
        return file_stem(self.name.strip() or self.id)

    def set(self, name: str, values: list[str]) -> None:
        control, path = control_for(name), path_of(name)
        if name == "name":
            self.name = values[0]
        if control is None:
            return
        value = control.codec.read(values)
        if path[-1] in ("sheets", "predictors"):  # a tick must not reorder the others
            before = [str(one) for one in value_at(self.keys, path) or []]
            value = [one for one in before if one in value] + [v for v in value if v not in before]
        if path == ("outcome", "column"):
            self._change_outcome(values[0])
        if path[0] in ("outcome", "models"):
            self.awaits_guess = self.is_guessed = False
        if path[0] == "models" and isinstance(path[1], int):
            self.shown_model = path[1]
        if (
            path[0] == "questions"
            and isinstance(path[1], int)
            and path[1] in self.rows("questions")
        ):
            self._edit_question(path[1], str(path[2]), value)
        if name in FINDING_THE_TABLE and self.is_guessed:
            self.guess_again()
        set_value(self.keys, path, value)
        self.last_changed, self.before_new_data = name, None

    def guess_again(self) -> None:
        for path in (("outcome",), ("data", "weight")):
            set_value(self.keys, path, None)
        self.keys["models"] = [{"predictors": []}]
        self.awaits_guess, self.is_guessed = True, False

    def remove_models(self) -> None:
        """New models will reuse the indexes, so references to the old ones are broken now."""
        self.keys["models"] = []
        for index, question in self.rows("questions").items():
            if "written_for" not in question or question.get("keep"):
                self._rebase_question(index)

    def rows(self, key: str) -> dict[int, Raw]:
        """The models or the questions, by their places."""
        return {at: row for at, row in enumerate(self.keys.get(key, [])) if row is not None}

    def outcome_columns(self) -> list[str]:
        """They stay ticked as predictors, in case the outcome is changed back, but do not count."""
        paths = [("outcome", key) for key in ("column", "trials", "failures")]
        paths.append(("data", "weight"))
        return [key_of(value_at(self.keys, path)) for path in paths]

    def questions_asked(self) -> list[int]:
        """The indexes of those that are not blank."""
        return [
            index
            for index, question in self.rows("questions").items()
            if any(value for key, value in question.items() if key != "basis")
        ]

    def get_question(self, index: int, frees_bare_names: bool = False) -> Raw:
        """Return its keys, with the answer and the model in today's names."""
        question = dict(self.keys["questions"][index])
        if basis := question.pop("basis", None):
            retargeter, model = Retargeter(basis, self._take_snapshot()), question.get("model", "")
            answer = retargeter.retarget_answer(
                question.get("answer", ""), None if frees_bare_names else model
            )
            set_value(question, ("answer",), answer or None)
            set_value(question, ("model",), retargeter.retarget_model(model) or None)
        return question

    def set_answer(self, index: int, answer: str | None) -> None:
        """`answer` is in today's names."""
        self._rebase_question(index)
        set_value(self.keys, ("questions", index, "answer"), answer)

    def record_levels(self, levels: dict[str, list[str]]) -> None:
        """Add today's levels to each `basis` that lacks them and has today's labels."""
        for question in self.rows("questions").values():
            if question["basis"]["variables"] == self.keys.get("variables", {}):
                question["basis"].setdefault("levels", levels)

    def get_model_names(self) -> list[str]:
        return list(map(get_model_name, filter(None, self._take_snapshot()["models"])))

    def template(self, checks_kept_questions: bool = False) -> HeldTemplate:
        """A question that is ticked to keep loses `written_for`, unless `checks_kept_questions`."""
        keys, questions = self._with_terms(), []
        if "models" in keys:
            keys["models"] = list(filter(None, keys["models"]))
        for index in self.questions_asked():
            question = keys["questions"][index]
            is_kept = question.get("keep") and not checks_kept_questions
            if is_kept or "written_for" not in question:
                question = self.get_question(index)
                question.pop("written_for", None)
            elif BROKEN_MODEL not in (retargeted := self.get_question(index)).get("answer", ""):
                # A broken answer stays as written: a command rebinds it or omits the question.
                question = retargeted
            questions.append({k: v for k, v in question.items() if k not in DRAFT_QUESTION_KEYS})
        set_value(keys, ("questions",), questions or None)
        if self._has_own_credit() and "url" not in keys["data"]:
            keys["data"].pop("sha256", None)
        return HeldTemplate(self.stem, keys)

    def local_template(self, checks_kept_questions: bool = False) -> HeldTemplate:
        """What is built. It names no address, and no file outside this lesson's folder."""
        held = self.template(checks_kept_questions)
        for section, key in PATH_KEYS:
            if file := self.file_for(section, key):
                held.keys[section][key] = str(file)
        held.keys.get("data", {}).pop("url", None)
        if self._has_own_credit():
            held.keys["data"].pop("sha256", None)
        return held

    def file_for(self, section: str, key: str) -> Path | None:
        """Where the file that a key names is kept, or would be."""
        own = self.keys.get(section, {})
        named = own.get(key)
        if not named and own.get("url") and not own.get("bundled"):
            named = own["url"].partition("?")[0]
        return self.files / plain_name(named) if named else None

    def _has_own_credit(self) -> bool:
        """A checksum vouches only for the credit that came with it."""
        data, opened = self.keys.get("data", {}), self.opened.get("data", {})
        return any(data.get(key) not in (None, opened.get(key)) for key in ("source", "simulated"))

    def _with_terms(self) -> Raw:
        """A removed model stays None."""
        keys = copy.deepcopy(self.keys)
        for model in filter(None, keys.get("models", [])):
            ticked = [
                one for one in model["predictors"] if key_of(one) not in self.outcome_columns()
            ]
            terms = split_list(model.pop("terms", ""))
            model["predictors"] = ticked + [one for one in terms if one not in ticked]
        return keys

    def _take_snapshot(self) -> Raw:
        without_questions = {key: value for key, value in self.keys.items() if key != "questions"}
        return take_snapshot(replace(self, keys=without_questions)._with_terms())

    def _rebase_question(self, index: int, frees_bare_names: bool = False) -> None:
        question = self.get_question(index, frees_bare_names)
        self.keys["questions"][index] = question | {"basis": self._take_snapshot()}

    def _edit_question(self, index: int, key: str, value: object) -> None:
        """Prepare to set `key`. With another answer, a built-in question becomes the user's."""
        if key in ("answer", "model") and value != self.get_question(index).get(key):
            self.keys["questions"][index].pop("written_for", None)
        if key in ("answer", "model"):
            self._rebase_question(index, frees_bare_names=key == "model")

    def _migrate_questions(self) -> None:
        """Give each question its `basis`, and each unedited built-in one its `written_for`."""
        originals = {}
        if self.had_built_in_questions:
            originals = {
                (question["text"], question["answer"]): name
                for name, path in built_in_lessons().items()
                for question in flatten(path)[0].keys.get("questions", [])
            }
        for keys in filter(None, (self.keys, self.before_new_data)):
            for question in filter(None, keys.get("questions", [])):
                if name := originals.get((question.get("text"), question.get("answer"))):
                    question["written_for"] = name
                if "basis" not in question:
                    # A built-in question's names are those of the lesson as it was opened.
                    source = self.opened if "written_for" in question else keys
                    question["basis"] = replace(self, keys=source)._take_snapshot()
        self.had_built_in_questions = False

    def _expire_confirmations(self) -> None:
        """A tick of `keep` covers only the inputs that it was given for, digested in `kept_for`."""
        for question in self.rows("questions").values():
            digest = self._digest_answer_inputs() if question.get("keep") else ""
            if not digest or question.setdefault("kept_for", digest) != digest:
                question.pop("keep", None)
                question.pop("kept_for", None)

    def _digest_answer_inputs(self) -> str:
        def drop_presentation(section: Raw) -> Raw:
            return {key: value for key, value in section.items() if key not in PRESENTATION_KEYS}

        keys = self._with_terms()
        variables = {
            column: coding
            for column, entry in keys.get("variables", {}).items()
            if (coding := drop_presentation(entry))
        }
        sections = [keys.get(name, {}) for name in ("data", "outcome", "settings")]
        sections += [model or {} for model in keys.get("models", [])]
        inputs = json.dumps([variables, *map(drop_presentation, sections)], sort_keys=True)
        return hashlib.sha256(inputs.encode()).hexdigest()[:16]

    def _change_outcome(self, column: str) -> None:
        old = self.keys.pop("outcome", {})
        self.other_outcomes[str(old.get("column"))] = old
        self.keys["outcome"] = dict(self.other_outcomes.get(column, {}))


def file_stem(name: str) -> str:
    return plain_name(safe_name(name)[:LONGEST_NAME])


def all_drafts(lessons: Path) -> list[Draft]:
    return list(map(Draft.read, folders_with(FILE, lessons)))
