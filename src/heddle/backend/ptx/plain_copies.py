"""Speeds up copies and fills of a fixed size, which come of assigning a struct and of initialising an array.

LLVM's NVPTX back end would move a long one a byte at a time. In a short one it would store each word before loading
the next, so that the thread waits for memory once a word.
"""

from __future__ import annotations

import re
from functools import reduce

_SHORTEST = 128
_PIECE = 64
_MOST_REGISTERS = 32
_POINTER = r"(ptr(?: addrspace\(\d\))?)(?: (?:noundef|nonnull|writeonly|readonly))*(?: align (\d+))?(?: derefer\S+)? "
# A constant expression has commas of its own, inside brackets. A call with one nested deeper is left as it is.
_BRACKETED = reduce(lambda inner, _: rf'\((?:[^()"\n]|"[^"]*"|{inner})*+\)', range(5), "(?!)")
_OPERAND = rf'((?:[^,()"\n]|"[^"]*"|{_BRACKETED})++)'
_BULK = re.compile(
    rf"^  (?:tail )?call void @(llvm\.mem(?:cpy|set)\.[\w.]+)\({_POINTER}{_OPERAND}, "
    rf"(?:{_POINTER}{_OPERAND}|i8 {_OPERAND}), i64 (\d+), i1 false\)[^,\n]*(, !dbg !\d+)?.*$",
    re.MULTILINE,
)
_LOOP = """
define internal void @{name}({to} %to, {given} %given) alwaysinline {{
start:
  br label %round
round:
  %offset = phi i64 [0, %start], [%next, %round]
{piece}
  %next = add nuw nsw i64 %offset, {step}
  %is.done = icmp eq i64 %next, {whole}
  br i1 %is.done, label %end, label %round
end:
{rest}
  ret void
}}"""


def split_long_copies(llvm_ir: str) -> str:
    """For optimised IR, as the optimiser would join the pieces again. The functions that it adds must be inlined."""
    functions: dict[str, str] = {}

    def call_loop(call: re.Match[str]) -> str:
        intrinsic, to, to_align, target, source_type, source_align, source, byte, size, place = call.groups()
        if int(size) < _SHORTEST:
            return call[0]

        def piece(name: str, offset: object, length: int) -> str:
            lines = [f"%{name}.to = getelementptr inbounds i8, {to} %to, i64 {offset}"]
            given = "i8 %given"
            if source:
                lines.append(f"%{name}.from = getelementptr inbounds i8, {source_type} %given, i64 {offset}")
                given = f"{source_type} align {min(int(source_align or 1), _PIECE)} %{name}.from"
            written = f"{to} align {min(int(to_align or 1), _PIECE)} %{name}.to"
            lines.append(f"call void @{intrinsic}({written}, {given}, i64 {length}, i1 false)")
            return "\n".join(f"  {line}" for line in lines)

        name = f"heddle.{intrinsic}.{size}.{to_align}.{source_align}"
        rest = int(size) % _PIECE
        functions[name] = _LOOP.format(
            name=name,
            to=to,
            given=source_type or "i8",
            piece=piece("piece", "%offset", _PIECE),
            step=_PIECE,
            whole=int(size) - rest,
            rest=piece("rest", int(size) - rest, rest) if rest else "",
        )
        return f"  call void @{name}({to} {target}, {source_type or 'i8'} {source or byte}){place or ''}"

    return _BULK.sub(call_loop, llvm_ir) + "".join(functions.values())


def load_before_storing(llvm_ir: str) -> str:
    """That is how a `memmove` is lowered. For IR that is optimised no further."""

    def as_move(call: re.Match[str]) -> str:
        word = min(int(call[3] or 1), int(call[6] or 1), 4)
        return (
            call[0].replace("@llvm.memcpy", "@llvm.memmove", 1) if int(call[9]) <= word * _MOST_REGISTERS else call[0]
        )

    return _BULK.sub(as_move, llvm_ir)
