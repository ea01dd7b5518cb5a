"""Stands in for Apple's `c++`, as far as Heddle uses it, with zig's linker. The first argument is the SDK.

Apple's libc++ is not at hand, so a stub of it defines whatever the inputs want of a C++ library, and nothing else.
"""

import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from heddle.compiler.linkers import join_with_zig
from heddle.frontend.cuda.tools import zig
from heddle.platforms import host_platform
from heddle.processes import ToolError, run_tool

OF_LIBCXX = re.compile(r"__Z(T[ISVT])?N?K?(St|Ss|10__cxxabiv1)|__Z[nd][walm]|___cxa_(?!atexit)|___gxx_|___dynamic_cast")
STUB = """--- !tapi-tbd
tbd-version: 4
targets: [ arm64-macos ]
install-name: '/usr/lib/libc++.1.dylib'
exports:
  - targets: [ arm64-macos ]
    symbols: [ {} ]
...
"""


def link(flags: list[str], inputs: list[str], output: str) -> None:
    known = ("-lc++", "-shared", "-install_name", "-rpath", "-L", "-l")
    if unknown := [flag for flag in flags if flag.startswith("-") and not flag.startswith(known)]:
        sys.exit(f"ld: unknown options: {' '.join(unknown)}")
    wanted = set(filter(OF_LIBCXX.match, run_tool(["llvm-nm", "--undefined-only", *inputs]).split()))
    with TemporaryDirectory() as scratch:
        (stub := Path(scratch, "libc++.tbd")).write_text(STUB.format(", ".join(wanted)))
        kind = ["build-lib", "-dynamic"] if "-shared" in flags else ["build-exe"]
        rest = [str(stub) if flag == "-lc++" else flag for flag in flags if flag != "-shared"]
        places = ["--cache-dir", scratch, "--global-cache-dir", scratch, f"-femit-bin={output}"]
        bare = ["-fno-compiler-rt", "-fno-ubsan-rt", "-lc", "-target", host_platform().zig_target]
        run_tool([zig(), *kind, *bare, *places, *inputs, *rest])


def main(sdk: str, *arguments: str) -> None:
    assert arguments[:2] == ("-target", "arm64-apple-macosx13.0"), arguments
    if "-###" in arguments:
        print(f' "/usr/bin/clang" "-cc1" "-E" "-isysroot" "{sdk}" "-stdlib=libc++"', file=sys.stderr)
        return
    *words, _, output = (part for word in arguments[2:] if word != "-Xlinker" for part in _unwrapped(word))
    inputs = [word for word in words if Path(word).is_file()]
    if "-r" in words:
        assert {"-nostdlib", "-keep_private_externs"} <= set(words)
        join_with_zig(list(map(Path, inputs)), Path(output))
    else:
        link([word for word in words if word not in inputs], inputs, output)


def _unwrapped(word: str) -> list[str]:
    return word.split(",")[1:] if word.startswith("-Wl,") else [word]


try:
    main(*sys.argv[1:])
except ToolError as error:
    sys.exit(str(error))
