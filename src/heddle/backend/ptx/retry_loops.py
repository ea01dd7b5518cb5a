"""Makes the lanes that enter a compare-and-swap retry together leave it together.

NVIDIA's assembler lets the winners run ahead. When a call and a barrier follow, it may take them for the whole warp,
and they overwrite the shared registers in which the others keep the address. Waiting is safe only in the plain retry,
which expects what it last saw and ends at its first success. A lock's winner must run ahead, to release it.
"""

from __future__ import annotations

import re
from collections.abc import Container

_NOT_CODE = r"(?:(?:\$L__tmp|\t\.loc|//).*\n)*"
_LOOP = re.compile(
    r"^(?P<label>\$L__BB\w+):(?P<body>.*\n(?:(?!\$L__BB).*\n)*?)"
    r"\t(?:@(?P<again>%p\d+) bra|bra\.uni)\s+(?P=label);\n"
    rf"(?={_NOT_CODE}(?P<following>\$L__BB\w+)?)",
    re.MULTILINE,
)
_CHECKED_SWAP = re.compile(
    r"\tatom[\w.]*\.cas\.b\d+\s+(?P<seen>%\w+), \[[^\]]*\], (?P<expected>%\w+),.*"
    r"\tsetp\.(?:ne\.\w+\s+(?P<failed>%p\d+)|eq\.\w+\s+(?P<succeeded>%p\d+)), "
    r"(?:(?P=seen), (?P=expected)|(?P=expected), (?P=seen));",
    re.DOTALL,
)
_MOVE = re.compile(r"\tmov\.b\d+\s+(%\w+), (%\w+);")
_EXIT = re.compile(r"\t@(?P<when>!?%p\d+) bra\s+(?P<target>\$L__BB\w+);")
_MAY_WAIT_OR_LEAVE = re.compile(r"\b(call|bar|barrier|sync|bra|brx|ret|exit|trap)\b")


def rejoin_after_retries(ptx: str) -> str:
    return _LOOP.sub(_rejoined, ptx) if ".cas." in ptx else ptx


def _rejoined(loop: re.Match[str]) -> str:
    label, body, again = loop["label"], loop["body"], loop["again"]
    exits = dict(_EXIT.findall(body))
    targets = {*exits.values(), *([loop["following"]] if again else [])}
    if len(targets) != 1 or not _is_plain_retry(body, again, exits):
        return loop[0]
    lanes, top, end, (target,) = "%lanes" + label.removeprefix("$L"), f"{label}_again", f"{label}_done", targets
    body = _EXIT.sub(lambda jump: f"\t@{jump['when']} bra {end};", body)
    back = f"@{again} bra" if again else "bra.uni"
    return (
        f"{label}:\n\t.reg .b32 {lanes};\n\tactivemask.b32 {lanes};\n"
        f"{top}:{body}\t{back} {top};\n"
        f"{end}:\n\tbar.warp.sync {lanes};\n" + ("" if again else f"\tbra.uni {target};\n")
    )


def _is_plain_retry(body: str, again: str | None, exits: Container[str]) -> bool:
    if body.count(".cas.") != 1 or _MAY_WAIT_OR_LEAVE.search(_EXIT.sub("", body)):
        return False
    if not (swap := _CHECKED_SWAP.search(body)):
        return False
    ends_at_success = swap["failed"] == again if swap["failed"] else swap["succeeded"] in exits
    return ends_at_success and (swap["expected"], swap["seen"]) in _MOVE.findall(body)
