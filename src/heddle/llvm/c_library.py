"""Sends the calls that clang itself makes of the C library to the device library.

They come from `__builtin_` functions, in programs and in the C++ library, and from complex arithmetic.
"""

from __future__ import annotations

import re

_SAME_NAME = (
    "acosh asinh atanh cbrt erf erfc expm1 fdim hypot ilogb lgamma log1p logb nextafter remainder tgamma scalbln"
)
_MATH = {name: name for name in _SAME_NAME.split()} | {"scalbn": "ldexp", "remquo": "c_remquo"}
_AS_INTRINSICS = {name: f"c_{name}" for name in ("sincos", "modf", "frexp", "powi")}
_AS_INTRINSICS |= {f"{length}{name}": f"c_ll{name}" for length in ("l", "ll") for name in ("rint", "round")}
_OTHERS = "__mulsc3 __muldc3 __divsc3 __divdc3 memchr memcmp strcmp strlen"

# On the device, long double is double.
_RENAMED = {name + suffix: own + "f" * (suffix == "f") for name, own in _MATH.items() for suffix in ("", "f", "l")}
_RENAMED |= {name: "c_" + name.lstrip("_") for name in _OTHERS.split()}

_DECLARATION = re.compile(r"^declare [^@\n]*@([\w.]+)\(.*\n", re.MULTILINE)
_INTRINSIC = re.compile(rf"llvm\.({'|'.join(_AS_INTRINSICS)})(?:\.i64)?\.f(32|64)(?:\.i32)?")


def call_device_library(llvm_ir: str) -> str:
    declared = _DECLARATION.findall(llvm_ir)
    renamed = {name: f"__heddle_{own}" for name in declared if (own := _own_name(name))}
    if not renamed:
        return llvm_ir
    known = set(declared)

    def keep_first(declaration: re.Match[str]) -> str:
        if (own := renamed.get(declaration[1])) is None:
            return declaration[0]
        is_repeat = own in known
        known.add(own)
        return "" if is_repeat else declaration[0]

    uses = re.compile(rf'"[^"\n]*"|@({"|".join(map(re.escape, renamed))})(?![\w.$])')
    return uses.sub(lambda use: f"@{renamed[use[1]]}" if use[1] else use[0], _DECLARATION.sub(keep_first, llvm_ir))


def _own_name(name: str) -> str | None:
    if intrinsic := _INTRINSIC.fullmatch(name):
        return _AS_INTRINSICS[intrinsic[1]] + "f" * (intrinsic[2] == "32")
    return _RENAMED.get(name)
