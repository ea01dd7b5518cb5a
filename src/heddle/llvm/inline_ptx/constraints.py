"""Binds the operands of an `asm` to registers, and turns LLVM's template back into the user's text."""

from __future__ import annotations

import re

from heddle.ir.nodes import Value, signed
from heddle.ir.types import Type, integer
from heddle.llvm.call_site import CallSite, unsupported
from heddle.llvm.inline_ptx.registers import Register
from heddle.llvm.inline_ptx.tokens import malformed, shorten
from heddle.llvm.inline_ptx.types import convert_bits

_REGISTER_BITS = {"b": 1, "c": 16, "h": 16, "r": 32, "f": 32, "l": 64, "N": 64, "d": 64, "q": 128}
_IMMEDIATES = ("n", "i")
_TIE = re.compile(r"[0-9]{1,4}")
_PLACEHOLDER = re.compile(r"\$(?:([0-9]{1,9})|\{([0-9]{1,9})(?::\w*)?\}|(\{:uid\}|[$(|)]))")
_ESCAPES = {"$": "$", "(": "{", "|": "|", ")": "}", "{:uid}": "0"}


class Bindings:
    """Operands are numbered as in the source: the outputs, then the inputs."""

    def __init__(self, site: CallSite, template: str, constraints: str) -> None:
        self._site = site
        self._template = template
        codes = [code for code in constraints.split(",") if code and not code.startswith("~")]
        self.clobbers_memory = "~{memory}" in constraints
        self._outputs = [code.lstrip("=&") for code in codes if code.startswith("=")]
        self._inputs = [code.lstrip("%") for code in codes if not code.startswith("=")]
        for code in self._outputs + self._inputs:
            if code not in _REGISTER_BITS and not (code not in self._outputs and self._is_input_only(code)):
                raise unsupported(f"the `asm` constraint `{shorten(code.lstrip('*'))}`")
        if (len(self._outputs), len(self._inputs)) != (len(site.result_types), len(site.args)):
            raise unsupported("an `asm` operand that is not a scalar")
        self.registers: dict[str, Register] = {}

    def _is_input_only(self, code: str) -> bool:
        return code in _IMMEDIATES or bool(_TIE.fullmatch(code) and int(code) < len(self._outputs))

    def text(self) -> str:
        """Immediates go in as text, because they may be part of a modifier or of an expression."""
        return _PLACEHOLDER.sub(self._expand, self._template)

    def _expand(self, match: re.Match[str]) -> str:
        if match[3]:
            return _ESCAPES[match[3]]
        number = int(match[1] or match[2])
        index = number - len(self._outputs)
        if index >= len(self._inputs):
            raise malformed(self._template, f"there is no operand {number}")
        if index < 0 or self._inputs[index] not in _IMMEDIATES:
            return f"%{number}"
        value = self._site.args[index]
        if not value.type.is_int or (constant := signed(value)) is None:
            raise malformed(self._template, f"operand {number} must be an integer constant")
        return str(constant & 1 if value.type.bits == 1 else constant)

    def bind(self, in_memory: bool) -> None:
        builder = self._site.builder
        for number, (code, type) in enumerate(zip(self._outputs, self._site.result_types, strict=True)):
            self.registers[f"%{number}"] = Register(_register_type(code, type), in_memory)
        inputs = zip(self._inputs, self._site.args, strict=True)
        for number, (code, value) in enumerate(inputs, len(self._outputs)):
            if code in _IMMEDIATES:
                continue
            if code in _REGISTER_BITS:
                register = Register(_register_type(code, value.type), in_memory)
            else:
                register = self.registers[f"%{int(code)}"]
            register.write(builder, convert_bits(builder, value, register.type))
            self.registers[f"%{number}"] = register

    def results(self) -> list[Value]:
        builder = self._site.builder
        return [
            convert_bits(builder, self.registers[f"%{number}"].read(builder), type)
            for number, type in enumerate(self._site.result_types)
        ]


def _register_type(code: str, type: Type) -> Type:
    """The constraint sets the width. The operand's own type is kept if it fits, so a pointer stays one."""
    return type if type.bits == _REGISTER_BITS[code] else integer(_REGISTER_BITS[code])
