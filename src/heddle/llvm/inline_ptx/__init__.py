"""Turns inline PTX into ops, so that no later stage sees assembly text."""

from __future__ import annotations

from heddle.ir.nodes import Value
from heddle.llvm.call_site import CallSite, unsupported


def read_inline_ptx(site: CallSite, template: str, constraints: str) -> list[Value]:
    raise unsupported("inline PTX")
