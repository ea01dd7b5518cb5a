"""Shares out the host compiler's flags. They are written for g++, but clang compiles a CUDA source."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

_MESSAGES = ("-W", "-w", "-pedantic", "-v")
_NOT_MESSAGES = ("-Wa,", "-Wl,", "-Wp,")

# The device pass reads host code too, so it needs the flags that change a type or a predefined macro.
_MEANING = (
    *("-fsigned-char", "-funsigned-char", "-fshort-enums", "-fshort-wchar", "-fpack-struct"),
    *("-fno-exceptions", "-fno-rtti", "-pthread", "-ftemplate-depth", "-fconstexpr-depth"),
    *("-march=", "-msse", "-mssse", "-mavx", "-mfma", "-mf16c", "-mbmi", "-mpopcnt"),
)

# GCC's, which clang refuses, and which only steer an optimiser or its reports. With -flto, the system's linker
# would have to read clang's bitcode.
_GCC_TUNING = re.compile(
    r"-f(no-)?(lto|fat-lto|opt-info|tree-|ipa-|graphite|loop-|sched|vect-cost|simd-cost|gnu-unique|max-errors"
    r"|diagnostics-|var-tracking|aggressive-loop|predictive-common|split-loops|unswitch|prefetch-loop|concepts"
    r"|devirtualize|gcse|lifetime-dse|check-new|openmp)|-Wl,"
)

# Code that is clean under nvcc and g++ may raise these, so -Werror leaves them as warnings.
_CLANG_WARNINGS = """
absolute-value bitwise-instead-of-logical braced-scalar-init constant-conversion constant-logical-operand
defaulted-function-deleted gnu inconsistent-missing-override instantiation-after-specialization mismatched-tags
missing-braces nan-infinity-disabled nontrivial-memcall overloaded-virtual self-assign sometimes-uninitialized
tautological-compare undefined-var-template undefined-inline unknown-pragmas unneeded-internal-declaration
unused-but-set-variable unused-const-variable unused-function unused-lambda-capture unused-private-field
""".split()

_OPENMP_VERSION = "202011"  # clang's host pass defines the same.


class CudaFlags(NamedTuple):
    host_code: list[str]
    host_messages: list[str]
    device_code: list[str]
    device_messages: list[str]
    openmp: bool


def for_cuda_source(flags: Sequence[str], nvcc_warnings: Sequence[str]) -> CudaFlags:
    switches = [flag for flag in flags if re.fullmatch(r"-f(no-)?openmp(=.*)?", flag)]
    openmp = bool(switches) and switches[-1] != "-fno-openmp"
    messages = [flag for flag in flags if flag.startswith(_MESSAGES) and not flag.startswith(_NOT_MESSAGES)]
    code = [flag for flag in flags if flag == "-fopenmp-simd" or not (flag in messages or _GCC_TUNING.match(flag))]
    strict = "-Werror" in (*messages, *nvcc_warnings)
    for_both = [*nvcc_warnings, *(f"-Wno-error={name}" for name in _CLANG_WARNINGS if strict)]
    return CudaFlags(
        host_code=[*code, *(["-fopenmp=libomp"] if openmp else [])],
        host_messages=[*messages, *for_both],
        device_code=[
            *(flag for flag in code if flag.startswith(_MEANING)),
            *([f"-D_OPENMP={_OPENMP_VERSION}"] if openmp else []),
        ],
        device_messages=[*(flag for flag in messages if flag.startswith(("-Wno-", "-w"))), *for_both],
        openmp=openmp,
    )


def for_host_compiler(flags: Sequence[str]) -> list[str]:
    """A build system that has seen clang behind nvcc asks for OpenMP in clang's words."""
    return ["-fopenmp" if flag.startswith("-fopenmp=") else flag for flag in flags]
