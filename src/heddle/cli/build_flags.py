"""What every command that takes nvcc's flags does with them first."""

from __future__ import annotations

import os
from collections.abc import Sequence

from heddle.compiler.environment import options_from_environment
from heddle.platforms import follow_compiler
from heddle.toolkit.command_line import parse, split_words
from heddle.toolkit.invocation import Invocation

_FLAG_VARIABLES = ("NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS")


def read_invocation(arguments: Sequence[str], default_cpu: str) -> Invocation:
    before, after = (split_words(os.environ.get(name, ""), name) for name in _FLAG_VARIABLES)
    invocation = parse([*before, *arguments, *after], options_from_environment(default_cpu))
    if invocation.device.check:  # The checker names the lines of host code too.
        invocation.host_flags[:0] = ["-g1", "-fno-optimize-sibling-calls"]
    invocation.host_compiler = invocation.host_compiler or os.environ.get("NVCC_CCBIN") or None
    if invocation.host_compiler:
        follow_compiler(invocation.host_compiler)
    if invocation.verbose and not invocation.dry_run:
        import logging

        from heddle.processes import command_log

        handler = logging.StreamHandler()
        handler.setFormatter(logging.Formatter("#$ %(message)s"))
        command_log.addHandler(handler)
        command_log.setLevel(logging.INFO)
    return invocation
