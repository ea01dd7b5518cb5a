"""Tells the user, on stderr, about work that is done once and takes a while."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def announce(task: str) -> None:
    print(f"heddle: {task} (first use only)", file=sys.stderr, flush=True)


def track(steps: Iterable[T], total: int, task: str) -> Iterator[T]:
    """A bar on a terminal, and one line in a log."""
    if not sys.stderr.isatty():
        announce(task)
        yield from steps
        return
    from rich import progress
    from rich.console import Console

    yield from progress.track(steps, f"heddle: {task} (first use only)", total, console=Console(stderr=True))
