"""The Python host API, over the same runtime as C++ programs. `heddle` exports what users need.

A launch is bound (`binding`, `cuda_module`), which describes and checks its arguments, and then run (`launch`) or kept
for later (`operations`). `shortcuts` writes a quick way through all that for the next launch of the same kind.
"""
