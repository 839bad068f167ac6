"""What the commands make of a draft, as far as they get while a page can wait."""

import json
import re
import time
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from xlbuild.commands import browsing, previewing
from xlbuild.commands.build import build
from xlbuild.commands.names import list_bound_names
from xlbuild.data.cells import key_of
from xlbuild.errors import MachineError
from xlbuild.lesson.load import OPTIONS, PATH_KEYS, HeldTemplate, lay_over
from xlbuild.web.controls import DEFAULTS, LISTS, KeyPath, control_for, dotted, name_of, path_of
from xlbuild.web.desk import Desk
from xlbuild.web.drafts import FINDING_THE_TABLE, Draft
from xlbuild.web.jobs import JobState
from xlbuild.web.rewording import Refusal, in_page_words
from xlbuild.web.tasks import Task

# Each job is given only the keys that it needs, so that a slip elsewhere does not blank it.
FOR_THE_TABLE = ("data", "variables", "outcome", "models")
FOR_THE_FIT = (*FOR_THE_TABLE, "sheets", "settings", "wording")
FOR_THE_NAMES = (*FOR_THE_FIT, "columns", "cells")
FOR_THE_QUESTIONS = (*FOR_THE_NAMES, "questions")
STUDY_STAGES = ("fetch", "worksheets", "table", "guess", "unsuited", "fit")
STAGES = (*STUDY_STAGES, "binding", "applicable", "names", "answers", "build")


class Findings:
    def __init__(self, desk: Desk, draft: Draft, patience: float) -> None:
        self._desk, self.draft = desk, draft
        self._deadline = time.monotonic() + patience
        self._jobs: dict[str, JobState] = {}
        self.refusal: Refusal | None = None
        self.awaited: JobState | None = None
        """The job that is still at work, or was cancelled."""
        self.stage = ""
        self.is_worth_retrying = False
        """Whether the refusal may be gone with no change to the lesson."""

    def gather(self, step: str) -> None:
        if not (self.draft.keys.get("calculator") or self._study(step)):
            return
        if step not in ("questions", "download"):
            self._deadline = 0  # no other step shows the answers, so none need wait for them
        if not self._prepare_questions():
            return
        logo, questions = self.draft.file_for("style", "logo"), self.draft.rows("questions")
        untitled = [at for at in self.draft.questions_asked() if not questions[at]["text"].strip()]
        if logo and not logo.is_file():
            self.refusal = Refusal(f"Drop the logo, {logo.name}, or remove it.", "logo")
        elif step == "download" and untitled:
            self.refusal = _untitled(untitled[0])
        elif step == "download":
            make = partial(build, output=self.draft.folder / "built", force=True)
            self._run("build", make, reports_progress=True)
        else:
            if self._run("answers", previewing.key_answers) and untitled:
                self.refusal = _untitled(untitled[0])
            if step == "questions" and not self.awaited:
                self._run("names", list_bound_names, FOR_THE_NAMES)

    def result(self, stage: str) -> Any:
        """Of the draft as it is now; None if there is none yet."""
        job = self._jobs.get(stage)
        return job.result if job and job.is_done else None

    def latest(self, stage: str) -> Any:
        """Of the draft as it is now, or else as it last was."""
        return self.result(stage) or self._desk.jobs.latest(subject(self.draft, stage))

    def check_questions(self) -> None:
        if not self.draft.keys.get("calculator") and self._study("download"):
            self._prepare_questions()

    def get_outdated_indexes(self) -> list[int]:
        """The built-in questions whose answers have changed, ticked to keep or not."""
        selection = self.result("applicable")
        asked = enumerate(self.draft.questions_asked())
        return [index for row, index in asked if selection and row not in selection.kept]

    def get_omitted_indexes(self) -> list[int]:
        questions = self.draft.rows("questions")
        return [index for index in self.get_outdated_indexes() if not questions[index].get("keep")]

    def _prepare_questions(self) -> bool:
        """Return False while a job is running. The answers' job reports any refusal again."""
        questions, refusal = self.draft.rows("questions").values(), self.refusal
        has_own_answers = any(q.get("answer") and "written_for" not in q for q in questions)
        if has_own_answers and self._run("binding", previewing.bind_answers, FOR_THE_QUESTIONS):
            self._save_bound_answers(self.result("binding"))
        if not self.awaited and any("written_for" in question for question in questions):
            self._run("applicable", previewing.select_applicable_questions, FOR_THE_QUESTIONS)
        self.refusal = refusal
        return not self.awaited

    def _save_bound_answers(self, answers: list[str]) -> None:
        with self._desk.lock:
            draft = Draft.read(self.draft.folder)
            if draft != self.draft:
                return
            for index, answer in zip(draft.questions_asked(), answers, strict=True):
                question = draft.get_question(index)
                if "written_for" not in question and answer != question.get("answer", ""):
                    draft.set_answer(index, answer)
            if table := self.result("table"):
                draft.record_levels(
                    {key_of(c.name): list(c.levels) for c in table.columns if c.levels}
                )
            if draft != self.draft:
                draft.save()
                self.draft = draft

    def _study(self, step: str) -> bool:
        data = self.draft.file_for("data", "file")
        if data and not data.is_file():
            self.refusal = Refusal(f"This lesson needs its data. Drop {data.name} here.", "data")
            return False
        if data:
            self._run("worksheets", browsing.worksheets, ["data"])
            self.refusal = None  # reading the table will meet the same, and place it better
        has_data = "data" in self.draft.keys
        if self.awaited or (has_data and not self._read_table()):
            return False
        if self.draft.awaits_guess and not self._guess():
            return False
        is_fitted = self._run("fit", previewing.preview, FOR_THE_FIT, self._suspect_model())
        if has_data and not self.awaited and (step == "sheets" or not is_fitted):
            self._run("unsuited", previewing.unsuited_sheets, FOR_THE_FIT)
        return is_fitted and not self.awaited

    def _read_table(self) -> bool:
        changed = self.draft.last_changed
        suspect = changed if changed in FINDING_THE_TABLE else "data"
        return self._run("table", browsing.view_table, FOR_THE_TABLE, suspect)

    def _suspect_model(self) -> str:
        """For a refusal that names no key and no flag."""
        models, changed = list(self.draft.rows("models")), path_of(self.draft.last_changed)
        if changed[0] == "models" and changed[1] in models:
            return name_of(*changed[:2])
        return name_of("models", models[0]) if len(models) == 1 else "models"

    def _guess(self) -> bool:
        """If nothing can be guessed, the model's own refusal will ask for it."""
        guess = partial(browsing.guess_model, columns=self.result("table").columns)
        is_found = self._run("guess", guess, FOR_THE_TABLE)
        self.refusal = None
        with self._desk.lock:
            guessed_from, draft = self.draft, Draft.read(self.draft.folder)
            if is_found and draft == guessed_from:
                self.draft = draft
                lay_over(draft.keys, self.result("guess"))
                draft.awaits_guess, draft.is_guessed = False, True
                draft.save()
        return not self.awaited

    def _run(
        self,
        stage: str,
        command: Callable[..., Any],
        keys: Collection[str] = DEFAULTS,
        usual_control: str = "",
        reports_progress: bool = False,
    ) -> bool:
        held = self.draft.local_template(checks_kept_questions=stage == "applicable")
        held = held._replace(keys={key: held.keys[key] for key in held.keys if key in keys})
        task = Task(partial(command, held), reports_progress)
        own = self._desk.jobs.ensure(subject(self.draft, stage), version(self.draft, held), task)
        job = self._jobs[stage] = own.report(max(0, self._deadline - time.monotonic()))
        if job.is_working or job.is_cancelled:
            self.awaited, self.stage = job, stage
        elif job.error and not self.refusal:
            self.refusal = placed(str(job.error), self.draft, usual_control)
            self.is_worth_retrying = stage == "build" or isinstance(job.error, MachineError)
        return job.is_done


