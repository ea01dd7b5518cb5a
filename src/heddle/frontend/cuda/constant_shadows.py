"""Lets host code read a `const` variable that is `__device__` or `__constant__`, as it can under nvcc.

The host pass leaves every device variable's shadow undefined. For the constants that host code really uses, the
value is copied from the device pass's LLVM IR.
"""

from __future__ import annotations

import re
from collections.abc import Callable

KEEP_CONSTANTS = "-fkeep-static-consts"
"""Makes a device pass emit the constants that no kernel uses."""

_NAME = r'(?:[\w.$]+|"[^"\n]*")'
_SHADOW = re.compile(rf"^(@({_NAME}) = [\w ]*constant) .* undef(?=, )", re.MULTILINE)
_STRING_OR_TYPE = re.compile(rf'c"[^"]*"|%{_NAME}')
_STRING_OR_SYMBOL = re.compile(rf'c"[^"]*"|@({_NAME})')
_SPACE_CAST = re.compile(r"addrspacecast \(ptr addrspace\(\d\) (@\S+) to ptr\)")


def fill_constant_shadows(host_ir: str, device_ir: Callable[[], str]) -> str:
    """`device_ir` is called only if there is such a constant."""
    wanted = {name for _, name in _SHADOW.findall(host_ir) if _is_used(name, host_ir)}
    if not wanted:
        return host_ir
    device = _DeviceConstants(device_ir())

    def fill(shadow: re.Match[str]) -> str:
        value = device.value(shadow[2]) if shadow[2] in wanted else None
        return f"{shadow[1]} {value}" if value else shadow[0]

    return _SHADOW.sub(fill, host_ir) + "".join(device.referents.values())


def _is_used(name: str, host_ir: str) -> bool:
    lines = re.findall(rf"^.*@{re.escape(name)}(?![\w.$]| = ).*", host_ir, re.MULTILINE)
    return any("@__cudaRegisterVar(" not in line for line in lines)


class _DeviceConstants:
    def __init__(self, device_ir: str) -> None:
        self._text = device_ir
        self.referents: dict[str, str] = {}
        """Definitions of what the values point to, such as strings."""

    def value(self, name: str) -> str | None:
        """Its type and initialiser, in terms that mean the same in the host's module."""
        definition = rf"^@{re.escape(name)}(?:__static__\w+)? = [^\"%\[\n]*?\bconstant (.*?)(?:, comdat\S*)?, align \d+"
        match = re.search(definition + r"(?:, !.*)?$", self._text, re.MULTILINE)
        return match and _STRING_OR_SYMBOL.sub(self._copied, self._spelt_out(_SPACE_CAST.sub(r"\1", match[1])))

    def _spelt_out(self, text: str) -> str:
        """The two passes may number their named types differently."""

        def body(match: re.Match[str]) -> str:
            named = re.search(rf"^{re.escape(match[0])} = type (.*)", self._text, re.MULTILINE)
            return self._spelt_out(named[1]) if named else match[0]

        return _STRING_OR_TYPE.sub(body, text)

    def _copied(self, match: re.Match[str]) -> str:
        """A pointer to anything but a constant means nothing on the host, and becomes null."""
        if not (name := match[1]):
            return match[0]
        copy = '@"device.{}"'.format(name.strip('"'))
        if name not in self.referents:
            self.referents[name] = ""  # It may point to itself.
            if (value := self.value(name)) is None:
                del self.referents[name]
                return "null"
            self.referents[name] = f"\n{copy} = private constant {value}, align 16\n"
        return copy
