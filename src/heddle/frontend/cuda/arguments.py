"""The clang command lines for the two passes over a CUDA source, in nvcc's dialect."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

from heddle.frontend.cuda.tools import HostToolchain
from heddle.paths import INCLUDE
from heddle.platforms import Platform

CUDA_MAJOR, CUDA_MINOR, CUDA_BUILD = 12, 8, 0
"""The release of CUDA whose interfaces Heddle follows."""

PRELUDE = Path(__file__).with_name("prelude.cuh")
_WARNINGS = Path(__file__).with_name("warnings.cfg")
_UNSIGNED_CHAR = Platform("aarch64", "linux")

TOOLCHAIN_MACROS = (
    "-D__HEDDLE__",
    "-D__NVCC__",
    "-D__NVCC_DIAG_PRAGMA_SUPPORT__",
    f"-D__CUDACC_VER_MAJOR__={CUDA_MAJOR}",
    f"-D__CUDACC_VER_MINOR__={CUDA_MINOR}",
    f"-D__CUDACC_VER_BUILD__={CUDA_BUILD}",
    f"-D__CUDA_API_VER_MAJOR__={CUDA_MAJOR}",
    f"-D__CUDA_API_VER_MINOR__={CUDA_MINOR}",
)
"""Defined in plain C and C++ sources too."""


@dataclass(frozen=True)
class Preprocessing:
    """What the user adds to the preprocessor's state, in every pass."""

    macros: tuple[str, ...] = ()
    """`-DNAME=VALUE` and `-UNAME`, in order."""
    include_folders: tuple[str, ...] = ()
    system_include_folders: tuple[str, ...] = ()
    late_include_folders: tuple[str, ...] = ()
    pre_includes: tuple[str, ...] = ()
    quote_include_folders: tuple[str, ...] = ()

    def arguments(self) -> list[str]:
        paths = (
            ("-iquote", self.quote_include_folders),
            ("-I", self.include_folders),
            ("-isystem", self.system_include_folders),
            ("-idirafter", self.late_include_folders),
            ("-include", self.pre_includes),
        )
        return [*self.macros, *(word for flag, values in paths for path in values for word in (flag, path))]


def include_first(path: Path) -> list[str]:
    """clang puts the path between quotes as it is, so the part with quotes of its own becomes a folder to search."""
    quoted = next((folder for folder in path.parents if '"' in folder.name), None)
    return ["-iquote", str(quoted), "-include", str(path.relative_to(quoted))] if quoted else ["-include", str(path)]


def architecture_list(*architectures: int) -> str:
    return f"-D__CUDA_ARCH_LIST__={','.join(f'{number}0' for number in sorted(set(architectures)))}"


def cuda_language(architecture: int, specific: bool = False) -> list[str]:
    """CUDA with Heddle's headers. The path that cannot exist keeps clang from looking for a toolkit."""
    return [
        *("-x", "cuda", "-nocudainc", "-nocudalib", f"--cuda-path={os.devnull}", "-fuse-cuid=none"),
        *(f"--cuda-gpu-arch=sm_{architecture}{'a' * specific}", "--cuda-feature=+ptx87"),
        *("-Xclang", f"-target-sdk-version={CUDA_MAJOR}.{CUDA_MINOR}"),
        # A shuffle's operand may be undefined in the lanes that nobody reads.
        *("-Xclang", "-no-enable-noundef-analysis"),
        # A call from the wrong side is an error only in a function that is really compiled for that side.
        "-fgpu-defer-diag",
        # Kernels read one type through another as a matter of course, and nvcc lets them.
        "-fno-strict-aliasing",
        *(f"--config={_WARNINGS}", "-Qunused-arguments"),
        *("-D__CUDACC__", *TOOLCHAIN_MACROS, "-isystem", str(INCLUDE)),
    ]


@dataclass(frozen=True)
class Dialect:
    """The settings that decide what a source means, short of its macros and include path."""

    toolchain: HostToolchain
    architecture: int
    standard: str
    contract: bool
    feature_macros: tuple[str, ...] = ()
    specific: bool = False
    describes_variables: bool = False

    def device_pass(self) -> list[str]:
        """Gives LLVM IR that is ready for optimising, but not optimised: that is the pipeline's job."""
        contraction = "fast-honor-pragmas" if self.contract else "off"
        return [
            *self._both_passes(),
            "--cuda-device-only",
            "-O2",
            "-gline-tables-only",
            *(("-Xclang", "-debug-info-kind=constructor") if self.describes_variables else ()),
            f"-ffp-contract={contraction}",
            # clang would go by the card, where `char` is signed.
            *(("-funsigned-char",) if self.toolchain.platform == _UNSIGNED_CHAR else ()),
            *(() if self.contract else ("-D__HEDDLE_NO_FMAD__",)),
        ]

    def host_pass(self) -> list[str]:
        # clang registers kernels only when it is given a binary to embed. See registration.py.
        placeholder = ("-Xclang", "-fcuda-include-gpubinary", "-Xclang", os.devnull)
        return [*self._both_passes(), "--cuda-host-only", "-ffp-contract=off", *placeholder]

    def _both_passes(self) -> list[str]:
        return [
            *self.toolchain.clang(),
            *cuda_language(self.architecture, self.specific),
            f"-std={self.standard}",
            *self.feature_macros,
            # Falling off the end of a function is harmless under nvcc if the result is not used.
            "-fno-strict-return",
            *("-ftemplate-depth=1024", "-fbracket-depth=2048"),
            *("-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes"),
        ]
