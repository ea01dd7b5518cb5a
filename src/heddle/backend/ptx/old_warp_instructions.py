"""Gives `shfl` and `vote` in inline PTX the member mask that sm_70 and later insist on.

As with the old functions, the members are the threads that are there.
"""

from __future__ import annotations

import re

_MODIFIER = r"\.(?:up|down|bfly|idx|all|any|uni|ballot|b32|pred)"
_WITHOUT_MASK = re.compile(rf"(@!?[%\w$]+\s+)?(?<![\w.$%])(shfl|vote)({_MODIFIER}{_MODIFIER}\s[^;]*);")


def add_member_masks(ptx: str) -> str:
    return _WITHOUT_MASK.sub(r"{ .reg .b32 __members; \1activemask.b32 __members; \1\2.sync\3, __members; }", ptx)
