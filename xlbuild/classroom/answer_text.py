"""Parses the whole text of a numeric answer. Text outside the allowlists is never ignored.

An answer is a chain of segments, as in "odds ratio = e^0.307 = about 1.359". Each segment is a
label, or a number or expression with allowed words around it.
"""

import re
from collections.abc import Iterable
from enum import Flag, auto
from typing import NamedTuple

from xlbuild.classroom.arithmetic import evaluate_expression
from xlbuild.classroom.figures import LONGEST_ANSWER, Figure, normalize_text, parse_number
from xlbuild.stored.rubric import QuestionRubric


class Quantity(Flag):
    PROBABILITY = auto()
    SLOPE = auto()
    INTERCEPT = auto()
    RATIO = auto()
    ODDS = auto()
    LOGIT = auto()
    LIKELIHOOD = auto()


COEFFICIENT = r"(?:b|β|beta)_?"
QUANTITY_PATTERNS = {  # a phrase precedes the words that it contains
    rf"(?:exp\(|e\^\(?)(?:{COEFFICIENT}[0-9]*|slope)\)?": Quantity.RATIO,
    r"(?:odds (?:are |is )?)?multipl(?:y|ies|ied)(?: the odds)?(?: by)?": Quantity.RATIO,
    r"(?:by )?(?:a )?factor(?: of)?|(?:odds |risk )?ratio|or|times(?: the odds)?": Quantity.RATIO,
    r"logit|log[ -]?odds|(?:ln|log)\(odds\)": Quantity.LOGIT,
    r"(?:total )?(?:log[ -]?likelihood|ll)": Quantity.LIKELIHOOD,
    r"odds": Quantity.ODDS,
    r"p[ -]?value|p|pr|prob|probability|chance|share|proportion": Quantity.PROBABILITY,
    rf"intercept|{COEFFICIENT}0": Quantity.INTERCEPT,
    rf"slope|{COEFFICIENT}[1-9][0-9]?": Quantity.SLOPE,
    rf"coefficient|coef|{COEFFICIENT}": Quantity.SLOPE | Quantity.INTERCEPT,
}
FORMULA_PATTERNS = {
    r"=?\(*\{\w+\.b0\}\)*": Quantity.INTERCEPT,
    r"=?\(*\{\w+\.b[1-9][0-9]*\}(\*[0-9.E+-]+)?\)*": Quantity.SLOPE,
    r"(?!.*\.b0\})=?\(*(EXP\(|\{\w+\.ratio).*": Quantity.RATIO,
}
DEFAULT_QUANTITIES = ~(Quantity.ODDS | Quantity.LOGIT)
"""For a question that names no quantity. Odds and logits are often confused with the others."""
NEUTRAL_WORDS = (
    r"about|approx(?:imately|\.)?|around|roughly|exactly|the|a|an|it|it's|its|my|answer|ans|result"
    r"|value|estimated?|i (?:get|got)"
    r"|(?:rounded )?(?:to )?[0-9] ?(?:d\.?p\.?|decimals?(?: places?)?)|rounded"
)
LABEL_WORDS = frozenset(["of", "for", "in", "at", "that", "being"])
SEPARATOR = re.compile(
    r"=>|->|(?<![<>≤≥!/])=|[:≈~→]|\b(?:is|are|was|equals)\b(?! multiplied)"
    r"|(?<=[0-9%]) (?:or|i\.e\.) "
)
TRAILING_PARENTHESES = re.compile(r"(?<=[0-9%)]) \(([^()]*)\)$")
UNIT_IN_QUESTION = re.compile(r"\b(?:in|how many) ([^\W\d_]+s)\b")
CONTRAST = re.compile(
    r"\b(?:not|no|or|than|instead of|versus|vs|against|compared (?:to|with))\b ?(?:an? |the )?\w*"
    r"|\b(?:fall|drop|decreas|declin|reduc|lower|less|down|minus|negative)\w*"
)
"""Words of a question that would reverse an answer's meaning, if its label repeated them."""
WORD = re.compile(r"\w+")
LABEL = re.compile(r"(?:[\w ()|,'$]|(?<=[^\W\d])-(?=[^\W\d]{2}))*")


