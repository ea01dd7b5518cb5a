"""C++ names as their authors wrote them."""

from __future__ import annotations

import ctypes
import sys


def demangle(symbol: str) -> str:
    """The symbol itself if it is not a C++ name, or if the machine has no C++ library to ask."""
    if not symbol.startswith("_Z"):  # Or `f` would read as the type `float`.
        return symbol
    try:
        cxa_demangle = ctypes.CDLL("libc++abi.dylib" if sys.platform == "darwin" else "libstdc++.so.6").__cxa_demangle
    except OSError:
        return symbol
    cxa_demangle.restype = ctypes.c_void_p
    if not (address := cxa_demangle(symbol.encode(), None, None, ctypes.byref(ctypes.c_int()))):
        return symbol
    name = ctypes.string_at(address).decode()
    ctypes.CDLL(None).free(ctypes.c_void_p(address))
    return name.removeprefix("void ")  # A template's name carries its return type, and a kernel has but one.
