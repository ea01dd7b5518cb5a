"""The kinds of machine that programs are built for. Nothing else asks which one this is, so that a build for a Mac
takes the same steps on any machine."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from heddle.errors import HeddleError

VARIABLE = "HEDDLE_HOST"
OLDEST_MACOS = "13.0"


class Platform(NamedTuple):
    architecture: str
    system: str

    def __str__(self) -> str:
        return f"{self.architecture}-{self.system}"

    @property
    def is_arm(self) -> bool:
        return self.architecture == "aarch64"

    @property
    def is_macos(self) -> bool:
        return self.system == "macos"

    @property
    def triple(self) -> str:
        """As clang and LLVM spell it."""
        if self.is_macos:
            return f"{'arm64' if self.is_arm else self.architecture}-apple-macosx{OLDEST_MACOS}"
        return f"{self}-gnu"

    @property
    def zig_target(self) -> str:
        return f"{self}.{OLDEST_MACOS}" if self.is_macos else self.triple

    @property
    def shared_suffix(self) -> str:
        return ".dylib" if self.is_macos else ".so"


PLATFORMS = tuple(Platform(cpu, system) for system in ("linux", "macos") for cpu in ("x86_64", "aarch64"))

_TRIPLE = re.compile(r"(x86_64|aarch64|arm64)-(?:\w+-)?(linux|macos|darwin)(?!-(?:musl|android))")


def platform_named(text: str) -> Platform | None:
    """Reads the start of a triple, or of a cross compiler's name."""
    if not (match := _TRIPLE.match(text.lower())):
        return None
    return Platform(match[1].replace("arm64", "aarch64"), match[2].replace("darwin", "macos"))


def this_machine() -> Platform:
    machine = os.uname()
    if found := platform_named(f"{machine.machine}-{machine.sysname}"):
        return found
    raise HeddleError(
        f"{machine.sysname} on {machine.machine} is not supported; Heddle needs Linux or macOS, on x86-64 or AArch64"
    )


def host_platform() -> Platform:
    """Where the program will run: what HEDDLE_HOST names, else this machine."""
    if not (name := os.environ.get(VARIABLE)):
        return this_machine()
    if found := platform_named(name):
        return found
    raise HeddleError(f"{VARIABLE}: unknown value '{name}'; choose from {', '.join(map(str, PLATFORMS))}")


def is_cross_build() -> bool:
    return host_platform() != this_machine()


def require_native_build(what: str) -> None:
    if is_cross_build():
        raise HeddleError(
            f"{what} on this machine, which is {this_machine()}, but the build is for {host_platform()}\n"
            f"note: {VARIABLE} and a cross compiler go with 'heddle cc'"
        )


def follow_compiler(compiler: str) -> None:
    """As under nvcc, `-ccbin aarch64-linux-gnu-g++` is enough to build for another machine."""
    if not os.environ.get(VARIABLE) and (named := platform_named(os.path.basename(compiler))):
        os.environ[VARIABLE] = str(named)
