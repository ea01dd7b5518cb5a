"""Operations that are written as Heddle kernels, each with a launch plan that C++ programs can run too."""

from heddle.library.matmul.api import gemm, write_gemm

__all__ = ["gemm", "write_gemm"]
