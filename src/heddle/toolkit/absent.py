"""The parts of NVIDIA's software that Heddle does not offer, so that a build that needs one is told in one line."""

from __future__ import annotations

import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from heddle.errors import HeddleError
from heddle.frontend.cuda.diagnostics import uncoloured
from heddle.frontend.cuda.tools import host_toolchain
from heddle.paths import INCLUDE
from heddle.processes import ToolError, run_tool
from heddle.toolkit import cccl
from heddle.toolkit.libraries import OFFERED, Library


class Part(NamedTuple):
    name: str
    headers: str
    """Separated by spaces. One that ends in `/` is a folder of them."""
    libraries: str = ""
    functions: str = ""
    """A pattern for the start of their names."""
    in_toolkit: bool = True
    """If so, build files take it for granted, and the toolkit folder has placeholders for it."""
    in_cccl: bool = False

    @property
    def phrase(self) -> str:
        if self.in_cccl:
            return f"{self.name}, and needs the open-source CCCL; {cccl.REMEDY}"
        return f"{self.name}, which Heddle does not offer yet"


_NPP = "nppc nppial nppicc nppidei nppif nppig nppim nppist nppisu nppitc npps"

# fmt: off
PARTS = (
    Part("cuBLAS's legacy API", "cublas.h"),
    Part("cuFFT", "cufft.h cufftXt.h cufftw.h", "cufft cufftw", "cufft"),
    Part("cuRAND's Mersenne Twister", "curand_mtgp32.h curand_mtgp32_host.h curand_mtgp32dc_p_11213.h"),
    Part("cuSOLVER", "cusolverDn.h cusolverSp.h cusolverRf.h cusolverMg.h cusolverSp_LOWLEVEL_PREVIEW.h",
         "cusolver", "cusolver"),
    Part("cuSPARSE", "cusparse.h cusparse_v2.h", "cusparse", "cusparse"),
    Part("NPP", "npp.h nppi.h npps.h nppcore.h nppdefs.h", _NPP, "npp[isG]"),
    Part("nvJPEG", "nvjpeg.h", "nvjpeg", "nvjpeg"),
    Part("nvJitLink", "nvJitLink.h", "nvJitLink", "nvJitLink"),
    Part("libNVVM", "nvvm.h", "nvvm", "nvvm[A-Z]"),
    Part("NVML", "nvml.h", "nvidia-ml", "nvml"),
    Part("graphics interop", "cuda_gl_interop.h cudaGL.h cuda_egl_interop.h cudaEGL.h cuda_vdpau_interop.h",
         functions=r"cu(da)?(Graphics|GL|\w*External(Memory|Semaphore))"),
    Part("sharing between processes (CUDA IPC)", "", functions="cu(da)?(Ipc|MemPool(Ex|Im)port)", in_toolkit=False),
    Part("cuDNN", "cudnn.h cudnn_frontend.h cudnn_version.h", "cudnn", "cudnn", in_toolkit=False),
    Part("NCCL's device API", "nccl_device.h", in_toolkit=False),
    Part("cuTENSOR", "cutensor.h", "cutensor", "cutensor", in_toolkit=False),
    Part("cuFile", "cufile.h", "cufile", "cuFile", in_toolkit=False),
    Part("CUPTI", "cupti.h", "cupti", "cupti", in_toolkit=False),
    Part("the occupancy calculator", "cuda_occupancy.h", in_toolkit=False),
    Part("Thrust", "thrust/", in_toolkit=False, in_cccl=True),
    Part("the whole CUB", "cub/", in_toolkit=False, in_cccl=True),
    Part("the whole libcu++", "cuda/", in_toolkit=False, in_cccl=True),
)
# fmt: on

