"""Host code that asks for the result of a `__device__` functor, as with `std::invoke_result`.

To nvcc the side of an operator plays no part in deduction. To clang it is a substitution failure, and the error that
follows names the functor's type but not its place. So the operator is sought in all of the user's files.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from heddle.frontend.cuda.diagnostics import Finding
from heddle.frontend.cuda.repairs.markers import DEVICE, HOST, mark, specifiers
from heddle.frontend.cuda.sources import Change, Site, Sources

_FAILED_DEDUCTION = re.compile(r"substitution failure|invoke_result|result_of|invocable")


def share_call_operators(findings: Sequence[Finding], sources: Sources) -> Iterator[list[Change]]:
    messages = (remark.message for finding in findings for remark in finding.remarks)
    names = {name.encode() for text in messages if _FAILED_DEDUCTION.search(text) for name in re.findall(r"\w+", text)}
    for path, tokens in sources.files() if names else ():
        for index in range(len(tokens)):
            if (tokens[index], tokens[index + 1], tokens[index + 2]) == (b"operator", b"(", b")"):
                site = Site(path, tokens, index)
                # The marker may be behind a macro, such as DEVICE_FUNCTION.
                if b"device" in specifiers(site).lower() and _class_name(site) in names:
                    yield mark(site, HOST, DEVICE)


def _class_name(member: Site) -> bytes | None:
    tokens = member.tokens
    for index in tokens.before(next(tokens.enclosing_blocks(member.token), 0)):
        if tokens[index] in (b"struct", b"class"):
            return tokens[index + 1]
        if tokens[index] in (b";", b"}"):
            break
    return None
