"""The whole build for macOS from another system, with an optimised runtime and a real C++ library.

Building that library takes minutes, so these run only when this file is named.
"""

import pytest
from hosts.mac.images import LIBSYSTEM, check_loadable, libraries
from support.programs import REPOSITORY

MACOS = {"HEDDLE_HOST": "aarch64-macos"}
SOURCES = sorted([*REPOSITORY.glob("examples/*.cu"), *REPOSITORY.glob("tests/conformance/programs/*.cu")])


@pytest.mark.parametrize("source", SOURCES, ids=lambda path: path.stem)
def test_a_program_needs_only_libsystem(heddle, tmp_path, source):
    _, _, flags = source.read_text().partition("\n")[0].partition("// flags:")
    heddle("cc", "-std=c++17", *flags.split(), source, "-o", "program", env=MACOS)
    check_loadable(tmp_path / "program", "EXECUTE")
    assert libraries(tmp_path / "program") == {LIBSYSTEM}


def test_python_kernels_become_a_library(heddle, tmp_path):
    heddle("build", REPOSITORY / "examples/python/vector_add.py", env=MACOS)
    check_loadable(library := tmp_path / "libvector_add.dylib", "DYLIB")
    assert libraries(library) == {"@rpath/libvector_add.dylib", LIBSYSTEM}
