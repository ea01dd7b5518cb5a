"""Shares out the host compiler's flags. They are written for g++, but clang compiles a CUDA source."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from heddle.frontend.cuda.diagnostics import uncoloured
from heddle.processes import ToolError

_MESSAGES = ("-W", "-w", "-pedantic", "-v")
_NOT_MESSAGES = ("-Wa,", "-Wl,", "-Wp,")

# The device pass reads host code too, so it needs the flags that change a type or a predefined macro.
_MEANING = (
    *("-fsigned-char", "-funsigned-char", "-fshort-enums", "-fshort-wchar", "-fpack-struct"),
    *("-fno-exceptions", "-fno-rtti", "-pthread", "-ftemplate-depth", "-fconstexpr-depth", "-dM", "-dD"),
    *("-march=", "-msse", "-mssse", "-mavx", "-mfma", "-mf16c", "-mbmi", "-mpopcnt"),
)

# GCC's, which clang refuses, and which only steer an optimiser, its reports or its limits. With -flto, the system's
# linker would have to read clang's bitcode.
_GCC_TUNING = re.compile(
    r"-f(no-)?(lto|fat-lto|opt-info|tree-|ipa-|graphite|loop-|sched|vect-cost|simd-cost|gnu-unique|max-errors"
    r"|diagnostics-|var-tracking|aggressive-loop|predictive-common|split-loops|unswitch|prefetch-loop|concepts"
    r"|devirtualize|gcse|lifetime-dse|check-new|openmp|analyzer|coroutines$|constexpr-(ops|loop|cache)"
    r"|profile-(use|corr)|ext-numeric-literals|abi-version=0"
    r"|partial-inlining|stack-reuse|canonical-system-headers|inline-|move-loop|split-paths|peephole|early-inlining)"
    r"|-m(no-)?(avx256-split|prefer-avx128|stringop|vzeroupper|align-data)|-Wl,"
)

# clang's counters would need clang's run-time library, and gcov could not read them.
_COVERAGE = ("--coverage", "-coverage", "-fprofile-arcs", "-ftest-coverage", "-fprofile-generate", "-fprofile-abs-path")

# Code that builds with -Werror under nvcc raises many of clang's warnings: g++ lacks them, or nvcc's rewriting of host
# code hides them, as it does unused variables. So -Werror applies only to these, each given with g++'s name for it.
_SAME_NAME = """
comment deprecated-declarations double-promotion format old-style-cast return-type shadow sign-compare switch
uninitialized unused-label unused-parameter unused-result
""".split()
_SHARED_WARNINGS = {name: name for name in _SAME_NAME} | {
    "#warnings": "cpp",
    "delete-non-abstract-non-virtual-dtor": "delete-non-virtual-dtor",
    "format-extra-args": "format",
    "format-insufficient-args": "format",
    "return-stack-address": "return-local-addr",
}

# clang's -Wall includes these. g++'s does not, or never sees the pragmas that nvcc takes.
_NOT_IN_WALL = ("mismatched-tags", "missing-braces", "return-mismatch", "unknown-pragmas", "vla-cxx-extension")

# clang's driver raises these before it reads warnings.cfg.
_ABOUT_FLAGS = ("-Wno-deprecated-ofast", "-Wno-ignored-optimization-argument")

_OPENMP_VERSION = "202011"  # clang's host pass defines the same.


class Messages(NamedTuple):
    flags: list[str]
    """They make no warning an error, since clang cannot tell which ones nvcc would have raised."""
    fatal: frozenset[str]


class CudaFlags(NamedTuple):
    host_code: list[str]
    host_messages: Messages
    device_code: list[str]
    device_messages: Messages
    openmp: bool
    asks_for_coverage: bool


def for_cuda_source(flags: Sequence[str], nvcc_warnings: Sequence[str]) -> CudaFlags:
    switches = [flag for flag in flags if re.fullmatch(r"-f(no-)?openmp(=.*)?", flag)]
    openmp = bool(switches) and switches[-1] != "-fno-openmp"
    messages = [flag for flag in flags if flag.startswith(_MESSAGES) and not flag.startswith(_NOT_MESSAGES)]
    code = [flag for flag in flags if flag == "-fopenmp-simd" or not (flag in messages or _GCC_TUNING.match(flag))]
    uncounted = [flag for flag in code if flag.startswith(_COVERAGE)]
    code = [flag for flag in code if flag not in uncounted]
    silencers = [flag for flag in messages if flag.startswith(("-Wno-", "-w"))]
    return CudaFlags(
        host_code=[*code, *(["-fopenmp=libomp"] if openmp else [])],
        host_messages=_messages([*nvcc_warnings, *messages]),
        device_code=[
            *(flag for flag in code if flag.startswith(_MEANING)),
            *([f"-D_OPENMP={_OPENMP_VERSION}"] if openmp else []),
        ],
        device_messages=_messages([*nvcc_warnings, *silencers]),
        openmp=openmp,
        asks_for_coverage=bool(uncounted),
    )


def _messages(flags: Sequence[str]) -> Messages:
    for_clang = list(_ABOUT_FLAGS)
    strict, exceptions = False, {}
    for flag in flags:
        if match := re.fullmatch(r"-W(no-)?error(?:=(.*))?", flag):
            lenient, name = match.groups()
            if name is None:
                strict = not lenient
            else:
                exceptions[name] = not lenient
                for_clang += [] if lenient else [f"-W{name}"]
        elif flag == "-Wall":
            for_clang += [flag, *(f"-Wno-{name}" for name in _NOT_IN_WALL)]
        else:
            for_clang.append("-pedantic" if flag == "-pedantic-errors" else flag)
    return Messages(
        for_clang, frozenset(ours for ours, name in _SHARED_WARNINGS.items() if exceptions.get(name, strict))
    )


def explained(error: ToolError) -> ToolError:
    """clang's driver calls itself zig, which no user has asked for."""
    if flags := re.findall(r"^zig: error: unknown argument:? '([^']+)'", uncoloured(str(error)), re.MULTILINE):
        return ToolError(
            f"error: the host flag '{flags[0]}' is not supported for a CUDA source, which clang compiles\n"
            "note: give it only to C and C++ sources"
        )
    return error


def for_host_compiler(flags: Sequence[str]) -> list[str]:
    """A build system that has seen clang behind nvcc asks for OpenMP in clang's words."""
    return ["-fopenmp" if flag.startswith("-fopenmp=") else flag for flag in flags]
