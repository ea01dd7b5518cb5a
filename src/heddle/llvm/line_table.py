"""Debug metadata that gives written code its source lines, for gdb and perf."""

from __future__ import annotations

import os

from heddle.errors import Location
from heddle.ir.nodes import Function, Instr, Variable
from heddle.llvm.syntax import quote

_FIRST_NODE = 16  # the writer has the numbers below


class LineTable:
    def __init__(self) -> None:
        self._nodes: dict[str, str] = {}
        self._count = _FIRST_NODE
        self.units: list[str] = []
        self._unit = ""
        self._function = ""

    def enter(self, function: Function) -> str:
        """What follows the head of `function`."""
        location = function.location or Location("<heddle>", 0)
        file = self._file(location)
        self._unit = self._unit or self._node(
            f"distinct !DICompileUnit(language: DW_LANG_C_plus_plus_14, file: {file}, emissionKind: FullDebug)"
        )
        signature = self._node("!DISubroutineType(types: !{})")
        self._function = self._node(
            f"distinct !DISubprogram(name: {quote(function.name.encode())}, file: {file}, line: {location.line}, "
            f"type: {signature}, spFlags: DISPFlagDefinition, unit: {self._unit})"
        )
        return f" !dbg {self._function}"

    def place(self, location: Location | None) -> str:
        """What follows an instruction of the function last entered."""
        if location is None:
            return f", !dbg {self._node(f'!DILocation(line: 0, scope: {self._function})')}"
        scope = self._node(
            f"!DILexicalBlockFile(scope: {self._function}, file: {self._file(location)}, discriminator: 0)"
        )
        column = location.column if location.column < 1 << 16 else 0
        return f", !dbg {self._node(f'!DILocation(line: {location.line}, column: {column}, scope: {scope})')}"

    def declarations(self, instr: Instr, address: str) -> list[str]:
        """The records for a `declare`."""
        return []

    def attachment(self, variable: Variable) -> str:
        """What follows its definition."""
        return ""

    def lines(self) -> list[str]:
        if not (units := [*filter(None, [self._unit]), *self.units]):
            return []
        version = self._node('!{i32 2, !"Debug Info Version", i32 3}')
        heads = [f"!llvm.dbg.cu = !{{{', '.join(units)}}}", f"!llvm.module.flags = !{{{version}}}"]
        return heads + [f"{name} = {text}" for text, name in self._nodes.items()]

    def _file(self, location: Location) -> str:
        name, folder = quote(os.fsencode(location.file)), quote(os.fsencode(os.getcwd()))
        return self._node(f"!DIFile(filename: {name}, directory: {folder})")

    def _node(self, text: str) -> str:
        if text not in self._nodes:
            self._nodes[text] = self._new_name()
        return self._nodes[text]

    def _new_name(self) -> str:
        self._count += 1
        return f"!{self._count - 1}"
