"""Writes the C header of a library of kernels, and the tables that `native/export/launcher.h` works from."""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator, Mapping
from pathlib import Path

from heddle import fatbin
from heddle.errors import HeddleError
from heddle.frontend.python import KernelCode
from heddle.host.binding import Binding
from heddle.host.numbers import struct_code
from heddle.language.faults import FaultSite
from heddle.language.scalars import Scalar
from heddle.language.types import FunctionType, Plain, SliceType, StructType, Type, leaves, memory_layout
from heddle.paths import NATIVE
from heddle.toolkit.python.modules import PythonModule
from heddle.toolkit.python.scripts import FoundKernel

_EXPORT = NATIVE / "export"
_OWN_NAMES = {"bool": "bool", "f32": "float", "f64": "double"}
_ACCESS = {"read": "read", "disjoint": "write", "atomic": "write", "raw": "raw"}
_EXTENTS = ((), ("length",), ("rows", "columns"))
_KEYWORDS = frozenset(
    """alignas alignof asm auto bool case catch char const constexpr decltype default delete do double enum errno
    explicit export extern false float friend goto inline int launch linux long mutable namespace new noexcept nullptr
    operator private protected public register requires restrict short signed size_t sizeof static struct switch
    template this throw true typedef typeid typename union unix unsigned using virtual void volatile xor""".split()
)


def identifier(name: str) -> str:
    plain = re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_")
    return f"_{plain}" if plain[:1].isdigit() else f"{plain}_" if plain in _KEYWORDS or not plain else plain


def _literal(text: str | bytes) -> str:
    data = text.encode(errors="backslashreplace") if isinstance(text, str) else text
    return (
        '"' + "".join(chr(byte) if re.match(rb"[\w `:,.%]", bytes([byte])) else f"\\{byte:03o}" for byte in data) + '"'
    )


def _fault_format(site: FaultSite) -> str:
    place = f"{Path(site.location.file).name}:{site.location.line}"
    return _literal(f"{place}: error: {site.message.format(*chr(0) * 2)}".replace("%", "%%").replace("\0", "%lld"))


class CInterface:
    """Every name starts with `prefix`."""

    def __init__(self, prefix: str, module: PythonModule, fat_binary: bytes) -> None:
        self._prefix = identifier(prefix)
        self._structs: dict[StructType, tuple[str, str]] = {}
        self._fat_binary = fat_binary
        layouts = {kernel.name: kernel.parameters for kernel in fatbin.decode(fat_binary).kernels}
        self._functions = [_Function(self, found, code, layouts[code.name]) for found, code in module.kernels]

    def name(self, own: str) -> str:
        return f"{self._prefix}_{own}"

    def type_name(self, type: object) -> str:
        """Floats of under 32 bits are their bits."""
        if isinstance(type, Scalar):
            return _OWN_NAMES.get(type.name, f"{'u' * (type.kind != 'signed')}int{type.bits}_t")
        assert isinstance(type, StructType)
        if type not in self._structs:
            names = (identifier(name or f"item{n}") for n, name in enumerate(type.names))
            fields = "".join(
                f"  {self.type_name(field)} {name};\n" for name, field in zip(names, type.fields, strict=True)
            )
            name = self.name(identifier(type.cls.__name__))
            name += f"_{len(self._structs)}" * any(name == taken for taken, _ in self._structs.values())
            self._structs[type] = name, f"typedef struct {{\n{fields}}} {name};\n"
        return self._structs[type][0]

    def header(self) -> str:
        guard = self.name("kernels_h").upper()
        parts = [
            "/* Written by `heddle build`. Each function runs a kernel and waits for it, on the device that\n"
            "   HEDDLE_DEVICE chooses. An array may lie in the host's memory or the device's. */\n"
            f"#ifndef {guard}\n#define {guard}\n",
            (_EXPORT / "types.h").read_text(),
            '#ifdef __cplusplus\nextern "C" {\n#endif\n',
            *(definition for _, definition in self._structs.values()),
            *(f"{function.declaration};\n" for function in self._functions),
            f"/* What went wrong in this thread's latest call. */\nconst char* {self.name('last_error')}(void);\n",
            "#ifdef __cplusplus\n}\n#endif\n#endif\n",
        ]
        return "\n".join(parts)

    def source(self) -> str:
        parts = [
            self.header(),
            (_EXPORT / "launcher.h").read_text().replace("#pragma once", ""),
            f"alignas(8) static const unsigned char image_[] = {_literal(self._fat_binary)};",
            "static heddle::exported::Launcher launcher_(image_, sizeof image_ - 1);",
            f"const char* {self.name('last_error')}() {{ return heddle::exported::last_error; }}",
            *(function.definition() for function in self._functions),
        ]
        return "\n".join(parts)


