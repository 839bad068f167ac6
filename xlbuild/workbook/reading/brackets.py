"""Keeps the brackets that the engine would lose.

It rewrites each formula as it loads, so that -(a^2/2) becomes -a^2/2. A function's brackets are
never lost, so those at risk become IF(1,...) in the engine's copy.
"""

from dataclasses import dataclass, field

from xlbuild.workbook.reading.tokens import Token, TokenKind, Tokens, text_of, tokens_of

KEEPER = "IF(1,"
COMPARISONS = frozenset(["=", "<", ">", "<=", ">=", "<>"])
ARITHMETIC = frozenset("+-*/^")
OPERATORS = COMPARISONS | ARITHMETIC | {"&"}
PLUS_SIGN = Token(TokenKind.PREFIX, "+")


@dataclass
class _Group:
    start: int
    before: str
    operators: set[str] = field(default_factory=set)
    inner_operators: set[str] = field(default_factory=set)
    """Those of a bracket directly inside, which count if this one has none of its own."""


def keep_brackets(formula: str) -> str:
    if not _may_lose_brackets(formula):
        return formula
    tokens = tokens_of(formula)
    at_risk = _brackets_at_risk(tokens)
    return "".join(KEEPER if at in at_risk else token.text for at, token in enumerate(tokens))


def _may_lose_brackets(formula: str) -> bool:
    """Most formulas need not be read at all, which also spares a build the tokenizer's import."""
    if all(piece[-1:].isalnum() for piece in formula.split("(")[:-1]):  # only functions have any
        return False
    bare = "".join(formula.split()).replace("+", "")
    return "-(" in bare or not set("=<>&%").isdisjoint(bare)


def restore_brackets(formula: str) -> str:
    tokens, keeper = list(tokens_of(formula)), list(tokens_of(KEEPER))
    for at in reversed(range(len(tokens))):
        if tokens[at : at + len(keeper)] == keeper:
            tokens[at : at + len(keeper)] = [Token(TokenKind.OPEN, "(")]
    return text_of(tokens)


def _brackets_at_risk(tokens: Tokens) -> set[int]:
    # The engine drops spaces and plus signs.
    places = [at for at, t in enumerate(tokens) if t.kind is not TokenKind.SPACE and t != PLUS_SIGN]
    texts = ["", *(tokens[at].text for at in places), ""]
    groups, at_risk = [_Group(-1, "")], set()
    for at, before, after in zip(places, texts, texts[2:], strict=False):
        kind, text = tokens[at]
        if kind is TokenKind.OPEN:
            groups.append(_Group(at, before))
        elif kind is TokenKind.INFIX and text in OPERATORS:
            groups[-1].operators.add(text)
        elif kind is TokenKind.CLOSE:
            closed = groups.pop()
            if tokens[closed.start].text != "(":
                continue
            inside = closed.operators or closed.inner_operators
            if _is_at_risk(inside, closed.before, after):
                at_risk.add(closed.start)
            else:
                groups[-1].inner_operators = inside
    return at_risk


def _is_at_risk(inside: set[str], before: str, after: str) -> bool:
    if after == "%":
        return True
    if inside & COMPARISONS:
        return not {before, after} & ARITHMETIC
    return "&" in inside or (before == "-" and not inside & {"+", "-"})
