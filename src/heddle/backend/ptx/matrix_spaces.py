"""Names the state space of each `wmma` load and store whose address is known to lie in one.

Only a shared access becomes `ldmatrix`, which is over twice as fast, and neither LLVM nor the driver works the space
out for these instructions. A register is in a space if all that sets it adds to a pointer into that space.
"""

from __future__ import annotations

import re
from collections import defaultdict

_FUNCTION = re.compile(r"^\{$.*?^\}$", re.MULTILINE | re.DOTALL)
_ACCESS = re.compile(r"(wmma\.(?:load|store)(?:\.(?!shared|global)\w+)+)(\.\w+\s[^;\[]*)\[(%rd\d+)\]([^;]*;)")
_STATEMENT = re.compile(r"([a-z][\w.:]*)\s+(\{[^;}]*\}|%rd\d+)\s*,([^;]*);")
_REGISTER = re.compile(r"%rd\d+")
_UNKNOWN = "unknown"


def name_matrix_spaces(ptx: str) -> str:
    return _FUNCTION.sub(lambda body: _rewrite(body[0]), ptx) if "wmma." in ptx else ptx


def _rewrite(body: str) -> str:
    spaces = _spaces(body)

    def name_space(access: re.Match[str]) -> str:
        opcode, before, address, after = access.groups()
        if spaces[address] not in ({"shared"}, {"global"}) or re.search(r"@!?%?\w+\s+$", body[: access.start()][-40:]):
            return access[0]
        (space,) = spaces[address]
        convert = f".reg .b64 %in_space; cvta.to.{space}.u64 %in_space, {address};"
        return f"{{ {convert} {opcode}.{space}{before}[%in_space]{after} }}"

    return _ACCESS.sub(name_space, body)


def _spaces(body: str) -> dict[str, set[str]]:
    """The spaces that each 64-bit register may point into."""
    statements = [(opcode, _REGISTER.findall(to), rest.split(",")) for opcode, to, rest in _STATEMENT.findall(body)]
    spaces: dict[str, set[str]] = defaultdict(set)
    changed = True
    while changed:
        changed = False
        for opcode, targets, sources in statements:
            found = _result(
                opcode, [spaces[s.strip()] if _REGISTER.fullmatch(s.strip()) else {_UNKNOWN} for s in sources]
            )
            for target in targets:
                changed |= not found <= spaces[target]
                spaces[target] |= found
    return spaces


def _result(opcode: str, sources: list[set[str]]) -> set[str]:
    name, *modifiers = opcode.split(".")
    if name == "cvta" and modifiers[0] in ("shared", "global"):
        return {modifiers[0]}
    if name in ("mov", "selp"):
        return set().union(*sources[:2])
    if name in ("add", "mad"):  # The other term is an index.
        terms = sources[-1:] if name == "mad" else sources
        pairs = ((left, right) for left in terms[0] for right in terms[-1])
        return {right if left == _UNKNOWN else left for left, right in pairs}
    return {_UNKNOWN}