class QuestionContext(NamedTuple):
    """The wording that an answer may repeat."""

    text: str = ""
    units: tuple[str, ...] = ()


def parse_answer(
    text: str, question: QuestionRubric, context: QuestionContext
) -> list[list[Figure]]:
    """Return the readings of each number in `text`, or [] if any part of it is not understood."""
    if len(text) > LONGEST_ANSWER:
        return []
    text = TRAILING_PARENTHESES.sub(r" = \1", normalize_text(text).rstrip(".!"))
    question_text = normalize_text(context.text)
    subject = CONTRAST.sub(" ", question_text)
    question_words = {word.removesuffix("s") for word in WORD.findall(subject)}
    units = [*map(normalize_text, context.units), *UNIT_IN_QUESTION.findall(question_text)]
    expected_quantities = _infer_quantities(question, question_text)
    numbers: list[list[Figure]] = []
    for segment in SEPARATOR.split(text):
        segment, quantities = _extract_quantities(segment)
        if not all(quantity & expected_quantities for quantity in quantities):
            return []
        segment = _strip_affixes(segment, units, question_words)
        if readings := _parse_value(segment):
            numbers.append(readings)
        elif segment and (numbers or not _is_label(segment, question_words)):
            return []
    return numbers


def _extract_quantities(text: str) -> tuple[str, list[Quantity]]:
    """Return `text` with @ in place of each name of a quantity, and those quantities."""
    quantities = []
    for pattern, quantity in QUANTITY_PATTERNS.items():
        text, count = re.subn(rf"(?<![\w.])(?:{pattern})(?!\w|\.\w)", "@", text)
        if count:
            quantities.append(quantity)
    return text, quantities


def _infer_quantities(question: QuestionRubric, question_text: str) -> Quantity:
    if question.is_share:
        return Quantity.PROBABILITY
    _, quantities = _extract_quantities(question_text.replace(" or ", " "))
    for pattern, quantity in FORMULA_PATTERNS.items():
        if re.fullmatch(pattern, question.formula):
            quantities.append(quantity)
    combined = Quantity(0)
    for quantity in quantities:
        combined |= quantity
    return combined or DEFAULT_QUANTITIES


def _strip_affixes(segment: str, units: Iterable[str], question_words: Iterable[str]) -> str:
    """Remove the allowed words from both ends of `segment`."""
    suffixes = [*map(re.escape, filter(None, units))]
    suffixes += [f"per {re.escape(word)}s?" for word in question_words if word.isalpha()]
    prefix = rf"^(?: |@(?: of\b)?(?!\()|(?:{NEUTRAL_WORDS})(?!\w))+"
    suffix = rf"(?:,? (?:{'|'.join([NEUTRAL_WORDS, '@', *suffixes])})| )$"
    segment = re.sub(prefix, "", segment)
    while (stripped := re.sub(suffix, "", segment)) != segment:
        segment = stripped
    return segment


def _parse_value(segment: str) -> list[Figure]:
    if readings := parse_number(segment):
        return readings
    figure = evaluate_expression(segment)
    return [figure] if figure else []


def _is_label(segment: str, question_words: set[str]) -> bool:
    """Whether `segment` only repeats words of the question, as "P(male)" or "deviance" may."""
    segment = re.sub(rf"@|\b(?:{NEUTRAL_WORDS})(?!\w)", " ", segment)
    words = (word for word in WORD.findall(segment) if word not in LABEL_WORDS)
    is_repeated = all(word.removesuffix("s") in question_words for word in words)
    return is_repeated and LABEL.fullmatch(segment) is not None
