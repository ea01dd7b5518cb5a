"""Random CUDA kernels that have exactly one right answer, to compare engines and compilers with.

A kernel is a function of its seed. It is well defined, free of races and bounded by construction, and
stays so when any of its statements is deleted, which is what lets `shrink` work blindly.

    tree, scalars, context    what a kernel is made of, and what may be done at a point in it
    expressions, indices      values, without side effects
    control, memory, warp     statements
    kernel, program           a whole kernel, and a program that prints a hash for each of its launches
    peepholes                 small expressions instead of kernels, checked against the host
    compare, shrink           running programs; `python -m fuzz --help`, with `tests` on PYTHONPATH
"""
