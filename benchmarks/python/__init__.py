"""Six kernels in safe Python, and the same in CUDA C++, Warp, Numba and Triton.

Each `in_*` module has a `Contender`, which moves arrays to and from a device and launches a kernel by its name.
"""