_NOT_FOUND = re.compile(r"^(.*): fatal error: (?:'(.+)' file not found|(.+): No such file)", re.MULTILINE)
_UNDEFINED = re.compile(r"undefined (?:reference to [`']|(?:hidden )?symbol: )(\w+)")
_UNDECLARED = re.compile(
    r": error: (?:use of undeclared identifier |unknown type name )?['\u2018](\w+)['\u2019]"
    r"(?:$|;| was not declared| undeclared| does not name)",
    re.MULTILINE,
)
_NOT_IN_CUB = re.compile(r"^(.*): error: no \w+ named '(\w+)' in (?:namespace 'cub'|'cub::(\w+))", re.MULTILINE)
_LACKS = re.compile(r'^attributes (#\d+) = .*"dontcall-error"="(Heddle does not support [^"]*)"', re.MULTILINE)


def check_calls(host_ir: str, source: str) -> None:
    """Reports a call that heddle/lacks.h marks. Given IR, clang would misplace the error, or lose it."""
    for group, message in _LACKS.findall(host_ir) if "dontcall-error" in host_ir else ():
        if declaration := re.search(rf"^declare [^@\n]*@(\w+)\(.* {group}$", host_ir, re.MULTILINE):
            raise ToolError(f"{source}: error: call to '{declaration[1]}': {message}")


def check_library(name: str, is_found: bool) -> None:
    """One that only starts like NVIDIA's, and is found in the user's folders, is the user's."""
    for part in PARTS:
        libraries = tuple(part.libraries.split())
        if name.partition("_static")[0] in libraries or (name.startswith(libraries) and not is_found):
            raise HeddleError(f"-l{name} is part of {part.phrase}")


def explained(error: ToolError) -> ToolError:
    """If a compiler or linker failed for want of one of these parts, an error that says just that."""
    text = uncoloured(str(error))
    for place, by_clang, by_gcc in _NOT_FOUND.findall(text):
        header = by_clang or by_gcc
        for part in PARTS:
            if any(header == name or (name.endswith("/") and header.startswith(name)) for name in part.headers.split()):
                return ToolError(f"{place}: error: <{header}> is part of {part.phrase}")
    if lacking := _NOT_IN_CUB.search(text):
        name = "::".join(filter(None, ("cub", lacking[3], lacking[2])))
        return ToolError(f"{error}\nnote: if {name} is part of CUB, it needs the open-source CCCL; {cccl.REMEDY}")
    for name in _UNDECLARED.findall(text):  # It may be a slip of the user's, so the compiler's words stay.
        if (library := _library_of(name)) and not _is_declared(name, library):
            return ToolError(f"{str(error).rstrip()}\nnote: Heddle's {library.name} does not have {name}")
    for function in _UNDEFINED.findall(text):
        if library := _library_of(function):
            if _is_declared(function, library):
                flag = "-lcublasLt" if function.startswith("cublasLt") else f"-l{library.link_names[0]}"
                return ToolError(f"error: {function} is part of {library.name}; link with {flag}")
            return ToolError(f"error: Heddle's {library.name} does not have {function}")
        for part in PARTS:
            if part.functions and re.match(part.functions, function):
                return ToolError(f"error: {function} is part of {part.phrase}")
    return error


def _library_of(name: str) -> Library | None:
    """By the spelling of its functions, types and constants."""
    for library in OFFERED:
        if re.match(rf"{library.prefix}(_?[A-Z]|_[a-z])|{library.prefix.upper()}(LT)?_", name):
            return library
    return None


def _is_declared(name: str, library: Library) -> bool:
    """If so, the fault is a missing header or flag."""
    includes = "".join(f"#include <{header}>\n" for header in library.headers)
    with TemporaryDirectory(prefix="heddle-") as scratch:
        (source := Path(scratch, "names.cpp")).write_text(includes)
        text = source.with_suffix(".ii")
        run_tool([*host_toolchain().clang(), f"-I{INCLUDE}", "-E", "-dD", source, "-o", text])
        return bool(re.search(rf"\b{name}\b", text.read_text("latin-1")))
