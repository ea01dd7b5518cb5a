"""Where the C++ and CUDA sources that ship inside the package are."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
NATIVE = PACKAGE / "native"
INCLUDE = NATIVE / "include"
RUNTIME = NATIVE / "runtime"
DEVICE = NATIVE / "device"
LIBRARIES = NATIVE / "libraries"
