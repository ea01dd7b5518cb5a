"""The device link: picks the relocatable device code of a command line's objects and libraries, and compiles it.

Every object's code is taken. From a static library, so is each member's that the objects need, on the host or on
the device, as a linker would. The host link may yet bring objects that need other members, so those with kernels
or variables are taken too, unless they cannot be linked.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from heddle.compiler.device_code import DeviceCode
from heddle.compiler.device_link import Symbols, link_units, symbols_of
from heddle.compiler.linkers import join_objects
from heddle.compiler.options import DeviceOptions
from heddle.errors import HeddleError
from heddle.fatbin.relocatable import Unit
from heddle.frontend.cuda.tools import HostToolchain, clang
from heddle.processes import run_tool
from heddle.toolkit.gemms import recover_gemms
from heddle.toolkit.object_files import ObjectFile, read_objects

# C++ names outside the implementation's: no unit need define the rest.
_USERS_OWN = re.compile(r"_Z(?![nd][walm]|N?K?St|T)")


def linked_modules(files: Sequence[Path], options: DeviceOptions) -> list[tuple[DeviceCode, list[str]]]:
    return link_units(_Selection([item for path in files for item in read_objects(path)]).units(), options)


def write_object(modules: Sequence[tuple[DeviceCode, list[str]]], output: Path, toolchain: HostToolchain) -> None:
    parts = [output.with_name(f"linked-{index}.o") for index in range(len(modules))]
    for part, (code, symbols) in zip(parts, modules, strict=True):
        part.write_bytes(code.object(" ".join(symbols), recover_gemms))
    if parts:
        join_objects(parts, output, toolchain)
    else:
        run_tool([*clang(), "-c", "-x", "c", "/dev/null", "-o", output])


def each_once(units: Sequence[Unit]) -> list[Unit]:
    distinct: dict[str, Unit] = {}
    for unit in units:
        if distinct.setdefault(unit.module_symbol, unit).llvm_ir != unit.llvm_ir:
            raise HeddleError(
                f"{unit.source} is linked twice, compiled with the same flags but with different headers\n"
                "note: rebuild both objects, or give each a -D of its own"
            )
    return list(distinct.values())


class _Selection:
    def __init__(self, objects: Sequence[ObjectFile]) -> None:
        self._objects = objects
        # An earlier device link's object may be among these, and has dealt with its units.
        self._seen = {name for item in objects for name in item.defined}
        self._taken: list[ObjectFile] = []
        self._host_defined: set[str] = set()
        self._host_wanted = {"main"}
        self._defined: set[str] = set()
        self._unique: set[str] = set()
        self._wanted: set[str] = set()
        self._symbols = cache(self._device_symbols)

    def units(self) -> list[Unit]:
        loose = [item for item in self._objects if not item.in_archive]
        for item in loose:
            self._take(item)
        self._take_what_is_wanted()
        for item in self._objects:
            registers = any(unit.module_symbol in item.undefined for unit in self._units_of(item))
            if registers and item not in self._taken and (not loose or self._can_be_linked(item)):
                self._take(item)
                self._take_what_is_wanted()
        return each_once([unit for item in self._taken for unit in self._units_of(item)])

    def _units_of(self, item: ObjectFile) -> list[Unit]:
        return [unit for unit in item.units if unit.module_symbol not in self._seen]

    def _device_symbols(self, item: ObjectFile) -> Symbols:
        each = [symbols_of(unit) for unit in self._units_of(item)]
        return Symbols(*(frozenset().union(*(symbols[field] for symbols in each)) for field in range(3)))

    def _take(self, item: ObjectFile) -> None:
        self._taken.append(item)
        self._host_defined |= item.defined
        self._host_wanted = (self._host_wanted | item.undefined) - self._host_defined
        symbols = self._symbols(item)
        self._defined |= symbols.defined
        self._unique |= symbols.unique
        self._wanted = (self._wanted | symbols.undefined) - self._defined

    def _take_what_is_wanted(self) -> None:
        while item := next(filter(self._is_wanted, self._objects), None):
            self._take(item)

    def _is_wanted(self, item: ObjectFile) -> bool:
        return bool(item.defined & self._host_wanted or self._symbols(item).defined & self._wanted)

    def _can_be_linked(self, item: ObjectFile) -> bool:
        symbols = self._symbols(item)
        absent = symbols.undefined.difference(*(self._symbols(other).defined for other in self._objects))
        return not symbols.unique & self._unique and not any(map(_USERS_OWN.match, absent))
