"""Reads what users type: layouts as they print, and integer formulas such as `l % 16, 4 * (l / 16) + e`."""

from __future__ import annotations

import ast
import operator
import re
import warnings
from collections.abc import Callable, Mapping

from heddle.layout.layout import Layout, LayoutError, Nested
from heddle.layout.swizzle import Swizzle, Swizzled

LONGEST_TEXT, LARGEST_NUMBER = 300, 2**62
_SWIZZLE = re.compile(r"\s*Sw<\s*(\d+)\s*,\s*(\d+)\s*,\s*(\d+)\s*>\s*o(?:\s*_?0\s*o)?(.*)", re.DOTALL)
_OPERATORS: Mapping[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.floordiv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.RShift: operator.rshift,
    ast.LShift: lambda value, count: value << min(count, 64),
}


def parse(text: str) -> Layout | Swizzled:
    """The inverse of `str`. Without a stride, the layout is compact."""
    swizzled = _SWIZZLE.fullmatch(_short(text))
    # CuTe marks constants with an underscore, and brackets make a tuple even of one.
    parts = (swizzled[4] if swizzled else text).replace("_", "").split(":")
    parts = [re.sub(r"([\d)])\s*(?=\))", r"\1,", part) for part in parts]
    try:
        if len(parts) > 2:
            raise LayoutError("it has several colons")
        layout = Layout(*(_value(_tree(part), {}) for part in parts))
        return Swizzled(Swizzle(*map(int, swizzled.groups()[:3])), layout) if swizzled else layout
    except LayoutError as error:
        raise LayoutError(
            f"{text!r} is not a layout like (8,(2,4)):(8,(1,2)) or Sw<3,3,3> o (8,64):(64,1): {error}"
        ) from None


def formula(text: str, *names: str) -> Callable[..., tuple[int, ...]]:
    """A function of the names that gives the numbers between the commas. `/` rounds down."""
    try:
        tree = _tree(_short(text))
    except LayoutError as error:
        raise LayoutError(f"{text[:LONGEST_TEXT]!r} is not a formula: {error}") from None

    def evaluate(*values: int) -> tuple[int, ...]:
        try:
            parts = tree.elts if isinstance(tree, ast.Tuple) else [tree]
            return tuple(_number(part, dict(zip(names, values, strict=True))) for part in parts)
        except LayoutError as error:
            raise LayoutError(f"in {text!r}, a formula of {' and '.join(names)}: {error}") from None

    return evaluate


def _short(text: str) -> str:
    if len(text) > LONGEST_TEXT:
        raise LayoutError(f"a layout or a formula may have {LONGEST_TEXT} characters, but this has {len(text):,}")
    return text


def _tree(text: str) -> ast.expr:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, ValueError, MemoryError):
        raise LayoutError("its brackets, commas or operators are malformed") from None


def _value(node: ast.expr, names: Mapping[str, int]) -> Nested:
    return tuple(_value(part, names) for part in node.elts) if isinstance(node, ast.Tuple) else _number(node, names)


def _number(node: ast.expr, names: Mapping[str, int]) -> int:
    match node:
        case ast.Constant(value=int(found)) if not isinstance(found, bool):
            pass
        case ast.Name() if node.id in names:
            found = names[node.id]
        case ast.UnaryOp(op=ast.USub()):
            found = -_number(node.operand, names)
        case ast.BinOp() if type(node.op) in _OPERATORS:
            try:
                found = _OPERATORS[type(node.op)](_number(node.left, names), _number(node.right, names))
            except (ZeroDivisionError, ValueError):
                raise LayoutError(f"`{ast.unparse(node)}` divides by zero or shifts by a negative count") from None
        case _:
            raise LayoutError(f"`{ast.unparse(node)}` is not an integer")
    if abs(found) > LARGEST_NUMBER:
        raise LayoutError(f"`{ast.unparse(node)}` is too large")
    return found
