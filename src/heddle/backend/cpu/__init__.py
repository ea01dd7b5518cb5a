"""Kernels as CPU code: warps as vectors, or one fiber a thread."""
