"""Evaluates expressions."""

from __future__ import annotations

import ast
import dataclasses
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import compress
from typing import Any, NoReturn

from heddle.errors import CompileError
from heddle.frontend.python import memory, operators, printing
from heddle.frontend.python.attributes import attribute, member, truth_of
from heddle.frontend.python.checks import check_index
from heddle.frontend.python.context import Context, Frame
from heddle.frontend.python.conversions import is_integer, truth
from heddle.frontend.python.iteration import constant_counts, items_of, unpackable, unrolled
from heddle.frontend.python.merging import choose
from heddle.frontend.python.scopes import bind, look_up, unpack, usable
from heddle.frontend.python.syntax import Definition, locate, parameters_of
from heddle.frontend.python.values import NONE, Closure, Group, Items, Number, Static, Value, View, describe, is_number
from heddle.language.annotations import Declared, declared_variable
from heddle.language.types import StructType

SYMBOLS: dict[type, str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%", ast.Pow: "**"},
    **{ast.LShift: "<<", ast.RShift: ">>", ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^", ast.MatMult: "@"},
    **{ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="},
    **{ast.USub: "-", ast.UAdd: "+", ast.Invert: "~"},
}
_UNSUPPORTED: dict[type, tuple[str, str]] = {
    ast.List: ("a list", "use a tuple, or `hd.local_array`"),
    ast.ListComp: ("a list", "use `tuple(... for ...)`, or `hd.local_array`"),
    ast.Dict: ("a dict", "use a dataclass"),
    ast.DictComp: ("a dict", "use a dataclass"),
    ast.Set: ("a set", "use a tuple"),
    ast.SetComp: ("a set", "use a tuple"),
    ast.Yield: ("`yield`", "return a generator expression"),
    ast.YieldFrom: ("`yield`", "return a generator expression"),
    ast.Try: ("`try`", "test for the failure first"),
    ast.Import: ("`import`", "import it outside the kernel"),
    ast.ImportFrom: ("`import`", "import it outside the kernel"),
    ast.Global: ("`global`", "write results to a slice"),
    ast.Nonlocal: ("`nonlocal`", "return the new value"),
    ast.ClassDef: ("`class`", "define a dataclass outside the kernel"),
    ast.Delete: ("`del`", "leave it out"),
    ast.Match: ("`match`", "use `if` and `elif`"),
}


def refuse(context: Context, node: ast.AST) -> NoReturn:
    what, remedy = _UNSUPPORTED.get(type(node), (f"this syntax ({type(node).__name__})", "write it another way"))
    raise context.error(f"{what} is not supported in a kernel", remedy)


@contextmanager
def at(context: Context, node: ast.expr | ast.stmt) -> Iterator[None]:
    """A builtin's code is placed at the user's call."""
    out, outer, function = context.out, context.out.location, context.frame.function
    if not function.is_trusted:
        out.location = locate(node, function.file)
    try:
        yield
    finally:
        out.location = outer


def evaluate(context: Context, node: ast.expr) -> Value:
    with at(context, node):
        return _RULES.get(type(node), refuse)(context, node)


def condition(context: Context, node: ast.expr) -> Static | Number:
    with at(context, node):
        if isinstance(node, ast.BoolOp):
            return truth(context, _short_circuit(context, node, node.values, condition))
        return truth_of(context, evaluate(context, node))


def annotation(context: Context, node: ast.expr | None) -> Declared:
    if context.frame.function.is_trusted:
        return None
    match node:
        case ast.Constant(str(text)):
            with suppress(SyntaxError, CompileError):  # It may name what only a type checker sees.
                return annotation(context, ast.parse(text, mode="eval").body)
        case ast.Subscript(generic, ast.Tuple(parts)) if ast.unparse(generic).lower().endswith("tuple"):
            fields: Any = tuple(annotation(context, part) for part in parts)
            return None if ast.unparse(parts[-1]) == "..." else StructType(tuple, ("",) * len(fields), fields)
        case ast.Subscript(generic, part) if ast.unparse(generic).endswith("Final"):
            return annotation(context, part)
        case ast.Name(name) | ast.Attribute(attr=name) if name != "Final":
            value = evaluate(context, node)
            return declared_variable(value.value) if isinstance(value, Static) else None
    return None


def define(context: Context, node: Definition) -> Closure:
    frame, given = context.frame, node.args
    frame.is_captured = True
    hints = {arg.arg: annotation(context, arg.annotation) for arg in parameters_of(node)}
    hints["return"] = annotation(context, getattr(node, "returns", None))
    positional = zip(reversed([*given.posonlyargs, *given.args]), reversed(given.defaults), strict=False)
    pairs = (*positional, *zip(given.kwonlyargs, given.kw_defaults, strict=True))
    defaults = {arg.arg: evaluate(context, default) for arg, default in pairs if default}
    return Closure(node, frame.function.file, frame, hints, defaults, frame.function.is_trusted, frame.is_unsafe)


def operate(context: Context, symbol: str, left: Value, right: Value, in_place: bool = False) -> Value:
    stem = operators.BINARY[symbol].__name__.rstrip("_")
    attempts = (left, f"__i{stem}__", right), (left, f"__{stem}__", right), (right, f"__r{stem}__", left)
    for receiver, name, other in attempts[not in_place :]:
        if isinstance(receiver, Group) and (method := member(context, receiver.cls, name, receiver)):
            return context.call(method, [other])
    match left, symbol, right:
        case Group(), "+", Group() if left.cls is right.cls is tuple:
            return Group(left.items + right.items)
        case Group(), "*", Static(int(times)) if left.cls is tuple:
            rounds = constant_counts(context, items_of(context, context.call_builtin(range, Static(times))))
            return Group(left.items * len(rounds))
        case View(extents=()), "+" | "-", _ if is_integer(right):
            return memory.advance(context, left, operators.unary(context, symbol, right))
    return operators.binary(context, symbol, left, right)


def _unary(context: Context, node: ast.UnaryOp) -> Value:
    if isinstance(node.op, ast.Not):
        return operators.negate(context, condition(context, node.operand))
    symbol, operand = SYMBOLS[type(node.op)], evaluate(context, node.operand)
    name = f"__{operators.UNARY[symbol].__name__}__"
    if isinstance(operand, Group) and (method := member(context, operand.cls, name, operand)):
        return context.call(method, [])
    return operators.unary(context, symbol, operand)


def _short_circuit(
    context: Context, node: ast.BoolOp, operands: Sequence[ast.expr], read: Callable[[Context, ast.expr], Value]
) -> Value:
    first = read(context, operands[0])
    if len(operands) == 1:
        return first
    arms = lambda: _short_circuit(context, node, operands[1:], read), lambda: first
    return _either(context, truth_of(context, first), *(arms if isinstance(node.op, ast.And) else arms[::-1]))


def _either(
    context: Context, test: Static | Number, then: Callable[[], Value], otherwise: Callable[[], Value]
) -> Value:
    return usable(context, choose(context, test, then, otherwise), "this value")


def _conditional(context: Context, node: ast.IfExp) -> Value:
    test = condition(context, node.test)
    return _either(context, test, lambda: evaluate(context, node.body), lambda: evaluate(context, node.orelse))


def _comparison(context: Context, node: ast.Compare) -> Value:
    def link(left: Value, number: int) -> Value:
        right = evaluate(context, node.comparators[number])
        result = _relate(context, node.ops[number], left, right)
        if number + 1 == len(node.ops):
            return result
        return choose(context, result, lambda: link(right, number + 1), lambda: Static(False))

    return link(evaluate(context, node.left), 0)


def _relate(context: Context, op: ast.cmpop, left: Value, right: Value) -> Static | Number:
    match op, left, right:
        case ast.NotIn() | ast.IsNot(), _, _:
            opposite = ast.In() if isinstance(op, ast.NotIn) else ast.Is()
            return operators.negate(context, _relate(context, opposite, left, right))
        case ast.In(), _, View():
            return memory.contains(context, right, left)
        case ast.In(), Static(str(part)), Static(str(whole)):
            return Static(part in whole)
        case ast.In(), _, Group() if method := member(context, right.cls, "__contains__", right):
            return truth(context, context.call(method, [left]))
        case ast.In(), _, Group():
            return _fold(
                context, "|", [_relate(context, ast.Eq(), left, item) for item in unrolled(context, right).items]
            )
        case ast.In(), _, Items(is_range=True) if is_integer(left):
            ends = (
                operators.compare(context, "<=", right.start, left),
                operators.compare(context, "<", left, right.stop),
            )
            return _fold(context, "&", ends)
        case ast.In(), _, _:
            raise context.error(
                f"`in` cannot search {describe(right)}", "it takes a slice, a tuple or a range with no step"
            )
        case ast.Is(), _, _ if any(isinstance(side, Static) and not is_number(side) for side in (left, right)):
            return Static(left == right)
        case ast.Is(), _, _:
            raise context.error(f"`is` cannot compare {describe(left)} and {describe(right)}", "use `==`, or a flag")
    symbol = SYMBOLS[type(op)]
    name = f"__{operators.COMPARISONS[symbol].__name__}__"
    if isinstance(left, Group) and (method := member(context, left.cls, name, left)):
        return truth(context, context.call(method, [right]))
    if isinstance(left, Group) and isinstance(right, Group) and symbol == "!=":
        return operators.negate(context, _relate(context, ast.Eq(), left, right))
    if isinstance(left, Group) and isinstance(right, Group) and symbol == "==":
        return _equal_fields(context, left, right)
    return operators.compare(context, symbol, left, right)


def _equal_fields(context: Context, left: Group, right: Group) -> Static | Number:
    counted = [True] * len(left.items)
    if dataclasses.is_dataclass(left.cls) or dataclasses.is_dataclass(right.cls):
        if left.cls is not right.cls:
            return Static(False)
        if not any("__eq__" in vars(base) for base in left.cls.__mro__[:-1]):
            raise context.error(f"{describe(left)} is equal only to itself", "define `__eq__`, or compare its fields")
        counted = [field.compare for field in dataclasses.fields(left.cls)]
    pairs = compress(zip(left.items, right.items, strict=False), counted)
    tests = [_relate(context, ast.Eq(), *pair) for pair in pairs]
    return _fold(context, "&", [Static(len(left.items) == len(right.items)), *tests])


def _fold(context: Context, symbol: str, conditions: Sequence[Value]) -> Static | Number:
    result: Value = Static(symbol == "&")
    for each in conditions:
        result = operators.binary(context, symbol, result, each)
    return truth(context, result)


def _spread(context: Context, nodes: Sequence[ast.expr]) -> list[Value]:
    values: list[Value] = []
    for node in nodes:
        if isinstance(node, ast.Starred):
            values += unrolled(context, evaluate(context, node.value)).items
        else:
            values.append(evaluate(context, node))
    return values


def _call(context: Context, node: ast.Call) -> Value:
    function, arguments = evaluate(context, node.func), _spread(context, node.args)
    if any(keyword.arg is None for keyword in node.keywords):
        raise context.error("`**` in a call is not supported in a kernel", "name each argument")
    return context.call(function, arguments, {str(each.arg): evaluate(context, each.value) for each in node.keywords})


def index_of(context: Context, node: ast.Subscript) -> Value:
    for part in node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]:
        with at(context, part):
            if isinstance(part, ast.Slice):
                raise context.error("a range of elements cannot be used here", "go through them in a loop")
            if (
                isinstance(part, ast.UnaryOp)
                and isinstance(part.op, ast.USub)
                and isinstance(part.operand, ast.Constant)
            ):
                raise context.error("an index into memory does not count from the end", "subtract from `len(...)`")
    return evaluate(context, node.slice)


def _subscript(context: Context, node: ast.Subscript) -> Value:
    whole, cut = evaluate(context, node.value), node.slice
    if isinstance(whole, View) and isinstance(cut, ast.Slice) and not cut.step and whole.extents:
        start = evaluate(context, cut.lower) if cut.lower else Static(0)
        return memory.section(context, whole, start, evaluate(context, cut.upper) if cut.upper else whole.extents[0])
    if isinstance(whole, View):
        index = index_of(context, node)
        if len(whole.extents) > 1 and is_integer(index) and whole.access != "disjoint":
            return memory.row(context, whole, index)
        return memory.load(context, memory.locate(context, whole, index, "read"))
    if not isinstance(whole, Group):
        raise context.error(f"{describe(whole)} cannot be indexed", "only a slice, an array or a tuple can")
    if isinstance(cut, ast.Slice):
        bounds = [evaluate(context, part) if part else Static(None) for part in (cut.lower, cut.upper, cut.step)]
        known: list[Any] = [b.value for b in bounds if isinstance(b, Static) and isinstance(b.value, int | None)]
        if len(known) < 3 or known[2] == 0:
            raise context.error("a tuple can be cut only at constants", "use `hd.local_array`")
        return Group(whole.items[slice(*known)])
    index = evaluate(context, cut)
    if method := member(context, whole.cls, "__getitem__", whole):
        return context.call(method, [index])
    return _item(context, whole, index)


def _item(context: Context, group: Group, index: Value) -> Value:
    count = len(group.items)
    if isinstance(index, Static) and is_integer(index) and -count <= index.value < count:
        return group.items[int(index.value)]
    if not (isinstance(index, Number) and is_integer(index) and count):
        raise context.error(f"{describe(index)} is no index of {describe(group)}", "give an integer inside it")
    check_index(context, index, Static(count), "index {} is out of range for a tuple of {}")
    result = operators.select(context, Static(True), group.items[0], group.items[0])
    for number, item in enumerate(group.items[1:], 1):
        result = operators.select(context, operators.compare(context, "==", index, Static(number)), item, result)
    return result


def _generator(context: Context, node: ast.GeneratorExp) -> Value:
    clause, *others = node.generators
    if others:
        raise context.error("a generator in a kernel has one `for`", "nest two generators")
    source = items_of(context, evaluate(context, clause.iter))
    names = frozenset(part.id for part in ast.walk(clause.target) if isinstance(part, ast.Name))
    function = replace(context.frame.function, outside=context.frame, is_unsafe=context.frame.is_unsafe)
    context.frame.is_captured = True

    def bind_all(target: ast.expr, value: Value) -> None:
        if isinstance(target, ast.Name):
            bind(context, target.id, value)
        elif isinstance(target, ast.Tuple | ast.List):
            for pair in unpack(context, target, unpackable(context, value)):
                bind_all(*pair)
        else:
            refuse(context, target)

    def inside(given: Value, part: ast.expr, read: Callable[[Context, ast.expr], Value]) -> Value:
        context.frames.append(Frame(function, names, {}, function.is_unsafe))
        try:
            bind_all(clause.target, given)
            return read(context, part)
        finally:
            context.frames.pop()

    def sift(given: Value, tests: Sequence[ast.expr], then: Callable[[Value], Value]) -> Value:
        if not tests:
            return then(inside(given, node.elt, evaluate))
        passes = truth(context, inside(given, tests[0], condition))
        return choose(context, passes, lambda: sift(given, tests[1:], then), lambda: NONE)

    def no_item(_: Value) -> Value:
        raise context.error(
            "a generator with `if` has no known length", "give it to a loop, `sum`, `min`, `max` or `any`"
        )

    if not (clause.ifs or source.filtered):
        return replace(source, is_range=False, item=lambda count: inside(source.item(count), node.elt, evaluate))
    return replace(
        source,
        is_range=False,
        item=no_item,
        filtered=lambda count, then: source.visit(count, lambda given: sift(given, clause.ifs, then)),
    )


def _named(context: Context, node: ast.NamedExpr) -> Value:
    if node.target.id not in context.frame.local_names:
        raise context.error("`:=` is not supported inside a generator", "use a loop")
    bind(context, node.target.id, evaluate(context, node.value))
    return context.frame.variables[node.target.id]


def _field(context: Context, node: ast.FormattedValue) -> Value:
    specification = evaluate(context, node.format_spec) if node.format_spec else Static("")
    if not isinstance(specification, Static):
        raise context.error("a format must be a constant", "write its width and precision out")
    return Group((evaluate(context, node.value), specification), printing.Field)


def _binary(context: Context, node: ast.BinOp) -> Value:
    return operate(context, SYMBOLS[type(node.op)], evaluate(context, node.left), evaluate(context, node.right))


_RULES: dict[type, Callable[[Context, Any], Value]] = {
    ast.Constant: lambda context, node: Static(node.value),
    ast.Name: lambda context, node: look_up(context, node.id),
    ast.Attribute: lambda context, node: attribute(context, evaluate(context, node.value), node.attr),
    ast.Tuple: lambda context, node: Group(tuple(_spread(context, node.elts))),
    ast.BoolOp: lambda context, node: _short_circuit(context, node, node.values, evaluate),
    ast.JoinedStr: lambda context, node: printing.join_text(context, _spread(context, node.values)),
    ast.FormattedValue: _field,
    ast.BinOp: _binary,
    ast.UnaryOp: _unary,
    ast.IfExp: _conditional,
    ast.Compare: _comparison,
    ast.Call: _call,
    ast.Subscript: _subscript,
    ast.Lambda: define,
    ast.GeneratorExp: _generator,
    ast.NamedExpr: _named,
}
