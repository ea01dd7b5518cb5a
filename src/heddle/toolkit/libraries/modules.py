"""The libraries' kernels, as modules with names: which of them a program needs, and how each is built."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable
from functools import partial
from pathlib import Path

from heddle.compiler import cache, progress
from heddle.compiler.options import DeviceOptions
from heddle.compiler.python_kernels import build_key
from heddle.errors import HeddleError
from heddle.paths import LIBRARIES
from heddle.processes import processor_count
from heddle.toolkit.libraries import GEMMS_VARIABLE

_GEMM_TYPES = ("f32", "tf32", "f64", "f16", "f16-f32", "bf16", "bf16-f32", "i8-i32")
_GEMMS = {f"gemm-{types}-{order}": types for types in _GEMM_TYPES for order in ("nn", "nt", "tn", "tt")}
_OLDEST_CARD = 50
_FILE = "module.fatbin"

_ANY_TYPE = r"cublas(\w+Ex|LtMatmul)$"
_CALLERS = {
    "blas-f32": rf"cublas(Xt)?(S(?!et|[c](asum|nrm2))|Is)|{_ANY_TYPE}",
    "blas-f64": rf"cublas(Xt)?(D(?!estroy|z)|Id)|{_ANY_TYPE}",
    "blas-c32": rf"cublas(Xt)?(C(?!reate)|Sc(asum|nrm2)|Ic)|{_ANY_TYPE}",
    "blas-c64": rf"cublas(Xt)?(Z|Dz|Iz)|{_ANY_TYPE}",
    "blas-mixed": rf"cublasH|{_ANY_TYPE}",
    "blas-i32": _ANY_TYPE,
    "random": "curandCreateGenerator$",
    "collectives": "nccl(All)?Reduce",
}
"""The modules that are written in CUDA C++, each with a pattern for the functions that launch its kernels."""


def needed_modules(called: Collection[str]) -> list[str]:
    """The library GEMM takes seconds to build for each type and order, so only those that the user names are here."""
    names = [name for name, pattern in _CALLERS.items() if any(map(re.compile(pattern).match, called))]
    chosen = [types.strip() for types in os.environ.get(GEMMS_VARIABLE, "").split(",") if types.strip()]
    for unknown in set(chosen).difference(_GEMM_TYPES):
        raise HeddleError(f"{GEMMS_VARIABLE}: unknown value '{unknown}'; choose from {', '.join(_GEMM_TYPES)}")
    uses_blas = any(name.startswith("blas") for name in names)
    return [*names, *(name for name, types in _GEMMS.items() if types in chosen and uses_blas)]


def library_options(program: DeviceOptions) -> DeviceOptions:
    """A program's flags for arithmetic and for debugging do not reach into a library."""
    options = DeviceOptions(program.targets, cpu=program.cpu, architecture=_OLDEST_CARD)
    return options.checked() if program.check else options


def built_modules(names: Iterable[str], options: DeviceOptions) -> dict[str, Path]:
    names = [name for name in names if not (options.check and name in _GEMMS)]
    if missing := [name for name in names if not cache.find("library-modules", build_key(options, name))]:
        from heddle.compiler.side_process import filling_the_cache

        def build_share(share: int) -> str:
            return "".join(str(built_module(name, options)) for name in missing[share::shares])

        progress.announce(f"building the libraries' kernels: {', '.join(missing)}")
        shares = min(processor_count(), len(missing))
        with filling_the_cache(partial(build_share, share) for share in range(shares)):
            pass
    return {name: built_module(name, options) for name in names}


def built_module(name: str, options: DeviceOptions) -> Path:
    if name not in _CALLERS and name not in _GEMMS:
        raise HeddleError(f"the libraries have no module '{name}'")
    image = _gemm if name in _GEMMS else _from_source
    key = build_key(options, name)
    return cache.entry("library-modules", key, lambda draft: (draft / _FILE).write_bytes(image(name, options))) / _FILE


def _from_source(name: str, options: DeviceOptions) -> bytes:
    from heddle.compiler.cuda_text import CudaText, built_text, parsed_text

    folder, _, variant = name.partition("-")
    macros = (f"-DVARIANT={variant}", f"-DVARIANT_{variant}")
    text = CudaText(f"#include <{folder}/kernels.cu>", macros, (str(LIBRARIES),), "gnu++17")
    return built_text(parsed_text(text, options), options)


def _gemm(name: str, options: DeviceOptions) -> bytes:
    from heddle.language import scalars
    from heddle.library.matmul.api import portable_gemm
    from heddle.library.matmul.plan import Kind

    *types, order = name.split("-")[1:]
    element, result = (getattr(scalars, each.replace("tf", "f").upper()) for each in (types[0], types[-1]))
    return portable_gemm(Kind(element, result, order[0] == "n", order[1] == "t", types[0] == "tf32"), options)
