"""Makes the lanes that enter a compare-and-swap retry together leave it together.

NVIDIA's assembler (13.0) lets the winners run ahead. When a call and a barrier follow, it may take them for the whole
warp, and they overwrite the shared registers in which the others keep the address. Waiting is safe only in the plain
retry, which expects what it last saw at one address and ends at its first success. A lock's winner must run ahead, to
release it. Loops with a label in their body are left as they are.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

_LOOP = re.compile(
    r"^(?P<label>\$L__BB\w+):(?P<body>.*\n(?:(?!\$L__BB).*\n)*?)\t(?:@(?P<again>%p\d+) bra|bra\.uni)\s+(?P=label);\n",
    re.MULTILINE,
)
_EXIT = re.compile(r"\t@(?P<when>%p\d+) bra\s+(?P<target>\$L__BB\w+);")
_NOT_CODE = re.compile(r"//.*|^\s*(?:\.loc\b|\$L__tmp).*", re.MULTILINE)
_STATEMENT = re.compile(r"[\s{}]*([^\s;]+)\s*([^;]*);")
_OPERAND = re.compile(r"\{[^}]*\}|\[[^\]]*\]|[^,\s][^,]*")
_REGISTER = re.compile(r"%\w+")
_MAY_WAIT_OR_JUMP = re.compile(r"@|.*:$|(call|bar|barrier|mbarrier|bra|brx|ret|exit|trap)\b|.*\.sync\b")


class _Instruction(NamedTuple):
    opcode: str
    operands: list[str]


def rejoin_after_retries(ptx: str) -> str:
    return _LOOP.sub(_rejoined, ptx) if ".cas." in ptx else ptx


def _rejoined(loop: re.Match[str]) -> str:
    label, body, again = loop["label"], loop["body"], loop["again"]
    if body.count(".cas.") != 1:
        return loop[0]
    exits = _EXIT.findall(body)
    code = _NOT_CODE.sub("", _EXIT.sub("", body))
    instructions = [_Instruction(opcode, _OPERAND.findall(rest)) for opcode, rest in _STATEMENT.findall(code)]
    if not _is_plain_retry(instructions, again, [when for when, _ in exits]):
        return loop[0]
    lanes, top, end = "%lanes" + label.removeprefix("$L"), f"{label}_again", f"{label}_done"
    body = _EXIT.sub(lambda jump: f"\t@{jump['when']} bra {end};", body)
    onwards = [f"\t@{when} bra {target};\n" for when, target in exits]
    if not again:
        onwards[-1] = f"\tbra.uni {exits[-1][1]};\n"
    return (
        f"{label}:\n\t.reg .b32 {lanes};\n\tactivemask.b32 {lanes};\n"
        f"{top}:{body}\t{f'@{again} bra' if again else 'bra.uni'} {top};\n"
        f"{end}:\n\tbar.warp.sync {lanes};\n{''.join(onwards)}"
    )


def _is_plain_retry(body: Sequence[_Instruction], again: str | None, exits: Sequence[str]) -> bool:
    """The loop repeats while `again` holds, and is left when one of `exits` does."""
    swap = next((it for it in body if it.opcode.startswith("atom") and ".cas." in it.opcode), None)
    if not swap or len(swap.operands) < 4 or any(_MAY_WAIT_OR_JUMP.match(it.opcode) for it in body):
        return False
    seen, address, expected = swap.operands[:3]
    results = (it.operands[0] for it in body if it.operands and not it.operands[0].startswith("["))
    writes = Counter(register for result in results for register in _REGISTER.findall(result))
    if any(writes[register] for register in _REGISTER.findall(address)):
        return False
    if any(writes[register] > 1 for register in (seen, expected, again or "", *exits)):
        return False
    expects_the_latest = any(
        (opcode.partition(".")[0], *operands) in (("mov", expected, seen), ("ld", expected, address))
        for opcode, operands in body
    )
    ends_at_success = any(
        operands[0] == again if opcode.startswith("setp.ne.b") else operands[0] in exits
        for opcode, operands in body[body.index(swap) :]
        if opcode.startswith(("setp.ne.b", "setp.eq.b")) and sorted(operands[1:]) == sorted([seen, expected])
    )
    return expects_the_latest and ends_at_success
