"""Python kernels to LLVM IR for the NVPTX machine.

The lowering interprets a function's syntax tree over `values`, some of which are known when compiling and some only
to the emitted code. Calls are inlined, so generics and closures need nothing more, and each value carries what the
safety rules ask about it: across which threads it is uniform, and which elements it owns.
"""

from heddle.frontend.python.kernel import KernelCode, lower_kernel

__all__ = ["KernelCode", "lower_kernel"]
