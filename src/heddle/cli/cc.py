"""`heddle cc`, which is also the toolkit folder's `nvcc`."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence

from heddle import __version__
from heddle.cli.build_flags import read_invocation
from heddle.frontend.cuda.arguments import CUDA_BUILD, CUDA_MAJOR, CUDA_MINOR
from heddle.toolkit import flags
from heddle.toolkit.driver import build

# Build systems match the first and last lines.
_BANNER = f"""\
nvcc: Heddle {__version__} Cuda compiler driver
Heddle is an independent toolchain, not affiliated with NVIDIA
Cuda compilation tools, release {CUDA_MAJOR}.{CUDA_MINOR}, V{CUDA_MAJOR}.{CUDA_MINOR}.{CUDA_BUILD}"""


def main(arguments: Sequence[str]) -> None:
    invocation = read_invocation(arguments, default_cpu="portable")
    if invocation.show_help:
        print(_help())
    elif invocation.show_version:
        print(_BANNER)
    else:
        build(invocation)


def _help() -> str:
    lines = [
        "Usage: heddle cc [FLAGS] FILE...",
        "",
        "Compiles and links .cu, .cpp, .c, .o, .a and .so files.",
        "",
    ]
    for flag in flags.HONOURED:
        names = f"-{flag.short}" if flag.short == flag.long else f"-{flag.short}, --{flag.long}"
        lines.append(f"  {f'{names} {flag.value}' if flag.value else names:<42} {flag.help}")
    for title, table in (
        ("Accepted, without effect", flags.WITHOUT_EFFECT),
        ("Not supported yet", flags.REFUSED),
    ):
        names = " ".join(f"-{flag.short}" for flag in table)
        lines += ["", f"{title}:", textwrap.indent(textwrap.fill(names, 96, break_on_hyphens=False), "  ")]
    return "\n".join(lines)
