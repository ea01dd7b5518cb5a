"""The text form of Heddle IR, which round-trips.

    variable @"table" {"space": "constant", "size": 4, "align": 4, "data": "01"}
    function @"double"(%0: i32) -> i32 {"pure": true} {
    b0:
      %1: i32 = add %0, %0 {"nsw": true} at "a.cu":3:12
      return %1
    }

Constants are `bits:type`, in hexadecimal for floats. Targets follow the operands as `b1, b2`.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from heddle.errors import HeddleError, Location
from heddle.ir.nodes import (
    Block,
    Const,
    Function,
    Instr,
    Module,
    Param,
    Symbol,
    Undef,
    Value,
    Variable,
    to_signed,
    undef,
)
from heddle.ir.ops import OPS
from heddle.ir.types import BF16, PTR, VOID, Type, floating, integer, results

_STRING = r'"(?:[^"\\]|\\.)*"'
_VARIABLE = re.compile(rf"variable @({_STRING}) (\{{.*\}})")
_TAIL = rf"(?: (\{{.*\}}))?(?: at ({_STRING}):(\d+):(\d+))?"
_FUNCTION = re.compile(rf"function @({_STRING})\((.*?)\) -> (\(.*?\)|\w+){_TAIL}( \{{)?")
_INSTRUCTION = re.compile(rf'(?:(%\w+): (\(.*?\)|\w+) = )?(\w+)((?:@{_STRING}|[^{{"])*?){_TAIL}')
_OPERAND = re.compile(rf"@{_STRING}|\[.*?\]:\w+|[^,\s]+")


def print_module(module: Module) -> str:
    variables = [_print_variable(variable) for variable in module.variables.values()]
    return "\n".join([*variables, *map(print_function, module.functions.values())])


def _print_variable(variable: Variable) -> str:
    fields = {
        "space": variable.space,
        "size": variable.size,
        "align": variable.align,
        "flags": sorted(variable.flags),
        "data": variable.data.hex(),
        "pointers": [(position, symbol.name, addend) for position, symbol, addend in variable.pointers],
    }
    shown = {key: value for key, value in fields.items() if value not in ("", [])}
    return f"variable @{json.dumps(variable.name)} {json.dumps(shown)}"


def print_function(function: Function) -> str:
    defined = [*function.params, *(instr for instr in function.instructions() if instr.type is not VOID)]
    names: dict[Value | Block, str] = {value: f"%{index}" for index, value in enumerate(defined)}
    names.update({block: f"b{index}" for index, block in enumerate(function.blocks)})
    params = ", ".join(
        f"{names[p]}: {p.type}" + (f" size {p.size} align {p.align}" if p.size else "") for p in function.params
    )
    head = f"function @{json.dumps(function.name)}({params}) -> {function.result}"
    head += _print_tail(function.attrs, function.location)
    if not function.blocks:
        return head + "\n"
    lines = [head + " {"]
    for block in function.blocks:
        lines.append(f"{names[block]}:")
        for instr in block:
            operands = [_print_operand(arg, names) for arg in instr.args] + [names[t] for t in instr.targets]
            result = "" if instr.type is VOID else f"{names[instr]}: {instr.type} = "
            text = f"  {result}{instr.op} {', '.join(operands)}".rstrip()
            lines.append(text + _print_tail(instr.attrs, instr.location))
    return "\n".join([*lines, "}\n"])


def _print_tail(attrs: Mapping[str, Any], location: Location | None) -> str:
    text = f" {json.dumps(attrs)}" if attrs else ""
    return text + (f" at {json.dumps(location.file)}:{location.line}:{location.column}" if location else "")


def _print_operand(value: Value, names: Mapping[Value | Block, str]) -> str:
    if isinstance(value, Symbol):
        return f"@{json.dumps(value.name)}"
    if isinstance(value, Undef):
        return f"undef:{value.type}"
    if not isinstance(value, Const):
        return names.get(value, "%missing")
    type = value.type

    def number(bits: int) -> str:
        return hex(bits) if type.is_float else str(to_signed(bits, type.bits) if type.bits > 1 else bits)

    if isinstance(value.bits, int):
        return f"{number(value.bits)}:{type}"
    return f"[{' '.join(map(number, value.bits))}]:{type}"


def parse_module(text: str) -> Module:
    return _Parser(text).parse()


def parse_type(text: str) -> Type:
    if text.startswith("("):
        return results(tuple(map(parse_type, text[1:-1].split())))
    name, _, lanes = text.partition("x")
    scalar = {"void": VOID, "ptr": PTR, "bf16": BF16}.get(name) or {"i": integer, "f": floating}[name[0]](int(name[1:]))
    return scalar.vector(int(lanes or 0))


class _Parser:
    def __init__(self, text: str) -> None:
        self.lines = [(number, line.strip()) for number, line in enumerate(text.splitlines(), 1) if line.strip()]
        self.number = 0
        self.module = Module()

    def parse(self) -> Module:
        try:
            lines = self._each_line()
            bodies = [found for line in lines if (found := self._top_level(line, lines))]
            for variable, pointers in self._pointers():
                variable.pointers = [(at, self._symbol(name), addend) for at, name, addend in pointers]
            for function, names, body in bodies:
                self._body(function, names, body)
        except (KeyError, ValueError, TypeError, IndexError) as error:
            raise HeddleError(f"line {self.number} is not Heddle IR: {error}") from None
        return self.module

    def _each_line(self) -> Iterator[str]:
        for self.number, line in self.lines:  # noqa: B020
            yield line

    def _pointers(self) -> Iterator[tuple[Variable, list[Any]]]:
        for line in self._each_line():
            if match := _VARIABLE.fullmatch(line):
                yield self.module.variables[json.loads(match[1])], json.loads(match[2]).get("pointers", [])

    def _top_level(
        self, line: str, lines: Iterator[str]
    ) -> tuple[Function, dict[str, Value], list[tuple[int, str]]] | None:
        if match := _VARIABLE.fullmatch(line):
            name, fields = json.loads(match[1]), json.loads(match[2])
            variable = Variable(name, fields["space"], fields["size"], fields["align"], fields.get("flags", ()))
            variable.data = bytes.fromhex(fields.get("data", ""))
            self.module.variables[name] = variable
            return None
        if not (match := _FUNCTION.fullmatch(line)):
            raise ValueError("expected a variable or a function")
        attrs, location = _parse_tail(*match.groups()[3:7])
        function = Function(json.loads(match[1]), (), parse_type(match[3]), **attrs)
        function.location = location
        self.module.functions[function.name] = function
        names: dict[str, Value] = {}
        for name, type, size, align in re.findall(r"(%\w+): (\w+)(?: size (\d+) align (\d+))?", match[2]):
            function.params.append(Param(parse_type(type), int(size or 0), int(align or 0)))
            names[name] = function.params[-1]
        body = []
        while match[8] and (line := next(lines, "}")) != "}":
            body.append((self.number, line))
        return function, names, body

    def _body(self, function: Function, names: dict[str, Value], body: list[tuple[int, str]]) -> None:
        blocks: dict[str, Block] = {}
        pending = []
        for self.number, line in body:
            if line.endswith(":"):
                blocks[line[:-1]] = function.new_block()
                continue
            match = _INSTRUCTION.fullmatch(line)
            if not match or match[3] not in OPS:
                raise ValueError("expected an instruction")
            attrs, location = _parse_tail(*match.groups()[4:])
            instr = function.blocks[-1].add(Instr(match[3], parse_type(match[2] or "void"), (), attrs, (), location))
            names[match[1]] = instr
            pending.append((self.number, instr, _OPERAND.findall(match[4])))
        for self.number, instr, operands in pending:
            instr.targets = [blocks[operand] for operand in operands if operand in blocks]
            instr.args = [self._operand(operand, names) for operand in operands if operand not in blocks]

    def _symbol(self, name: str) -> Symbol:
        return self.module.variables.get(name) or self.module.functions[name]

    def _operand(self, text: str, names: Mapping[str, Value]) -> Value:
        if text[0] == "%":
            return names[text]
        if text[0] == "@":
            return self._symbol(json.loads(text[1:]))
        bits, type = text.split(":")
        if bits == "undef":
            return undef(parse_type(type))
        return Const(parse_type(type), tuple(int(lane, 0) for lane in bits.strip("[]").split()))


def _parse_tail(attrs: str | None, file: str | None, line: str, column: str) -> tuple[dict[str, Any], Location | None]:
    parsed = {
        key: tuple(value) if isinstance(value, list) else value for key, value in json.loads(attrs or "{}").items()
    }
    return parsed, Location(json.loads(file), int(line), int(column)) if file else None
