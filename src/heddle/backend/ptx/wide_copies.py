"""Makes short copies and clears of 16-byte aligned memory move 16 bytes at a time.

That is how `float4` assignments arrive. LLVM's NVPTX back end would move them as pairs of 8 bytes.
"""

from __future__ import annotations

import re

_POINTER = r"(ptr(?: addrspace\(\d\))?) [^,%@]*?\balign (\d+) (?:dereferenceable\(\d+\) )?(%[\w.]+|@[\w.$]+)"
_BULK = re.compile(
    rf"^  (?:tail )?call void @llvm\.mem(?:cpy|move|set)[\w.]*\({_POINTER}, (?:{_POINTER}|i8 0), i64 (\d+), i1 false\)"
    r"[^,\n]*(, !dbg !\d+)?.*$",
    re.MULTILINE,
)
_WORD = 16
_MAX_BYTES = 128


def widen_copies(llvm_ir: str) -> str:
    return _BULK.sub(_expand, llvm_ir)


def _expand(call: re.Match[str]) -> str:
    target_type, target_align, target, source_type, source_align, source, size, place = call.groups()
    if min(int(target_align), int(source_align or _WORD)) < _WORD or int(size) % _WORD or int(size) > _MAX_BYTES:
        return call[0]
    loads, stores = [], []
    for offset in range(0, int(size), _WORD):
        name = f"%wide.{call.start()}.{offset}"
        if source:
            loads.append(f"{name}.from = getelementptr inbounds i8, {source_type} {source}, i64 {offset}")
            loads.append(f"{name} = load <4 x i32>, {source_type} {name}.from, align {_WORD}")
        stores.append(f"{name}.to = getelementptr inbounds i8, {target_type} {target}, i64 {offset}")
        stores.append(
            f"store <4 x i32> {name if source else 'zeroinitializer'}, {target_type} {name}.to, align {_WORD}"
        )
    return "\n".join(f"  {line}{place or ''}" for line in loads + stores)
