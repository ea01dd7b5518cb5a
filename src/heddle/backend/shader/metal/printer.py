"""Walks the structured code, and prints a line for each statement, under the number of its line in the source."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from heddle.backend.shader import abi
from heddle.backend.shader.metal.expressions import TYPES, Expression, expression, literal
from heddle.backend.shader.pieces import ALWAYS, Condition, joined
from heddle.backend.shader.structure import Alternatives, Assign, Break, If, Loop, Node, Return, Structured, arms
from heddle.fatbin.shaders import Piece
from heddle.ir.nodes import Const, Function, Instr, Undef, Value, unsigned
from heddle.ir.types import VOID
from heddle.passes.call_graph import callee_of
from heddle.paths import RUNTIME

_PRESENT = abi.Feature.WARPS | abi.Feature.FUSED_32 | abi.Feature.DIVISION_32
_OPTIONAL = abi.Feature.SPILLED | abi.Feature.MATRICES | abi.Feature.SIMD_MATRICES
KNOWN = Condition(int(_PRESENT), int(~(_PRESENT | _OPTIONAL)))
"""Apple's GPUs are alike in the rest. Their float atomics do not count, since threadgroup memory has none."""

_FOLDER = Path(__file__).parent
_LONGEST_OPERAND = 48
_NAMED_INPUTS = ("launch_word", "special", "context")

# The compiler takes a loop that may never end for unreachable. This one ends, after centuries.
_WAITING_LOOP = "for (ulong turn = 0; turn != ~0ul; turn++) {"


def print_kernel(program: Sequence[tuple[Condition, Structured]], local_bytes: int) -> tuple[Piece, ...]:
    printer = _Printer([code for _, code in program])
    if any(_uses(code, *abi.TILE_OPS) for _, code in program):
        printer.line(_source(RUNTIME / "metal" / "tiles.metal"))  # The runtime tries out the very same text.
    printer.line(_source(_FOLDER / "prelude.metal"))
    if any(_uses(code, "subgroup_product") for _, code in program):
        printer.condition = ALWAYS.having(int(abi.Feature.SIMD_MATRICES))
        printer.line(_source(_FOLDER / "products.metal"))
        printer.condition = ALWAYS
    for index, name in enumerate(abi.CONSTANTS):
        printer.line(f"constant uint {name} [[function_constant({index})]];")
    for condition, code in program:
        printer.function(code, condition)
    printer.condition = ALWAYS
    printer.line(f"\n#define LOCAL_WORDS {max(1, -(-local_bytes // 4))}\n{_source(_FOLDER / 'entry.metal').rstrip()}")
    return joined(printer.lines)


@cache
def _source(path: Path) -> str:
    return path.read_text()


def _walk(nodes: list[Node]) -> Iterator[Node]:
    for node in nodes:
        yield node
        for arm in arms(node):
            yield from _walk(arm)


def _uses(code: Structured, *ops: str) -> bool:
    return any(isinstance(node, Instr) and node.op in ops for node in _walk(code.body))


def _inputs(node: Node) -> Sequence[Value]:
    match node:
        case Instr():
            return node.args
        case Assign(_, value) | If(value) | Return(Value() as value):
            return [value]
    return []


def _foldable(code: Structured) -> set[Value]:
    """The values that may be printed where they are used: once, and before any variable can have changed."""
    nodes = list(_walk(code.body))
    uses = Counter(value for node in nodes for value in _inputs(node))
    found: set[Value] = set()
    for sequence in (code.body, *(arm for node in nodes for arm in arms(node))):
        recent: set[Value] = set()
        for node in sequence:
            found.update(value for value in _inputs(node) if value in recent and uses[value] == 1)
            if not isinstance(node, Instr):
                recent.clear()
            elif node.is_pure and node.op != "fmul":  # Apart from its sum, a product is safer from being fused.
                recent.add(node)
    return found


def _can_end(body: list[Node]) -> bool:
    return any(
        isinstance(node, Break | Return) or (not isinstance(node, Loop) and any(map(_can_end, arms(node))))
        for node in body
    )


def _printable(name: str) -> str:
    return re.sub(r"[^\w.+-]", "_", name, flags=re.ASCII)


