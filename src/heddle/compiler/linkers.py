"""Makes one object, a static library or a module of several objects. lld does ELF, and zig's own linker Mach-O."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from heddle.frontend.cuda.tools import HostToolchain, zig
from heddle.objects import mach_o
from heddle.platforms import host_platform
from heddle.processes import run_tool


def join_objects(objects: Sequence[Path], output: Path, toolchain: HostToolchain) -> None:
    if not toolchain.platform.is_macos:
        run_tool([zig(), "ld.lld", "-r", *objects, "-o", output])
    elif toolchain.system_compiler:  # Mach-O linkers differ enough that each should read only its own work.
        run_tool([*toolchain.driver(), "-r", "-nostdlib", "-Wl,-keep_private_externs", *objects, "-o", output])
    else:
        join_with_zig(objects, output)


def join_with_zig(objects: Sequence[Path], output: Path) -> None:
    """It would make hidden symbols local, where other objects cannot reach them, so it is shown none."""
    with TemporaryDirectory(prefix="heddle-") as scratch:
        hidden: set[str] = set()
        exposed = [Path(scratch, f"{index}.o") for index in range(len(objects))]
        for original, copy in zip(objects, exposed, strict=True):
            hidden |= mach_o.hidden_symbols(data := original.read_bytes())
            copy.write_bytes(mach_o.with_hidden_symbols(data, ()))
        _run_zig_linker(["build-obj", *exposed], joined := Path(scratch, "joined.o"))
        output.write_bytes(mach_o.with_hidden_symbols(joined.read_bytes(), hidden))


def archive(objects: Sequence[Path], output: Path) -> None:
    """An archive among the objects gives its members."""
    layout = "darwin" if host_platform().is_macos else "gnu"
    run_tool([zig(), "ar", f"--format={layout}", "qcsDL", output, *objects])


def link_module(objects: Sequence[Path], output: Path) -> None:
    """A shared library that needs nothing but what the C library and the compiler's helpers put in any process."""
    if host_platform().is_macos:
        name = ("-install_name", output.name)
        _run_zig_linker(["build-lib", "-dynamic", "-fno-compiler-rt", "-fno-ubsan-rt", *name, *objects], output)
    else:
        run_tool([zig(), "ld.lld", "-shared", "--eh-frame-hdr", "-z", "noexecstack", *objects, "-o", output])


def _run_zig_linker(arguments: Sequence[str | Path], output: Path) -> None:
    # zig insists on a cache, which would keep litter from every run.
    caches = ("--cache-dir", output.parent / "zig", "--global-cache-dir", output.parent / "zig")
    run_tool([zig(), *arguments, "-target", host_platform().zig_target, *caches, f"-femit-bin={output}"])