class _Function:
    def __init__(
        self, interface: CInterface, found: FoundKernel, code: KernelCode, layout: tuple[fatbin.Parameter, ...]
    ) -> None:
        self._interface, self._code = interface, code
        self._places: Iterator[fatbin.Parameter] = iter(layout)
        self._end = layout[-1].offset + layout[-1].size
        self._parameters: dict[str, str] = {"launch": "heddle_launch"}
        self._arguments: list[str] = []
        self._arrays: list[str] = []
        self._fix_captures(found)
        for name, type in zip(found.kernel.signature.parameters, found.specialisation.arguments, strict=True):
            self._add(name, type)
        listed = ", ".join(f"{type} {name}" for name, type in self._parameters.items())
        self.declaration = f"heddle_status {interface.name(code.name)}({listed})"

    def _fix_captures(self, found: FoundKernel) -> None:
        """At the values that they have when the library is built."""
        binding = Binding()
        described = found.kernel.describe(binding)
        if binding.uses:
            raise HeddleError(f"`{found.name}` captures the array `{binding.uses[0].name}`; make it a parameter")
        if described != found.specialisation.function:
            raise HeddleError(f"what `{found.name}` captures has changed its type since it was compiled")
        for scalar, value in zip(leaves(described), binding.values, strict=True):
            self._pass(_literal(struct.pack(f"<{struct_code(scalar)}", value)))

    def _pass(self, address: str) -> None:
        place = next(self._places)
        self._arguments.append(f"{{{place.offset}, {address}, {place.size}}}")

    def _parameter(self, name: str, type: str) -> str:
        name = identifier(name)
        while name in self._parameters:
            name += "2"
        self._parameters[name] = type
        return name

    def _add(self, name: str, type: Type) -> None:
        parts: Mapping[str, Type] = {}
        match type:
            case Scalar() | Plain():
                scalar = type.scalar if isinstance(type, Plain) else type
                self._pass(f"&{self._parameter(name, self._interface.type_name(scalar))}")
            case SliceType(access="tensor_map"):
                raise HeddleError(f"`{self._code.name}` takes a tensor map, which a library cannot; build PTX")
            case SliceType():
                self._add_array(name, type)
            case StructType():
                parts = {
                    field or str(n): part for n, (field, part) in enumerate(zip(type.names, type.fields, strict=True))
                }
            case FunctionType():
                parts = {"_".join(path): part for path, part in type.captures} | {
                    f"{n} ": part for n, part in type.defaults
                }
        for field, part in parts.items():
            self._add(f"{name}_{field}", part)

    def _add_array(self, name: str, type: SliceType) -> None:
        assert isinstance(type.element, Scalar | StructType)
        element, layout = self._interface.type_name(type.element), memory_layout(type.element)
        pointer = self._parameter(name, f"{'const ' * (type.access == 'read')}{element}*")
        offset = next(self._places).offset
        extents = [self._parameter(f"{name}_{extent}", "size_t") for extent in _EXTENTS[type.rank]]
        for extent in extents:
            self._pass(f"&{extent}")  # Its low half, which the launcher checks to be all of it.
        rows, columns, *_ = *(extents or ["0"]), "1"
        shape = f"{rows}, {columns}, {layout.size}, {layout.align}"
        access = f"heddle::exported::Access::{_ACCESS[type.access]}"
        self._arrays.append(f"{{{_literal(name)}, {offset}, {pointer}, {shape}, {access}}}")

    def definition(self) -> str:
        needs = " | ".join(["0", *(f"heddle::exported::needs_{name}" for name in self._code.requirements)])
        faults = ", ".join(["nullptr"] if not self._code.faults else map(_fault_format, self._code.faults))
        arguments, arrays = ", ".join(self._arguments), ", ".join(self._arrays)
        kernel = f"{{{_literal(self._code.name)}, {needs}, {self._end}, faults_}}"
        return (
            f"{self.declaration} {{\n  static const char* const faults_[] = {{{faults}}};\n"
            f"  return launcher_.run({kernel}, launch, {{{arguments}}}, {{{arrays}}});\n}}"
        )
