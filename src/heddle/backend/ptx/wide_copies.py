"""Makes short copies and clears of 16-byte aligned memory move 16 bytes at a time.

That is how `float4` assignments arrive. LLVM's NVPTX back end would move them as pairs of 8 bytes.

In `*(float4*)&tile[row][column] = value`, nvcc believes the cast. clang believes the array's declaration, and the copy
cannot be told from a `memcpy` that may really be misaligned. So it is tested as it runs, unless LLVM can prove it.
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
_GUARDED_COPY = """
define internal void @{name}(ptr %to, ptr %from) alwaysinline {{
start:
  %source = ptrtoint ptr %from to i32
  %source.low = and i32 %source, {source_doubt}
  %source.aligned = icmp eq i32 %source.low, 0
  br i1 %source.aligned, label %wide.load, label %narrow.load
wide.load:
  %wide = load {words}, ptr %from, align 16
  br label %loaded
narrow.load:
  %parts.in = load {parts}, ptr %from, align {align}
  %narrow = bitcast {parts} %parts.in to {words}
  br label %loaded
loaded:
  %words = phi {words} [%wide, %wide.load], [%narrow, %narrow.load]
  %target = ptrtoint ptr %to to i32
  %target.low = and i32 %target, {target_doubt}
  %target.aligned = icmp eq i32 %target.low, 0
  br i1 %target.aligned, label %wide.store, label %narrow.store
wide.store:
  store {words} %words, ptr %to, align 16
  ret void
narrow.store:
  %parts.out = bitcast {words} %words to {parts}
  store {parts} %parts.out, ptr %to, align {align}
  ret void
}}"""


def guard_doubtful_copies(llvm_ir: str) -> str:
    """For IR that is still to be optimised."""
    functions: dict[str, str] = {}

    def call_tested_copy(call: re.Match[str]) -> str:
        target_type, target_align, target, source_type, source_align, source, size, place = call.groups()
        align, best = sorted((int(target_align), int(source_align or 1)))
        is_likely_wide = int(size) == _WORD or (best >= _WORD and int(size) == 2 * _WORD)
        if (target_type, source_type) != ("ptr", "ptr") or not 1 < align < _WORD or not is_likely_wide:
            return call[0]
        name = f"heddle.copy.{size}.{target_align}.{source_align}"
        functions[name] = _GUARDED_COPY.format(
            name=name,
            source_doubt=max(_WORD - int(source_align), 0),
            target_doubt=max(_WORD - int(target_align), 0),
            words=f"<{int(size) // 4} x i32>",
            parts=f"<{int(size) // align} x i{8 * align}>",
            align=align,
        )
        return f"  call void @{name}(ptr {target}, ptr {source}){place or ''}"

    return _BULK.sub(call_tested_copy, llvm_ir) + "".join(functions.values())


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
