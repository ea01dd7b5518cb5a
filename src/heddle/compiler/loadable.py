"""Modules that a program loads at run time through the driver API: what `-fatbin`, `-cubin` and `-ptx` write.

Their CPU kernels travel as a small shared object inside the fat binary. The runtime's symbols are hidden from the
dynamic linker, so that object calls them through a table that the runtime fills (`HeddleLoadable` in abi.h).
docs/fat-binary.md gives both formats.
"""

from __future__ import annotations

import base64
import tempfile
import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from heddle import fatbin
from heddle.backend.cpu import codegen
from heddle.backend.cpu.target import CpuTarget, resolve
from heddle.compiler.linkers import link_module
from heddle.compiler.options import DeviceOptions
from heddle.compiler.pipeline import Recoverer, compile_apart, recover_nothing
from heddle.errors import HeddleError
from heddle.launches import LaunchShapes
from heddle.objects import read_object

_MODULE = "__heddle_loadable_module"
_ROOT = "__heddle_loadable_v1"
_COMMENT_VERSION = 1


def loadable_module(
    llvm_ir: str,
    options: DeviceOptions,
    launch_shapes: Callable[[], LaunchShapes] = dict,
    recoverer: Recoverer = recover_nothing,
) -> bytes:
    """A fat binary that holds all that each of `options.targets` needs."""
    portable, code = compile_apart(llvm_ir, options, _MODULE, launch_shapes, recoverer)
    if code is None:
        return portable
    target = resolve(options.cpu)
    image = fatbin.CpuImage(target.level, _shared_object(code, target))
    return fatbin.encode(replace(fatbin.decode(portable), cpu=image))


def as_ptx_text(fat_binary: bytes) -> str:
    """The PTX for the highest architecture, followed by a comment that holds the rest of the fat binary."""
    binary = fatbin.decode(fat_binary)
    if not binary.ptx:
        raise HeddleError("-ptx needs cuda in HEDDLE_TARGETS")
    shown = max(binary.ptx, key=lambda image: image.architecture)
    rest = replace(binary, ptx=tuple(image for image in binary.ptx if image is not shown))
    text = shown.text + "\n"
    # Tells the runtime whether the CPU's code still means what the text says.
    checksum = zlib.crc32(text.replace("\r", "").encode("utf-8", "surrogateescape"))
    lines = base64.encodebytes(fatbin.encode(rest)).decode().splitlines()
    heading = f"heddle-fat-binary {_COMMENT_VERSION} sm_{shown.architecture} {checksum:08x}"
    return text + "".join(f"// {line}\n" for line in (heading, *lines))


def _shared_object(code: bytes, target: CpuTarget) -> bytes:
    contents = read_object(code)
    assert contents is not None
    imports = sorted(name for name in contents.undefined if name.startswith("__heddle_"))
    with tempfile.TemporaryDirectory(prefix="heddle-") as scratch:
        kernels, table, output = (Path(scratch, name) for name in ("kernels.o", "imports.o", "module.so"))
        kernels.write_bytes(code)
        table.write_bytes(codegen.load(_import_table(imports), target, debug=False).object())
        link_module([kernels, table], output)
        return output.read_bytes()


def _import_table(names: Sequence[str]) -> str:
    """LLVM IR for the `HeddleLoadable`, and for a function of each name that jumps through its row."""
    table = f"[{len(names)} x {{ptr, ptr}}]"
    rows = ", ".join(f"{{ptr, ptr}} {{ptr @name.{row}, ptr null}}" for row in range(len(names)))
    lines = [
        f"@{_MODULE} = external hidden constant i8",
        f"@imports = internal global {table} [{rows}]",
        f"@{_ROOT} = constant {{ptr, ptr, i64}} {{ptr @{_MODULE}, ptr @imports, i64 {len(names)}}}",
    ]
    for row, name in enumerate(names):
        lines += [
            f'@name.{row} = private constant [{len(name) + 1} x i8] c"{name}\\00"',
            f'define hidden void @{name}(...) "thunk" {{',
            f"  %target = load ptr, ptr getelementptr ({table}, ptr @imports, i64 0, i64 {row}, i32 1)",
            "  musttail call void (...) %target(...)",
            "  ret void",
            "}",
        ]
    return "\n".join(lines)
