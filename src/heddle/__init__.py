"""Heddle: a CUDA toolchain that needs no NVIDIA toolkit and no NVIDIA card.

Most names are imported when they are first used, so that the commands start without NumPy.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from heddle.errors import CompileError, HeddleError, KernelError, LaunchError

if TYPE_CHECKING:
    from heddle import layout, library
    from heddle.host.buffer import DeviceBuffer
    from heddle.host.config import LaunchConfig
    from heddle.host.context import Context
    from heddle.host.cuda_module import CudaKernel, CudaModule, compile_cuda
    from heddle.host.dtypes import dtype
    from heddle.host.operations import DeviceOperation, download, upload
    from heddle.host.python_kernel import Kernel, kernel
    from heddle.host.scheduling import StreamPool
    from heddle.host.streams import Event, Stream
    from heddle.host.tensor_maps import tensor_map
    from heddle.language import block, cluster, cp_async, grid, matrix, mbarrier, tcgen05, thread, tma, warp, wgmma
    from heddle.language.marks import Const, const, device, unroll, unsafe
    from heddle.language.memory import (
        Array,
        AtomicSlice,
        DisjointSlice,
        DisjointSlice2D,
        Index,
        Pointer,
        Position,
        Slice,
        Slice2D,
        TensorMap,
        bitcast,
        dynamic_shared,
        local_array,
        pointer_cast,
        shared_array,
    )
    from heddle.language.numerics import fma, rsqrt
    from heddle.language.primitives import ptx
    from heddle.language.scalars import bf16, f8e4m3, f8e5m2, f16, f32, f64, i8, i16, i32, i64, u8, u16, u32, u64

__version__ = "0.1.0"

# fmt: off
__all__ = [
    "Array",
    "AtomicSlice",
    "CompileError",
    "Const",
    "Context",
    "CudaKernel",
    "CudaModule",
    "DeviceBuffer",
    "DeviceOperation",
    "DisjointSlice",
    "DisjointSlice2D",
    "Event",
    "HeddleError",
    "Index",
    "Kernel",
    "KernelError",
    "LaunchConfig",
    "LaunchError",
    "Pointer",
    "Position",
    "Slice",
    "Slice2D",
    "Stream",
    "StreamPool",
    "TensorMap",
    "__version__",
    "bf16",
    "bitcast",
    "block",
    "cluster",
    "compile_cuda",
    "const",
    "cp_async",
    "device",
    "download",
    "dtype",
    "dynamic_shared",
    "f8e4m3",
    "f8e5m2",
    "f16",
    "f32",
    "f64",
    "fma",
    "grid",
    "i8",
    "i16",
    "i32",
    "i64",
    "kernel",
    "layout",
    "library",
    "local_array",
    "matrix",
    "mbarrier",
    "pointer_cast",
    "ptx",
    "rsqrt",
    "shared_array",
    "tcgen05",
    "tensor_map",
    "thread",
    "tma",
    "u8",
    "u16",
    "u32",
    "u64",
    "unroll",
    "unsafe",
    "upload",
    "warp",
    "wgmma",
]
# fmt: on

_NAMES_BY_MODULE = {
    "host.buffer": "DeviceBuffer",
    "host.config": "LaunchConfig",
    "host.context": "Context",
    "host.cuda_module": "CudaKernel CudaModule compile_cuda",
    "host.dtypes": "dtype",
    "host.operations": "DeviceOperation download upload",
    "host.python_kernel": "Kernel kernel",
    "host.scheduling": "StreamPool",
    "host.streams": "Event Stream",
    "host.tensor_maps": "tensor_map",
    "language": "block cluster cp_async grid matrix mbarrier tcgen05 thread tma warp wgmma",
    "language.marks": "Const const device unroll unsafe",
    "language.memory": "Array AtomicSlice DisjointSlice DisjointSlice2D Index Pointer Position Slice Slice2D "
    "TensorMap bitcast dynamic_shared local_array pointer_cast shared_array",
    "language.numerics": "fma rsqrt",
    "language.primitives": "ptx",
    "language.scalars": "bf16 f8e4m3 f8e5m2 f16 f32 f64 i8 i16 i32 i64 u8 u16 u32 u64",
}
_HOMES = {name: f"heddle.{module}" for module, names in _NAMES_BY_MODULE.items() for name in names.split()}

if not TYPE_CHECKING:  # or it would take any misspelling for a name

    def __getattr__(name):
        if name in ("layout", "library"):
            return import_module(f"heddle.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module 'heddle' has no attribute '{name}'")
        home = import_module(_HOMES[name])
        globals()[name] = getattr(home, name) if hasattr(home, name) else import_module(f"{_HOMES[name]}.{name}")
        return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
