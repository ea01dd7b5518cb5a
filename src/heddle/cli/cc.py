"""`heddle cc`, which is also the toolkit folder's `nvcc`."""

from __future__ import annotations

import shlex
import sys
import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path

from heddle import __version__
from heddle.cli.build_flags import read_invocation
from heddle.frontend.cuda.arguments import CUDA_BUILD, CUDA_MAJOR, CUDA_MINOR
from heddle.toolkit import flags
from heddle.toolkit.architectures import SUPPORTED
from heddle.toolkit.driver import build, main_commands
from heddle.toolkit.files import standard_input_saved
from heddle.toolkit.invocation import Invocation, Phase
from heddle.toolkit.outputs import joint_output

# Build systems match the first and last lines. CMake 3 knows nvcc only by the words that the third quotes.
_BANNER = f"""\
nvcc: Heddle {__version__} Cuda compiler driver
Heddle is an independent toolchain, not affiliated with NVIDIA
It answers build systems that look for "nvcc: NVIDIA (R) Cuda compiler driver"
Cuda compilation tools, release {CUDA_MAJOR}.{CUDA_MINOR}, V{CUDA_MAJOR}.{CUDA_MINOR}.{CUDA_BUILD}"""


def main(arguments: Sequence[str]) -> None:
    invocation = read_invocation(arguments, default_cpu="portable")
    if invocation.show_help:
        print(_help())
    elif invocation.show_version:
        print(_BANNER)
    elif invocation.list_architectures:
        print(*(f"{invocation.list_architectures}{number}" for number in SUPPORTED), sep="\n")
    else:
        with standard_input_saved(invocation) as with_files:
            _compile(with_files)


def _compile(invocation: Invocation) -> None:
    if invocation.verbose or invocation.dry_run:
        from heddle.toolkit.folder import settings

        _show(settings(invocation))
    if invocation.dry_run:
        _show(map(shlex.join, main_commands(invocation)))
        return
    build(invocation)
    if invocation.run and invocation.phase == Phase.LINK and not invocation.device_link_only:
        from heddle.cli.run import become

        become(Path(joint_output(invocation)).absolute(), invocation.run_arguments)


def _show(lines: Iterable[str]) -> None:
    sys.stderr.writelines(f"#$ {line}\n" for line in lines)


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