def _untitled(place: int) -> Refusal:
    return Refusal("A question needs its text.", name_of("questions", place, "text"))


def subject(draft: Draft, stage: str) -> tuple[str, str]:
    return draft.id, stage


def version(draft: Draft, held: HeldTemplate) -> str:
    """Differs whenever what is made from the template could."""
    files = filter(None, (draft.file_for(section, key) for section, key in PATH_KEYS))
    stamps = [(file.stat().st_mtime_ns, file.stat().st_size) for file in files if file.is_file()]
    return json.dumps([held, stamps])


def placed(message: str, draft: Draft, usual_control: str) -> Refusal:
    """A message that starts with a key loses it, and goes beside that key's control."""
    for origin in (f"{draft.stem}.toml: ", f"In {OPTIONS}: "):
        message = message.removeprefix(origin)
    control, said = "", message
    for path, own in _places(draft):
        key = dotted(path)
        if message.startswith((f"{key}: ", f"{key}[", f"{key}.")):
            control, said = name_of(*own), message[len(key) :].partition(": ")[2]
            if len(path) > 1 and not isinstance(path[-1], int) and not control_for(control):
                said = message  # the key itself is all that the page can show of it
    refusal = in_page_words(said, [draft.files, draft.folder])
    if not control and re.match(r"The \w+ sheet ", message):
        control = "sheets"
    if refusal.message.split(" ")[0].isalpha():
        refusal.message = refusal.message[0].upper() + refusal.message[1:]
    refusal.control = refusal.control or control or usual_control
    return refusal


def _places(draft: Draft) -> list[tuple[KeyPath, KeyPath]]:
    """Each key as the template has it and as the draft does, the deeper after the shallower."""
    places: list[tuple[KeyPath, KeyPath]] = []
    rows = {"models": list(draft.rows("models")), "questions": draft.questions_asked()}

    def visit(value: Any, path: KeyPath, own: KeyPath) -> None:
        places.append((path, own))
        if isinstance(value, dict):
            for key in value:
                visit(value[key], (*path, key), (*own, key))
        elif len(path) == 1 and path[0] in LISTS:
            for at, row in enumerate(value):
                visit(row, (*path, at), (*own, rows[str(path[0])][at]))

    for key, value in draft.template().keys.items():
        visit(value, (key,), (key,))
    return places
