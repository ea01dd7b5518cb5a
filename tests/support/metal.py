"""The test double of Metal, in `tests/metal`, with which a program built for Metal runs on Linux.

def test_prints(cuda):
    assert cuda.run(SOURCE, metal_target()).stdout == "42\\n"
"""

from __future__ import annotations

import shlex
from functools import cache
from pathlib import Path

from heddle.compiler import cache as build_cache
from heddle.compiler.native_sources import source_digest
from heddle.compiler.runtime_library import compile_command, native_object, runtime_library
from heddle.frontend.cuda.tools import clang, host_toolchain, zig
from heddle.paths import RUNTIME
from heddle.processes import run_tool
from support.programs import REPOSITORY, Target

FOLDER = REPOSITORY / "tests" / "metal"

_LIBRARY = "libmetal_double.so"
_MODEL_FLAGS = """
    -O0 -march=native -fPIC -fvisibility=hidden -fno-omit-frame-pointer -fno-exceptions -fno-rtti
    -fno-math-errno -fno-asynchronous-unwind-tables -fms-extensions -nostdinc -ftrivial-auto-var-init=pattern
    -Xclang -fsanitize=integer-divide-by-zero,signed-integer-overflow -Xclang -fsanitize-minimal-runtime
    -Werror=old-style-cast -Werror=vla -Werror=double-promotion -Werror=implicit-float-conversion
    -Werror=uninitialized -Werror=return-type -Werror=c++17-extensions -Wno-unknown-attributes
""".split()


def metal_target(*scenarios: str) -> Target:
    """A function, since the first call builds the double."""
    return Target("metal").with_variables(**metal_environment(*scenarios))


def metal_environment(*scenarios: str) -> dict[str, str]:
    """In which a program finds the double. docs/metal.md lists the scenarios."""
    return {"LD_PRELOAD": str(double_library()), "HEDDLE_DEVICE": "metal", "METAL_DOUBLE": ",".join(scenarios)}


@cache
def double_library() -> Path:
    toolchain = host_toolchain()
    sources = sorted((FOLDER / "double").glob("*.cpp"))
    fibers = native_object(RUNTIME / "cpu" / "stack_switch.cpp", toolchain)
    script = _compile_script()

    def fill(folder: Path) -> None:
        # As one unit, the C++ library's headers are read once.
        unit, code = folder / "double.cpp", folder / "double.o"
        unit.write_text("".join(f'#include "{source}"\n' for source in sources))
        run_tool([*compile_command(toolchain), "-O1", "-Wall", "-Wextra", "-Werror", "-c", unit, "-o", code])
        run_tool([*toolchain.driver(), "-shared", code, fibers, "-lpthread", "-ldl", "-o", folder / _LIBRARY])
        (folder / "compile").write_text(script)

    key = build_cache.digest(script, str(fibers), *map(source_digest, sources))
    return build_cache.entry("metal-double", key, fill) / _LIBRARY


@cache
def probe_program() -> Path:
    """`tests/metal/probe.cpp`, linked with the runtime."""
    toolchain, source = host_toolchain(), FOLDER / "probe.cpp"
    runtime = runtime_library(toolchain)

    def fill(folder: Path) -> None:
        run_tool([*compile_command(toolchain), "-O0", "-c", source, "-o", folder / "probe.o"])
        run_tool([*toolchain.driver(), folder / "probe.o", runtime, *toolchain.libraries, "-o", folder / "probe"])

    key = build_cache.digest(str(runtime), source_digest(source))
    return build_cache.entry("metal-double", key, fill) / "probe"


def _compile_script() -> str:
    """Takes a folder and more flags."""
    compiler = shlex.join([*clang(), *_MODEL_FLAGS, "-isystem", str(FOLDER / "model")])
    linker = shlex.join([str(zig()), "ld.lld", "--threads=1", "-shared"])
    steps = ('cd "$1"', "shift", "exec >log 2>&1", f'{compiler} "$@" -c entries.cpp -o program.o')
    return " && ".join((*steps, f"{linker} program.o -o program.so\n"))
