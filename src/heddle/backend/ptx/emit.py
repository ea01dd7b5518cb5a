"""Compiles optimised LLVM IR to PTX. Inline PTX is not translated."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass

from heddle.backend.ptx.alignment import align_arrays
from heddle.backend.ptx.circles import break_circles, declare_ahead
from heddle.backend.ptx.convergence import free_own_statements
from heddle.backend.ptx.integer_faults import avoid_integer_faults
from heddle.backend.ptx.loop_entries import merge_loop_entries
from heddle.backend.ptx.matrix_spaces import name_matrix_spaces
from heddle.backend.ptx.narrowing import narrow_before_use
from heddle.backend.ptx.old_warp_instructions import add_member_masks
from heddle.backend.ptx.plain_copies import load_before_storing, split_long_copies
from heddle.backend.ptx.retry_loops import rejoin_after_retries
from heddle.backend.ptx.strided_loops import unroll_strided_loops
from heddle.backend.ptx.symbols import check_names
from heddle.backend.ptx.wide_copies import guard_doubtful_copies, widen_copies
from heddle.errors import CompileError
from heddle.llvm.intrinsics import LIBRARY_MATH
from heddle.llvm.machine import LlvmModule, set_options
from heddle.llvm.nvptx import UNROLL_LIMIT, nvptx_machine, without_debug_info, without_variables

_MATH_CALL = re.compile(rf"@llvm\.({LIBRARY_MATH.replace(' ', '|')})\.f(32|64)(?:\.i32)?\(")
_REMAINDER = re.compile(r"= frem (?:[a-z]+ )*?(float|double) (\S+), ([^\s,]+)")
_SATURATING_CAST = re.compile(
    r"(?:tail )?call (?:\w+ )*(i32|i64) @llvm\.(fpto[su]i)\.sat\.\w+\.\w+\((\w+) (?:noundef )?(\S+)\)"
)
_GROWING_STACK = re.compile(r" = alloca [^,\n]+, i\d+ %")
_RELAXED_SWAP = re.compile(r"( = cmpxchg (?:(?!syncscope).)*)( monotonic monotonic)")
_FILE_NAME = re.compile(r"(?<=^\t\.file\t).*", re.MULTILINE)
_LIBRARY_FUNCTION = re.compile(r"^define (?!internal|private|linkonce|weak)(?:dso_local )?", re.MULTILINE)


@dataclass(frozen=True)
class PtxOptions:
    architecture: int
    contract: bool = True
    flush_denormals: bool = False
    precise_division: bool = True
    precise_sqrt: bool = True
    line_info: bool = False
    specific: bool = False
    fast_math: bool = False


def emit_ptx(llvm_ir: str, library: Callable[[], str], options: PtxOptions) -> str:
    text = _call_library(without_variables(llvm_ir) if options.line_info else without_debug_info(llvm_ir))
    if options.architecture < 52 and _GROWING_STACK.search(text):
        raise CompileError("an `alloca` whose size is only known at run time needs sm_52", remedy="raise -arch")
    check_names(text)
    needs_library = "@__heddle_" in text
    machine = nvptx_machine(options.architecture, specific=options.specific)
    module = LlvmModule(guard_doubtful_copies(free_own_statements(align_arrays(text))), machine)
    if needs_library:
        module.link(_prepare_library(library()))
    set_options(
        {
            "unroll-runtime": True,
            "unroll-allow-partial": True,
            "pragma-unroll-threshold": UNROLL_LIMIT,
            "expand-fp-convert-bits": 64,  # there is no library to call for wider integers
            "unroll-partial-threshold": 300,  # as far as nvcc goes; LLVM's own limit costs 10% on a force loop
            "nvptx-fma-level": 2 if options.contract else 0,
            "nvptx-prec-divf32": 2 if options.precise_division else 0 if options.fast_math else 1,
            "nvptx-prec-sqrtf32": options.precise_sqrt,
        }
    )
    module.optimise()
    text = str(module)
    if (split := split_long_copies(text)) != text:
        module = LlvmModule(split, machine)
        module.inline_marked()
        text = str(module)
    text = unroll_strided_loops(load_before_storing(widen_copies(text)))
    # `cvt` saturates by itself. Only now can the casts be plain, for the optimiser would take them as poison.
    text = _SATURATING_CAST.sub(r"\2 \3 \4 to \1", text)
    if options.flush_denormals:
        text = re.sub(
            r"^(attributes #\d+ = \{)",
            r'\1 "denormal-fp-math-f32"="preserve-sign,preserve-sign"',
            text,
            flags=re.M,
        )
    # clang gives every atomic the system's scope, and LLVM spells that out for this one alone, which is slower.
    text = _RELAXED_SWAP.sub(r'\1 syncscope("device")\2', text) if options.architecture >= 60 else text
    ptx = name_matrix_spaces(declare_ahead(LlvmModule(break_circles(text), machine).assembly()))
    if options.line_info:  # PTX has no escape for a quote but its number.
        ptx = _FILE_NAME.sub(lambda name: name[0].replace('\\"', "\\042"), ptx)
    ptx = narrow_before_use(add_member_masks(ptx) if " asm " in text else ptx)
    return merge_loop_entries(rejoin_after_retries(avoid_integer_faults(ptx)))


def _call_library(text: str) -> str:
    """The card has no instruction for these, so they become calls."""
    wanted: dict[str, str] = {}

    def remainder(match: re.Match[str]) -> str:
        type, name = match[1], "__heddle_fmod" + "f" * (match[1] == "float")
        wanted[name] = f"declare {type} @{name}({type}, {type})"
        return f"= call {type} @{name}({type} {match[2]}, {type} {match[3]})"

    text = _REMAINDER.sub(remainder, text)
    declared = set(re.findall(r"^declare [^@\n]*@(__heddle_\w+)", text, re.MULTILINE))
    lines = []
    for line in text.split("\n") if _MATH_CALL.search(text) else [text]:
        if match := _MATH_CALL.search(line):
            name = f"__heddle_{match[1]}{'f' * (match[2] == '32')}"
            line = "" if line.startswith("declare") and name in declared else line.replace(match[0], f"@{name}(")
            declared.update([name] if line.startswith("declare") else [])
        lines.append(line)
    return "\n".join([*lines, *(declaration for name, declaration in wanted.items() if name not in declared)])


def _prepare_library(text: str) -> str:
    """Only the functions that are called get linked, and they suit any architecture."""
    text = re.sub(r' "target-(cpu|features)"="[^"]*"', "", text[: text.index("\n!llvm.")] + _metadata(text))
    return _LIBRARY_FUNCTION.sub("define linkonce_odr ", text)


def _metadata(text: str) -> str:
    return "\n" + "\n".join(re.findall(r"^!\d+ = .*", text, re.MULTILINE))
