"""GEMM. `plan` chooses among the kernels of `hopper`, `ampere`, `plain` and `cpu`; `api` is what Python calls."""
