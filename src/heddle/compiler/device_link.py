"""Joins units of relocatable device code into one module, which is then optimised as a whole."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from heddle.compiler.device_code import DeviceCode
from heddle.compiler.options import DeviceOptions
from heddle.errors import HeddleError
from heddle.fatbin.relocatable import Unit
from heddle.launches import BlockShape
from heddle.llvm.syntax import NAME, symbol_name
from heddle.names import demangle

# How units that disagree are reconciled: never by making a result less exact than one of them asked for.
_SETTINGS = {
    "specific": any,
    "debug": any,
    "line_info": any,
    "check": any,
    "contract": all,
    "precise_division": any,
    "precise_sqrt": any,
    "flush_denormals": all,
    "fast_math_functions": all,
}

_FUNCTION = re.compile(rf"^(define|declare) (\w+)[^@\n]*(@{NAME})", re.MULTILINE)
_VARIABLE = re.compile(rf"^(@{NAME}) = (\w+)(.*)", re.MULTILINE)
_EXPORTED_FUNCTION = re.compile(
    r"^define (?!internal|private|linkonce|available|[^@]*ptx_kernel)"
    r"(?:weak\w* )?(?:dso_local )?(?:hidden |protected )?",
    re.MULTILINE,
)
_LOCAL = ("internal", "private", "appending")
_MERGEABLE = ("weak", "weak_odr", "linkonce", "linkonce_odr", "common")


class Symbols(NamedTuple):
    """What a unit shares with others."""

    defined: frozenset[str]
    unique: frozenset[str]
    """Those that no other unit may define."""
    undefined: frozenset[str]


def settings_of(options: DeviceOptions) -> dict[str, bool]:
    return {name: getattr(options, name) for name in _SETTINGS}


def symbols_of(unit: Unit) -> Symbols:
    text = unit.llvm_ir[max(unit.llvm_ir)]
    linkages = {name: "external" if kind == "declare" else word for kind, word, name in _FUNCTION.findall(text)}
    for name, word, rest in _VARIABLE.findall(text):
        if word != "external" or "addrspace(3)" not in rest:  # Dynamic shared memory has no definition.
            linkages[name] = word
    shared = {symbol_name(name): word for name, word in linkages.items() if word not in _LOCAL}
    undefined = frozenset(name for name, word in shared.items() if word.startswith(("extern", "available")))
    defined = frozenset(shared.keys() - undefined)
    return Symbols(defined, frozenset(name for name in defined if shared[name] not in _MERGEABLE), undefined)


def link_units(units: Sequence[Unit], options: DeviceOptions) -> list[tuple[DeviceCode, list[str]]]:
    """Each module, with the symbols by which host code registers it.

    There is one, unless the units disagree about flushing denormals, which holds for a whole module.
    """
    symbols = [symbols_of(unit) for unit in units]
    _check_symbols(list(zip(units, symbols, strict=True)))
    groups: dict[bool, list[Unit]] = defaultdict(list)
    for unit in units:
        groups[_flushes(unit)].append(unit)
    return [(_join(group, options), [unit.module_symbol for unit in group]) for group in groups.values()]


def _flushes(unit: Unit) -> bool:
    return unit.settings["flush_denormals"]


def _check_symbols(units: Sequence[tuple[Unit, Symbols]]) -> None:
    owners: dict[str, Unit] = {}
    for unit, symbols in units:
        for name in sorted(symbols.unique):
            if (first := owners.setdefault(name, unit)) is not unit:
                raise HeddleError(
                    f"the device symbol `{demangle(name)}` is defined in both {first.source} and {unit.source}\n"
                    "note: define it in one file, or make it static or inline"
                )
    for unit, symbols in units:
        for name in sorted(symbols.undefined & owners.keys()):
            if _flushes(owners[name]) != _flushes(unit):
                raise HeddleError(
                    f"{unit.source} uses `{demangle(name)}` of {owners[name].source}, but only one of them "
                    "flushes denormals\nnote: give both files the same -ftz or --use_fast_math"
                )


def _join(units: Sequence[Unit], options: DeviceOptions) -> DeviceCode:
    newest = max(max(unit.llvm_ir) for unit in units)
    oldest = max(min(unit.llvm_ir) for unit in units)
    llvm_ir = {newest: link_llvm([unit.llvm_ir[max(unit.llvm_ir)] for unit in units], newest)}
    if oldest < newest and "cuda" in options.targets:
        llvm_ir[oldest] = link_llvm([unit.llvm_ir[min(unit.llvm_ir)] for unit in units], oldest)
    shapes: dict[str, set[BlockShape]] = defaultdict(set)
    for unit in units:
        for kernel, found in unit.launch_shapes.items():
            shapes[kernel].update(found)
    settings = {
        name: reconcile(unit.settings.get(name, False) for unit in units) for name, reconcile in _SETTINGS.items()
    }
    joined = replace(options, architecture=newest, **settings)  # type: ignore[arg-type]
    return DeviceCode(llvm_ir, joined.checked() if joined.check else joined, lambda: shapes)


def link_llvm(texts: Iterable[str], architecture: int) -> str:
    from heddle.llvm.machine import LlvmModule
    from heddle.llvm.nvptx import nvptx_machine

    first, *rest = (re.sub(r'"target-cpu"="sm_\d+a?"', f'"target-cpu"="sm_{architecture}"', text) for text in texts)
    if rest:
        module = LlvmModule(first, nvptx_machine(architecture))
        for text in rest:
            module.link(text)
        first = str(module)
    # Nothing outside can call a device function now, so one that is unused goes, with whatever it lacks.
    return _EXPORTED_FUNCTION.sub("define internal ", first)
