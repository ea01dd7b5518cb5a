"""MLIR's text, through xDSL, with each error at its line."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from xdsl.context import Context
from xdsl.dialects.builtin import Builtin, ModuleOp
from xdsl.ir import Dialect, Operation, SSAValue
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.utils.exceptions import ParseError, VerifyException

from heddle.errors import CompileError, Location

# MLIR wants a point in `1e-6`. Strings are matched to be passed over.
_WHOLE_MANTISSA = re.compile(r'"(?:[^"\\\n]++|\\.)*+"|(?<![\w.%#^$])(\d++)(?=[eE][+-]?\d)')
_STRAY_QUOTE = re.compile(r'//.*|"(?:[^"\\\n\v\f]++|\\["nt\\]|\\[0-9A-Fa-f]{2})*+"|(")')


class _Parser(Parser):
    def __init__(self, context: Context, text: str, file: str) -> None:
        super().__init__(context, text, file)
        self.starts: dict[Operation, int] = {}

    def parse_operation(self) -> Operation:
        start = self.pos
        self.starts[operation := super().parse_operation()] = start
        for name in self.forward_ssa_references:
            self.raise_error(f"the value %{name} is used before it is defined", start)
        return operation


def parse_module(text: str, file: str, dialect: Dialect) -> ModuleOp:
    """It is verified, and has only that dialect's ops, each after those whose results it takes."""
    text = _WHOLE_MANTISSA.sub(lambda match: f"{match[1]}.0" if match[1] else match[0], text.removeprefix("\ufeff"))
    context = Context()
    for each in (Builtin, dialect):
        context.load_dialect(each)
    parser = None

    def error(message: str, position: int) -> CompileError:
        column = position - text.rfind("\n", 0, position)
        return CompileError(message, Location(file, text.count("\n", 0, position) + 1, column))

    # xDSL's lexer takes exponential time to find that a string is not one.
    if stray := next((match for match in _STRAY_QUOTE.finditer(text) if match[1]), None):
        raise error("this string is not closed, or has an unknown escape", stray.start())
    try:
        module = (parser := _Parser(context, text, file)).parse_module()
    except ParseError as failure:
        raise error(failure.msg, failure.span.start) from None
    except Exception as failure:  # xDSL's attributes refuse their parameters in many ways.
        raise error(str(failure).strip().split("\n")[0] or "this cannot be read", parser.pos if parser else 0) from None
    defined = set[SSAValue]()
    for operation in list(module.walk())[1:]:
        try:
            if type(operation) not in dialect.operations:
                raise VerifyException(f"{operation.name} is no op of the {dialect.name} dialect")
            if not defined.issuperset(operation.operands):
                raise VerifyException("a value is used before it is defined")
            with _first_line():
                operation.verify(verify_nested_ops=False)
        except VerifyException as failure:
            raise error(str(failure), parser.starts[operation]) from None
        defined.update(operation.results, *(block.args for region in operation.regions for block in region.blocks))
    return module


@contextmanager
def _first_line() -> Iterator[None]:
    """xDSL adds the whole module to a message."""
    try:
        yield
    except VerifyException as failure:
        raise VerifyException(str(failure).strip().split("\n")[0]) from None


def module_text(module: ModuleOp) -> str:
    Printer(stream := io.StringIO()).print_op(module)
    return stream.getvalue() + "\n"


def require(holds: object, message: str) -> None:
    if not holds:
        raise VerifyException(message)


def is_second_use(operation: Operation, values: Sequence[SSAValue]) -> bool:
    """Of any of these, which are operands of `operation`."""
    others = (use.operation for value in values for use in value.uses if use.operation is not operation)
    is_repeated = any(list(operation.operands).count(value) > 1 for value in values)
    return is_repeated or any(each.parent is operation.parent and each.is_before_in_block(operation) for each in others)
