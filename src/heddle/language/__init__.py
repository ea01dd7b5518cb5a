"""The names that Python kernels are written with, and the types that describe their arguments.

Importing this is quick: it loads neither NumPy nor the compiler. `heddle` exports what users need.
"""
