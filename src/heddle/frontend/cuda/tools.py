"""The programs that a build runs: LLVM's from the `ziglang` package, and a host C++ toolchain."""

from __future__ import annotations

import os
import re
import shlex
import shutil
from dataclasses import dataclass, field
from functools import cache
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path

from heddle.errors import HeddleError
from heddle.platforms import VARIABLE, Platform, host_platform, is_cross_build, platform_named, this_machine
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


def clang(platform: Platform | None = None) -> list[str]:
    """clang for the host, with its own headers. It knows nothing yet of a C++ library."""
    triple = (platform or host_platform()).triple
    return [str(zig()), "clang", "-target", triple, "-resource-dir", str(zig().with_name("lib"))]


@dataclass(frozen=True)
class HostToolchain:
    """What compiles plain C and C++ and links programs, and so decides which C++ library they use."""

    system_compiler: str | None
    """None for `zig c++`, which brings its own C and C++ libraries."""
    platform: Platform = field(default_factory=host_platform)

    @property
    def standard_library(self) -> str:
        if not self.system_compiler:
            return "libc++"
        return "Apple's libc++" if self.platform.is_macos else "libstdc++"

    @property
    def libraries(self) -> tuple[str, ...]:
        """What a link needs after the runtime. -ccbin may name a C compiler, which adds no C++ library itself."""
        language = ("-lc++" if self.platform.is_macos else "-lstdc++",) if self.system_compiler else ()
        return language if self.platform.is_macos else (*language, "-lm", "-lpthread", "-ldl")

    def driver(self) -> list[str]:
        if self.system_compiler:
            return [self.system_compiler, *(("-target", self.platform.triple) if self.platform.is_macos else ())]
        # zig's defaults are those of a debug build for this very processor.
        return [str(zig()), "c++", "-target", self.platform.zig_target, "-fno-sanitize=undefined"]

    def clang(self) -> list[str]:
        """clang, seeing the same library headers as this toolchain."""
        if not self.system_compiler:
            return [*clang(self.platform), *_bundled_library_arguments(*self.driver())]
        if self.platform.is_macos:
            return [*clang(self.platform), "-isysroot", _apple_sdk(*self.driver())]
        return [*clang(self.platform), *_system_library_arguments(self.system_compiler)]


def host_toolchain(requested: str | None = None) -> HostToolchain:
    """The compiler that `-ccbin` names, else the system's, so that objects mix with the user's, else zig."""
    if requested is None:
        return HostToolchain(_installed_compiler(host_platform()))
    path = os.path.join(requested, "g++") if os.path.isdir(requested) else requested
    if not (found := shutil.which(path)):
        raise HeddleError(f"cannot find the host compiler '{path}' that -ccbin names")
    toolchain = HostToolchain(found)
    if is_cross_build() and _platform_of(toolchain) != toolchain.platform:
        raise HeddleError(f"-ccbin '{path}' is not a compiler for {toolchain.platform}, which {VARIABLE} names")
    return toolchain


def _platform_of(toolchain: HostToolchain) -> Platform | None:
    try:
        return platform_named(run_tool([*toolchain.driver(), "-dumpmachine"]))
    except ToolError:
        return None


def _installed_compiler(platform: Platform) -> str | None:
    if platform.is_macos:
        return shutil.which("c++") if this_machine().is_macos and _has_apple_tools() else None
    if platform == this_machine():
        return shutil.which("g++") or shutil.which("c++")
    return shutil.which(f"{platform.triple}-g++")


@cache
def _has_apple_tools() -> bool:
    """Every Mac has a `c++`, which without them only offers to install them."""
    try:
        return os.path.isdir(run_tool(["xcode-select", "--print-path"]).strip())
    except HeddleError:
        return False


@cache
def _preprocessor_arguments(*driver: str) -> list[tuple[str, str]]:
    """Each word that a compiler gives its preprocessor, with the next."""
    listing = run_tool([*driver, "-###", "-E", "-x", "c++", os.devnull])
    command = next((line for line in listing.splitlines() if re.search(r'cc1plus|"-cc1"', line)), "")
    return list(pairwise(shlex.split(command)))


def added_preprocessor_flags(compiler: str) -> tuple[tuple[str, str], ...]:
    """The `-I`, `-isystem` and `-D` that a wrapper such as mpicxx adds, each with its value."""
    added = (pair for pair in _preprocessor_arguments(compiler) if pair[0] in ("-I", "-isystem", "-D"))
    return tuple(pair for pair in added if pair[1][:1] != "_")  # Reserved names are the compiler's own.


def _apple_sdk(*driver: str) -> str:
    if sdk := dict(_preprocessor_arguments(*driver)).get("-isysroot"):
        return sdk
    raise HeddleError(
        f"the host compiler '{driver[0]}' is not a clang with a macOS SDK\nnote: use Apple's, /usr/bin/c++"
    )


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


def _bundled_library_arguments(*driver: str) -> tuple[str, ...]:
    """The include path and configuration macros that `zig c++` gives its own libraries."""
    arguments = ["-nostdinc"]
    for flag, value in _preprocessor_arguments(*driver):
        if flag == "-isystem":
            arguments += ["-idirafter", os.path.abspath(value)]
        elif flag == "-D" and value.startswith(("_LIBCPP", "_LIBCXX", "__GLIBC")):
            arguments.append(f"-D{value}")
    return tuple(arguments)
