"""Evaluates an arithmetic expression that a student typed as text, such as ln(1.359)."""

import ast
import math
import operator
import re
from collections.abc import Callable, Sequence

from xlbuild.classroom.figures import DIGITS, Figure
from xlbuild.data.cells import reading_of

MAX_EXPRESSION_LENGTH = 100
MAX_RELATIVE_ERROR = 0.02
"""If the rounding of its operands can move a result by more than this, it is not evaluated."""
MAX_OPERAND_ERROR = 0.005
EXPRESSION = re.compile(rf"(?:exp|ln|sqrt|e|[-+*/^() ]|(?>{DIGITS}))+")
SIGNED_NUMBER = re.compile(rf"[-+( ]*(?>{DIGITS})[) ]*")
NUMERIC_RANGE = re.compile(rf"(?P<low>{DIGITS}) ?- ?(?P<high>{DIGITS})")
OPERATOR_SYMBOLS = str.maketrans("×x÷", "**/")
FUNCTIONS: dict[str, Callable[[float], float]] = {
    "exp": math.exp,
    "ln": math.log,  # "log" is absent because its base is ambiguous
    "sqrt": math.sqrt,
}
BINARY_OPERATORS: dict[type[ast.operator], Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
}


def evaluate_expression(text: str) -> Figure | None:
    """Return the value of `text`, with the rounding error of its operands as `leeway`.

    Return None if `text` is unsupported, undefined or ambiguous.
    """
    text = "exp".join(part.translate(OPERATOR_SYMBOLS) for part in text.split("exp"))
    if len(text) > MAX_EXPRESSION_LENGTH or not EXPRESSION.fullmatch(text):
        return None
    literals = re.findall(DIGITS, text)
    operands = [operand for operand in map(_parse_operand, literals) if operand is not None]
    if not operands or len(operands) < len(literals):
        return None
    if NUMERIC_RANGE.fullmatch(text) and operands[0] < operands[1]:
        return None
    indexes = iter(range(len(operands)))
    source = re.sub(DIGITS, lambda _: f" {next(indexes)} ", text).replace("^", "**")
    try:
        tree = ast.parse(source.strip(), mode="eval").body
        value, error = _evaluate_node(tree, operands), 0.0
        for index, literal in enumerate(literals):
            if not operands[index].is_integer():
                decimal_count = len(re.split("[.,]", literal)[-1])
                shifted = operands.copy()
                shifted[index] += min(MAX_OPERAND_ERROR, 10.0**-decimal_count / 2)
                error += abs(_evaluate_node(tree, shifted) - value)
    except SyntaxError, ValueError, ArithmeticError:
        return None
    if SIGNED_NUMBER.fullmatch(text):  # its rounding is judged as any typed number's is
        error = 0.0
    if not math.isfinite(value) or not error <= MAX_RELATIVE_ERROR * abs(value):
        return None
    return Figure(value, leeway=error)


def _parse_operand(literal: str) -> float | None:
    """Return None if the comma in `literal` is ambiguous, as in 1,359."""
    reading = reading_of(literal)
    if reading is None:
        return None
    values = {reading.point, reading.comma} if "," in literal else {reading.point}
    values.discard(None)
    return values.pop() if len(values) == 1 else None


def _evaluate_node(node: ast.expr, operands: Sequence[float]) -> float:
    """Each integer constant in `node` is an index into `operands`."""
    match node:
        case ast.Constant(value=int(index)):
            return operands[index]
        case ast.Name(id="e"):
            return math.e
        case ast.UnaryOp(op=ast.USub()):
            return -_evaluate_node(node.operand, operands)
        case ast.UnaryOp(op=ast.UAdd()):
            return _evaluate_node(node.operand, operands)
        case ast.BinOp() if type(node.op) in BINARY_OPERATORS:
            left, right = (_evaluate_node(side, operands) for side in (node.left, node.right))
            return BINARY_OPERATORS[type(node.op)](left, right)
        case ast.Call(func=ast.Name(id=name), args=[argument], keywords=[]) if name in FUNCTIONS:
            return FUNCTIONS[name](_evaluate_node(argument, operands))
    raise ValueError(f"Unsupported syntax: {type(node).__name__}.")
