"""What every command that takes nvcc's flags does with them first."""

from __future__ import annotations

from collections.abc import Sequence

from heddle.compiler.environment import options_from_environment
from heddle.toolkit.command_line import parse
from heddle.toolkit.invocation import Invocation


def read_invocation(arguments: Sequence[str], default_cpu: str) -> Invocation:
    invocation = parse(arguments, options_from_environment(default_cpu))
    if invocation.verbose:
        import logging

        from heddle.processes import command_log

        handler = logging.StreamHandler()
        handler.setFormatter(logging.Formatter("#$ %(message)s"))
        command_log.addHandler(handler)
        command_log.setLevel(logging.INFO)
    return invocation
