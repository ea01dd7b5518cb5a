"""Writes one LLVM function as text, block by block, and can take back what it wrote."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from heddle.errors import CompileError, Location
from heddle.llvm.syntax import quote

MAX_INSTRUCTIONS = 300_000
_HEAD = """\
target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"
"""


@dataclass(eq=False)
class Block:
    number: int
    phis: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return f"%b{self.number}"


class Formula(NamedTuple):
    """An integer instruction that is safe to compute again, anywhere that its operands are known."""

    opcode: str
    template: str
    operands: tuple[str, ...]


class Checkpoint(NamedTuple):
    block: Block
    blocks: int
    lines: int
    allocas: int
    variables: int


class Emitter:
    def __init__(self, name: str, location: Location, describes_variables: bool = False) -> None:
        self.name = name
        self.describes_variables = describes_variables
        self._slots: dict[str, str] = {}
        self.location = location
        self.blocks = [Block(0)]
        self.block = self.blocks[0]
        self.formulas: dict[str, Formula] = {}
        self.homes: dict[str, Block] = {}
        self._allocas: list[str] = []
        self._variables: list[str] = []
        self._declarations: dict[str, str] = {}
        self._metadata: dict[str, str] = {}
        self._written = 0
        file = self._file(location)
        kind = "FullDebug" if describes_variables else "DebugDirectivesOnly"
        self._unit = self.node(f"distinct !DICompileUnit(language: DW_LANG_C99, file: {file}, emissionKind: {kind})")
        self._scope = self.node(
            f'distinct !DISubprogram(name: "{name}", file: {file}, line: {location.line}, '
            f"type: !DISubroutineType(types: !{{}}), spFlags: DISPFlagDefinition, unit: {self._unit})"
        )
        self._places: dict[Location, str] = {}

    def new_block(self) -> Block:
        self.blocks.append(Block(len(self.blocks)))
        return self.blocks[-1]

    def new_name(self) -> str:
        name = f"%v{len(self.homes)}"
        self.homes[name] = self.block
        return name

    def do(self, instruction: str) -> None:
        self._written += 1
        if self._written > MAX_INSTRUCTIONS:
            remedy = "unroll less; every call is inlined too"
            raise CompileError(f"this kernel takes over {MAX_INSTRUCTIONS:,} instructions", self.location, remedy)
        self.block.lines.append(f"  {instruction}, !dbg {self._place()}")

    def value(self, instruction: str) -> str:
        name = self.new_name()
        self.do(f"{name} = {instruction}")
        return name

    def formula(self, opcode: str, template: str, *operands: str, flags: str = "") -> str:
        """`flags` may hold only at this place, so they are not part of the formula."""
        name = self.value(f"{opcode} {flags}{' ' * bool(flags)}{template.format(*operands)}")
        self.formulas[name] = Formula(opcode, template, operands)
        return name

    def integer(self, opcode: str, type: str, left: object, right: object, flags: str = "") -> str:
        return self.formula(opcode, type + " {}, {}", str(left), str(right), flags=flags)

    def select(self, condition: str, type: str, chosen: object, otherwise: object) -> str:
        return self.formula("select", f"i1 {{}}, {type} {{}}, {type} {{}}", condition, str(chosen), str(otherwise))

    def call(self, name: str, result: str, operands: Sequence[tuple[str, str]], attributes: str = "") -> str:
        """`operands` are types and values."""
        self._declarations[name] = f"declare {result} @{name}({', '.join(type for type, _ in operands)}) {attributes}"
        call = f"call {result} @{name}({', '.join(map(' '.join, operands))})"
        if result != "void":
            return self.value(call)
        self.do(call)
        return ""

    def jump(self, target: Block) -> None:
        self.do(f"br label {target}")

    def branch(self, condition: str, taken: Block, otherwise: Block, is_likely: bool = False) -> None:
        weights = ", !prof " + self.node('!{!"branch_weights", i32 2000, i32 1}') if is_likely else ""
        self.do(f"br i1 {condition}, label {taken}, label {otherwise}{weights}")

    def phi(self, block: Block, name: str, type: str, inputs: Sequence[tuple[str, Block]]) -> None:
        block.phis.append(f"  {name} = phi {type} {', '.join(f'[{value}, {source}]' for value, source in inputs)}")

    def alloca(self, size: int, align: int) -> str:
        name = self.new_name()
        self.homes[name] = self.blocks[0]
        self._allocas.append(f"  {name} = alloca [{size} x i8], align {align}")
        return name

    def shared(self, size: int, align: int) -> str:
        name = f"@{self.name}_shared{len(self._variables)}"
        self._variables.append(f"{name} = internal addrspace(3) global [{size} x i8] undef, align {align}")
        return f"addrspacecast (ptr addrspace(3) {name} to ptr)"

    def set_variable(self, name: str, type: str, typed_value: str) -> None:
        """Copies a value to where a debugger looks for it. `type` is a node."""
        variable = self.node(f"!DILocalVariable(name: {quote(name.encode())}, scope: {self._scope}, type: {type})")
        slot = self._slots.get(variable)
        if not any(line.startswith(f"  {slot} =") for line in self._allocas):  # It may have been rolled back.
            slot = self._slots[variable] = self.alloca(8, 8)
            self._allocas[-1] += f"\n    #dbg_declare(ptr {slot}, {variable}, !DIExpression(), {self._place()})"
        self.do(f"store {typed_value}, ptr {slot}, align 8")

    def name_shared(self, pointer: str, name: str, type: str) -> bool:
        """False unless that is a shared array with no name yet."""
        for index, line in enumerate(self._variables):
            if f" {line.split()[0]} to ptr" in pointer and "!dbg" not in line:
                place = f"file: {self._file(self.location)}, line: {self.location.line}"
                facts = f"name: {quote(name.encode())}, {place}, type: {self.node(type)}, isDefinition: true"
                variable = self.node(f"distinct !DIGlobalVariable({facts})")
                expression = self.node(f"!DIGlobalVariableExpression(var: {variable}, expr: !DIExpression())")
                self._variables[index] += f", !dbg {expression}"
                return True
        return False

    def dynamic_shared(self) -> str:
        name = "@__dynamic_shared"
        self._declarations[name] = f"{name} = external addrspace(3) global [0 x i8], align 1024"
        return f"addrspacecast (ptr addrspace(3) {name} to ptr)"

    def reduction_scratch(self) -> str:
        name = f"@{self.name}_partials"
        self._declarations[name] = f"{name} = internal addrspace(3) global [32 x i64] undef, align 16"
        return f"addrspacecast (ptr addrspace(3) {name} to ptr)"

    def string(self, text: str) -> str:
        name, data = f"@.str{len(self._variables)}", text.encode("utf-8", "backslashreplace") + b"\0"
        self._variables.append(f"{name} = private unnamed_addr constant [{len(data)} x i8] c{quote(data)}, align 1")
        return name

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self.block, len(self.blocks), len(self.block.lines), len(self._allocas), len(self._variables))

    def roll_back(self, to: Checkpoint) -> None:
        self.block = to.block
        del self.blocks[to.blocks :], self.block.lines[to.lines :]
        del self._allocas[to.allocas :], self._variables[to.variables :]

    def module(self, parameters: Sequence[str], attributes: str) -> str:
        head = f"define ptx_kernel void @{self.name}({', '.join(parameters)}) {attributes} !dbg {self._scope} {{"
        lines = [_HEAD, *self._variables, head]
        for block in self.blocks:
            lines += [f"b{block.number}:", *(block.phis if block.number else self._allocas), *block.lines]
        version = self.node('!{i32 2, !"Debug Info Version", i32 3}')
        lines += ["}", *self._declarations.values()]
        lines += [f"!llvm.dbg.cu = !{{{self._unit}}}", f"!llvm.module.flags = !{{{version}}}"]
        return "\n".join([*lines, *(f"{name} = {text}" for text, name in self._metadata.items()), ""])

    def _place(self) -> str:
        location = self.location
        if location not in self._places:
            file = self._file(location)
            scope = self.node(f"!DILexicalBlockFile(scope: {self._scope}, file: {file}, discriminator: 0)")
            column = location.column if location.column < 1 << 16 else 0
            self._places[location] = self.node(f"!DILocation(line: {location.line}, column: {column}, scope: {scope})")
        return self._places[location]

    def _file(self, location: Location) -> str:
        return self.node(f'!DIFile(filename: {quote(os.fsencode(location.file))}, directory: "")')

    def node(self, text: str) -> str:
        return self._metadata.setdefault(text, f"!{len(self._metadata)}")
