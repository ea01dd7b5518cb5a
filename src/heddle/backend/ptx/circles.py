"""Lets variables hold each other's addresses in a circle, as the nodes of a ring do.

PTX wants a name declared before it is used, and LLVM gives up when no order does that. So it is shown an external
stand-in for each such variable, whose declaration then becomes a forward declaration of the real one.
"""

from __future__ import annotations

import re

_VARIABLE = re.compile(r"^@([\w$]+) = (.*)$", re.MULTILINE)
_REFERENCE = re.compile(r'c"[^"]*"|@([\w$.]+)')
_STAND_IN = "__forward$"


def break_circles(llvm_ir: str) -> str:
    definitions = dict(_VARIABLE.findall(llvm_ir))
    mentions = {name: set(_REFERENCE.findall(text)) & definitions.keys() for name, text in definitions.items()}
    knotted = _on_or_between_circles(mentions)
    if not knotted:
        return llvm_ir

    def redirect(reference: re.Match[str]) -> str:
        return f"@{_STAND_IN}{reference[1]}" if reference[1] in knotted else reference[0]

    def define(variable: re.Match[str]) -> str:
        name, definition = variable.groups()
        if name not in knotted:
            return variable[0]
        # Only a visible variable can be declared ahead.
        definition = re.sub(r"^(internal|private|linkonce|weak)\w* ", "", _REFERENCE.sub(redirect, definition))
        space = re.match(r"(?:\w+ )*?(addrspace\(\d\) )?(?:\w+ )*?(?:global|constant) ", definition)
        return f"@{name} = {definition}\n@{_STAND_IN}{name} = external {(space and space[1]) or ''}global i8"

    return _VARIABLE.sub(define, llvm_ir)


def declare_ahead(ptx: str) -> str:
    def declare(stand_in: re.Match[str]) -> str:
        definition = re.search(rf"^\.visible (.* {re.escape(stand_in[1])}(?:\[\d+\])?) = ", ptx, re.MULTILINE)
        assert definition
        return f".extern {definition[1]};"

    stand_ins = rf"^\.extern .* {re.escape(_STAND_IN)}([\w$]+);"
    return re.sub(stand_ins, declare, ptx, flags=re.MULTILINE).replace(_STAND_IN, "") if _STAND_IN in ptx else ptx


def _on_or_between_circles(mentions: dict[str, set[str]]) -> set[str]:
    """What is left when variables that mention none of the rest, or that none mentions, are taken away."""
    left = set(mentions)
    while True:
        mentioned = set().union(*(mentions[name] for name in left))
        kept = {name for name in left & mentioned if mentions[name] & left}
        if kept == left:
            return left
        left = kept
