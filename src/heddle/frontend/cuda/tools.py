"""The programs that a build runs: LLVM's from the `ziglang` package, and a host C++ toolchain."""

from __future__ import annotations

import os
import re
import shlex
import shutil
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path

from heddle.errors import HeddleError
from heddle.processes import ToolError, run_tool


@cache
def zig() -> Path:
    """The one executable that is clang, lld and ar."""
    package = find_spec("ziglang")
    if package is None or package.origin is None:
        raise HeddleError(
            "compiling CUDA C++ needs clang, which comes in the 'ziglang' package\n"
            "note: install Heddle again with its dependencies: pip install --force-reinstall heddle-cuda"
        )
    return Path(package.origin).with_name("zig")


def host_triple() -> str:
    system = os.uname()
    if system.sysname != "Linux":
        raise HeddleError(f"building on {system.sysname} is not supported yet; Heddle needs Linux or WSL")
    return f"{system.machine}-linux-gnu"


def clang() -> list[str]:
    """clang for this machine, with its own headers. It knows nothing yet of a C++ library."""
    return [str(zig()), "clang", "-target", host_triple(), "-resource-dir", str(zig().with_name("lib"))]


@dataclass(frozen=True)
class HostToolchain:
    """What compiles plain C and C++ and links programs, and so decides which C++ library they use."""

    system_compiler: str | None
    """None for `zig c++`, which brings its own C and C++ libraries."""

    @property
    def standard_library(self) -> str:
        return "libstdc++" if self.system_compiler else "libc++"

    def driver(self) -> list[str]:
        if self.system_compiler:
            return [self.system_compiler]
        # zig's defaults are those of a debug build for this very processor.
        return [str(zig()), "c++", "-target", host_triple(), "-fno-sanitize=undefined"]

    def clang(self) -> list[str]:
        """clang, seeing the same library headers as this toolchain."""
        if self.system_compiler:
            return [*clang(), *_system_library_arguments(self.system_compiler)]
        return [*clang(), *_bundled_library_arguments(*self.driver())]


def host_toolchain(requested: str | None = None) -> HostToolchain:
    """The compiler that `-ccbin` names, else the system's, so that objects mix with the user's, else zig."""
    if requested is None:
        return HostToolchain(shutil.which("g++") or shutil.which("c++"))
    path = os.path.join(requested, "g++") if os.path.isdir(requested) else requested
    if found := shutil.which(path):
        return HostToolchain(found)
    raise HeddleError(f"cannot find the host compiler '{path}' that -ccbin names")


@cache
def added_preprocessor_flags(compiler: str) -> tuple[tuple[str, str], ...]:
    """The `-I`, `-isystem` and `-D` that a wrapper such as mpicxx adds, each with its value."""
    listing = run_tool([compiler, "-###", "-E", "-x", "c++", os.devnull])
    words = shlex.split(next((line for line in listing.splitlines() if re.search(r'cc1plus|"-cc1"', line)), ""))
    # Reserved names are the compiler's own.
    return tuple(pair for pair in pairwise(words) if pair[0] in ("-I", "-isystem", "-D") and pair[1][:1] != "_")


@cache
def _system_library_arguments(compiler: str) -> tuple[str, ...]:
    """Left alone, clang takes the newest GCC that it finds, which may be another one or have no C++."""
    startup = Path(run_tool([compiler, "-print-file-name=crtbegin.o"]).strip())
    if not startup.is_absolute():
        return ()
    try:
        sysroot = run_tool([compiler, "-print-sysroot"]).strip()
    except ToolError:  # Only GCC has this flag.
        sysroot = ""
    # omp.h and quadmath.h are among GCC's own headers.
    own_headers = ("-idirafter", str(startup.with_name("include")))
    likeness = _like_gcc(startup.parent.name.partition(".")[0])
    return (
        f"--gcc-install-dir={startup.parent}",
        *own_headers,
        *likeness,
        *([f"--sysroot={sysroot}"] if sysroot else []),
    )


def _like_gcc(major: str) -> list[str]:
    """clang 18 and GCC 14 both changed how the names of some templates are mangled."""
    if not major.isdigit():
        return []
    return [f"-D__HEDDLE_GCC_MAJOR__={major}", *(["-fclang-abi-compat=17"] if int(major) < 14 else [])]


@cache
def _bundled_library_arguments(*driver: str) -> tuple[str, ...]:
    """The include path and configuration macros that `zig c++` gives its own libraries."""
    listing = run_tool([*driver, "-###", "-E", "-x", "c++", os.devnull])
    words = shlex.split(next(line for line in listing.splitlines() if '"-cc1"' in line))
    arguments = ["-nostdinc"]
    for flag, value in pairwise(words):
        if flag == "-isystem":
            arguments += ["-idirafter", os.path.abspath(value)]
        elif flag == "-D" and value.startswith(("_LIBCPP", "_LIBCXX", "__GLIBC")):
            arguments.append(f"-D{value}")
    return tuple(arguments)
