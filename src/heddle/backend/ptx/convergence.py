"""Takes `convergent` off inline PTX that concerns only its own thread.

clang puts it on every statement, such as the `cvt` inside `__half2float`, and LLVM will not unroll a loop of unknown
length that holds one.
"""

from __future__ import annotations

import re

_NOT_VOLATILE = re.compile(r'( asm "([^"]*)", "[^"]*"\(.*\)) #(\d+)')
_ATTRIBUTES = re.compile(r"^attributes #(\d+) = \{(.*)\}$", re.MULTILINE)
_MAY_INVOLVE_OTHERS = re.compile("sync|aligned|shfl|vote|bar|activemask|mma|call|bra")


def free_own_statements(text: str) -> str:
    attributes: dict[str, str] = dict(_ATTRIBUTES.findall(text))

    def freed(call: re.Match[str]) -> str:
        if _MAY_INVOLVE_OTHERS.search(call[2]):
            return call[0]
        return call[1] + attributes[call[3]].replace(" convergent ", " ")

    return _NOT_VOLATILE.sub(freed, text)
