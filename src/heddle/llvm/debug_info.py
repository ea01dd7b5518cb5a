"""Carries a front end's scopes, variables and types through to the CPU's code, for a debugger.

The nodes that describe them are copied as they are. Places are written anew, since inlining changes them.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from heddle.errors import Location
from heddle.ir.debug import Declared, Frame, ScopedLocation
from heddle.ir.nodes import Function, Instr, Variable
from heddle.llvm.line_table import LineTable
from heddle.llvm.source_map import SourceMap
from heddle.llvm.syntax import quote

_REFERENCE = re.compile(r'"[^"]*"|!\d+')
_UNUSED_LISTS = re.compile(r", (globals|imports|retainedTypes|nameTableKind): [^,)]+")


class DebugInfo(LineTable):
    """A function that has no scope of its own gets only lines."""

    def __init__(self, source: SourceMap) -> None:
        super().__init__()
        self._source = source
        self._copies: dict[str, str] = {}
        self._uncopied: list[str] = []
        self._calls: dict[Frame, str] = {}
        self._globals: list[str] = []
        self._subprogram = ""
        self._frames: dict[tuple[str, Frame | None], None] = {}

    def enter(self, function: Function) -> str:
        if not isinstance(function.location, ScopedLocation):
            self._subprogram = ""
            return super().enter(function)
        self._subprogram = function.location.frame.scope
        places = (instr.location for instr in function.instructions())
        frames = (frame for place in places if self._is_scoped(place) for frame in _chain(place))
        self._frames = dict.fromkeys((self._source.subprogram_of(frame.scope), frame.caller) for frame in frames)
        return f" !dbg {self._copy(self._subprogram)}"

    def place(self, location: Location | None) -> str:
        if not self._subprogram:
            return super().place(location)
        frame = _chain(location)[0] if self._is_scoped(location) else Frame(0, 0, self._subprogram)
        return f", !dbg {self._location(frame)}"

    def declarations(self, instr: Instr, address: str) -> list[str]:
        """One that belongs to no scope is seen in every function that has been inlined, too."""
        declared: Declared = instr.attrs["variable"]
        if not self._subprogram or (declared.is_local and not self._is_scoped(instr.location)):
            return []
        steps = [
            *["DW_OP_deref"] * declared.is_indirect,
            *[f"DW_OP_plus_uconst, {declared.offset}"] * bool(declared.offset),
        ]
        if declared.is_local:
            found = [(self._copy(declared.node), _chain(instr.location)[0])]
        else:
            type = self._type(declared.node)
            name = quote(declared.name.encode())
            found = [
                (
                    self._node(f"!DILocalVariable(name: {name}, scope: {self._copy(scope)}, type: {type})"),
                    Frame(0, 0, scope, caller),
                )
                for scope, caller in self._frames
                if declared.scope in ("", scope)
            ]
        expression = f"!DIExpression({', '.join(steps)})"
        return [f"#dbg_declare({address}, {node}, {expression}, {self._location(frame)})" for node, frame in found]

    def attachment(self, variable: Variable) -> str:
        if not variable.declared:
            return ""
        node = self._copy(variable.declared.node)
        self._globals.append(self._node(f"!DIGlobalVariableExpression(var: {node}, expr: !DIExpression())"))
        return f", !dbg {self._globals[-1]}"

    def lines(self) -> list[str]:
        copied = []
        while self._uncopied:
            original = self._uncopied.pop()
            text = self._source.nodes[original]
            is_unit = text.startswith("distinct !DICompileUnit")
            text = (
                re.sub(r"emissionKind: \w+", "emissionKind: FullDebug", _UNUSED_LISTS.sub("", text))
                if is_unit
                else text
            )
            text = _REFERENCE.sub(lambda found: found[0] if found[0][0] == '"' else self._copy(found[0]), text)
            if is_unit:
                text = f"{text[:-1]}, globals: !{{{', '.join(self._globals)}}})"
                self._globals = []
                self.units.append(self._copies[original])
            copied.append(f"{self._copies[original]} = {text}")
        return [*super().lines(), *copied]

    def _is_scoped(self, location: Location | None) -> bool:
        """Code that the back end has moved between functions has lost its scope."""
        return (
            isinstance(location, ScopedLocation)
            and self._source.subprogram_of(_chain(location)[-1].scope) == self._subprogram
        )

    def _copy(self, original: str) -> str:
        if original not in self._copies:
            self._copies[original] = self._new_name()
            self._uncopied.append(original)
        return self._copies[original]

    def _location(self, frame: Frame, is_call: bool = False) -> str:
        outer = f", inlinedAt: {self._call(frame.caller)}" if frame.caller else ""
        text = f"!DILocation(line: {frame.line}, column: {frame.column}, scope: {self._copy(frame.scope)}{outer})"
        return self._node(f"distinct {text} ; {len(self._calls)}" if is_call else text)

    def _call(self, frame: Frame) -> str:
        if frame not in self._calls:
            self._calls[frame] = self._location(frame, is_call=True)
        return self._calls[frame]

    def _type(self, name: str) -> str:
        if name.startswith("!"):
            return self._copy(name)
        if name == "uint3":
            return self._triple()
        encoding = "DW_ATE_float" if name in ("f32", "f64") else "DW_ATE_signed"
        element = self._node(f'!DIBasicType(name: "{name}", size: {name[1:]}, encoding: {encoding})')
        return self._node(f"!DIDerivedType(tag: DW_TAG_pointer_type, baseType: {element}, size: 64)")

    def _triple(self) -> str:
        word = self._node('!DIBasicType(name: "unsigned int", size: 32, encoding: DW_ATE_unsigned)')
        members = (
            self._node(
                f'!DIDerivedType(tag: DW_TAG_member, name: "{axis}", baseType: {word}, size: 32, offset: {32 * i})'
            )
            for i, axis in enumerate("xyz")
        )
        elements = f"!{{{', '.join(members)}}}"
        return self._node(
            f'!DICompositeType(tag: DW_TAG_structure_type, name: "uint3", size: 96, elements: {elements})'
        )


def _chain(location: Location | None) -> Sequence[Frame]:
    """From the innermost frame out."""
    assert isinstance(location, ScopedLocation)
    frames = [location.frame]
    while frames[-1].caller:
        frames.append(frames[-1].caller)
    return frames
