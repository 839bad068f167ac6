"""Which kinds of sheet a draft can be given, and why it cannot be given the others."""

import re
from string import ascii_uppercase
from typing import NamedTuple

from xlbuild.lesson.wording import built_in_wording
from xlbuild.sheets.catalogue import KINDS
from xlbuild.web.catalogue import SHEET_GROUPS
from xlbuild.web.controls import value_at
from xlbuild.web.findings import Findings, placed

OWN_REASON = re.compile(r"The \w+ sheet (?:does not suit .*?: it |(?=needs three))")
FITS = ("mle", "multinomial", "ordinal", "firth")


class SheetOffer(NamedTuple):
    kind: str
    label: str
    is_chosen: bool
    note: str
    objection: str


class SheetOffers:
    """For a model with sheets of its own, or else for all the other models."""

    def __init__(self, findings: Findings, number: int | None = None) -> None:
        self._draft = draft = findings.draft
        self._models = draft.rows("models")
        sharing = [at for at, model in self._models.items() if not model.get("sheets")]
        self._numbers = sharing if number is None else [number]
        path = ("sheets",) if number is None else ("models", number, "sheets")
        self._chosen: list[str] = value_at(draft.keys, path)
        self._unsuited = dict(zip(self._models, findings.latest("unsuited") or [], strict=False))
        self.notes: dict[str, str] = {}
        """Long reasons, which several kinds may share, each with its letter."""
        self.groups = self._groups()

    def replacements(self) -> list[SheetOffer]:
        """If the fit that was chosen does not suit, those that would."""
        fits = [one for group in self.groups.values() for one in group if one.kind in FITS]
        suited = [one for one in fits if self._unsuited and not one.objection]
        if any(one.is_chosen for one in suited):
            return []
        return [one for one in suited if one.kind == FITS[0]] or suited

    def _groups(self) -> dict[str, list[SheetOffer]]:
        groups = {
            title: [self._offer(kind, note) for kind, note in kinds.items() if self._counts(kind)]
            for title, kinds in SHEET_GROUPS.items()
        }
        unknown = (kind for kind in self._chosen if kind not in KINDS)
        groups["Unknown"] = [SheetOffer(kind, kind, True, "", "Untick it.") for kind in unknown]
        return {title: offers for title, offers in groups.items() if offers}

    def _counts(self, kind: str) -> bool:
        """Not if it is for each model, and each has sheets of its own."""
        return bool(self._numbers) or not self._models or not KINDS[kind].for_each_model

    def _offer(self, kind: str, note: str) -> SheetOffer:
        reasons = [self._unsuited.get(number, {}).get(kind, "") for number in self._numbers]
        objection = self._in_brief(reasons[0]) if reasons and all(reasons) else ""
        return SheetOffer(
            kind, built_in_wording()[kind]["tab"], kind in self._chosen, note, objection
        )

    def _in_brief(self, reason: str) -> str:
        message = placed(reason, self._draft, "").message
        if found := OWN_REASON.match(message):
            return "It " + message[found.end() :].removesuffix(" Use the mle sheet.")
        letter = self.notes.setdefault(message, ascii_uppercase[len(self.notes)])
        return f"It does not suit: see note {letter}."