class _Printer:
    def __init__(self, program: Sequence[Structured]) -> None:
        self.lines: list[tuple[Condition, bytes]] = []
        self.condition = ALWAYS
        self._depth = 0
        self._place = ""
        self._kernel = program[-1]
        self._functions: dict[str, str] = {}
        self._watchers: set[str] = set()
        self._values: dict[Value, Expression] = {}
        self._variables: dict[Value, None] = {}
        self._folded: set[Value] = set()
        self._count = 0
        # A fence promises other blocks the plain accesses around it.
        self._is_coherent = any(
            isinstance(node, Instr) and node.op == "fence" and node.attrs["scope"] != "block"
            for code in program
            for node in _walk(code.body)
        )

    def line(self, text: str) -> None:
        self.lines.append((self.condition, f"{'  ' * self._depth}{text}\n".encode()))

    def function(self, code: Structured, condition: Condition) -> None:
        function = code.function
        self.condition, self._values, self._count, self._place = condition, {}, 0, ""
        self._variables, self._folded = code.variables, _foldable(code)
        stem = re.sub(r"^heddle\.shader\.|^[\W\d_]*(heddle_)?", "", function.name)
        name = f"{re.sub('[^A-Za-z0-9]+', '_', stem)}_{len(self._functions)}"
        name = self._functions[function.name] = "run" if code is self._kernel else name
        if self._watches_others(code.body):
            self._watchers.add(function.name)

        params = "".join(f", {self._declared(param)}" for param in function.params)
        self.line(f"\n// {_printable(function.name)}")
        self.line(f"static {TYPES[function.result]} {name}(const thread Thread& self{params}) {{")
        self._depth += 1
        if _uses(code, *abi.TILE_OPS):
            self.line("DECLARE_TILE;")
        for variable in code.variables:
            self.line(f"{self._declared(variable)} = {literal(variable.type, 0).text};")
        ends_in_return = isinstance(code.body[-1], Return)
        for node in code.body[: -1 if ends_in_return and function.result is VOID else None]:
            self._node(node)
        if not ends_in_return and function.result is not VOID:
            self.line(f"return {literal(function.result, 0).text};  // not reached")
        self._depth -= 1
        self.line("}")

    def _watches_others(self, nodes: list[Node]) -> bool:
        """Whether the code reads what another thread may be about to write."""
        return any(
            node.op == "update" or "volatile" in node.attrs or ((f := callee_of(node)) and f.name in self._watchers)
            for node in _walk(nodes)
            if isinstance(node, Instr)
        )

    def _declared(self, value: Value) -> str:
        self._count += 1
        self._values[value] = Expression(f"v{self._count}")
        return f"{TYPES[value.type]} v{self._count}"

    def _value(self, value: Value) -> Expression:
        if isinstance(value, Const | Undef):
            return literal(value.type, unsigned(value) or 0)
        return self._values[value]

    def _block(self, opening: str, nodes: list[Node]) -> None:
        self.line(opening)
        self._depth += 1
        for node in nodes:
            self._node(node)
        self._depth -= 1

    def _node(self, node: Node) -> None:
        match node:
            case Instr():
                self._instruction(node)
            case Assign(variable, value):
                self.line(f"{self._value(variable).text} = {self._value(value).text};")
            case If():
                self._selection(node)
            case Alternatives(feature, having, lacking):
                outer = self.condition
                for self.condition, arm in ((outer.having(feature), having), (outer.lacking(feature), lacking)):
                    for inner in arm:
                        self._node(inner)
                self.condition = outer
            case Loop(body):
                may_wait = self._watches_others(body) or not _can_end(body)
                self._block(_WAITING_LOOP if may_wait else "while (true) {", body)
                self.line("}")
            case Break():
                self.line("break;")
            case Return(value):
                self.line(f"return {self._value(value).text};" if value else "return;")

    def _selection(self, node: If) -> None:
        condition = self._value(node.condition)
        if node.taken:
            self._block(f"if ({condition.text}) {{", node.taken)
        if node.other:
            self._block("} else {" if node.taken else f"if (!{condition.enclosed}) {{", node.other)
        if node.taken or node.other:
            self.line("}")

    def _instruction(self, instr: Instr) -> None:
        result = self._expression(instr)
        if instr not in self._variables and (
            instr.op in _NAMED_INPUTS or (instr in self._folded and len(result.text) <= _LONGEST_OPERAND)
        ):
            self._values[instr] = result
            return
        if instr.location and self._place != (place := str(instr.location)):
            self._place = place
            self.line(f"// {_printable(os.path.basename(instr.location.file))}:{instr.location.line}")
        if instr.type is VOID:
            self.line(f"{result.text};")
        elif instr in self._variables:
            self.line(f"{self._values[instr].text} = {result.text};")
        else:
            self.line(f"const {self._declared(instr)} = {result.text};")

    def _expression(self, instr: Instr) -> Expression:
        if instr.op == "call" and isinstance(callee := instr.args[0], Function):
            arguments = "".join(f", {self._value(arg).text}" for arg in instr.args[1:])
            return Expression(f"{self._functions[callee.name]}(self{arguments})")
        return expression(instr, [self._value(arg) for arg in instr.args], self._is_coherent)
