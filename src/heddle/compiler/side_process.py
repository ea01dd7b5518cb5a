"""Runs one step of a build in a forked process.

LLVM holds a lock that keeps threads from running side by side, and ends its process when it gives up. In a child
it does neither harm.
"""

from __future__ import annotations

import os
import pickle
import signal
import traceback
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from tempfile import TemporaryFile
from typing import IO, NoReturn, TypeVar

from heddle.errors import HeddleError, InternalError
from heddle.processes import processor_count

_Result = TypeVar("_Result")


@contextmanager
def side_process(work: Callable[[], _Result]) -> Iterator[Callable[[], _Result]]:
    """Gives a function that waits for the result. `work` must take no lock that another thread may hold."""
    with TemporaryFile() as outcome, TemporaryFile() as said, warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # which is about those locks
        running = [os.fork()]
        if not running[0]:
            _serve(work, outcome, said)

        def result() -> _Result:
            _, status = os.waitpid(running[0], 0)
            running.clear()
            outcome.seek(0)
            said.seek(0)
            if status:
                raise InternalError(said.read().decode(errors="replace").strip() or "LLVM stopped without a word")
            value: _Result | HeddleError = pickle.load(outcome)
            if isinstance(value, HeddleError):
                raise value
            return value

        try:
            yield result
        finally:
            for child in running:
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)


def _serve(work: Callable[[], object], outcome: IO[bytes], said: IO[bytes]) -> NoReturn:
    status = 1
    try:
        os.dup2(said.fileno(), 2)
        try:
            value = work()
        except HeddleError as error:
            value = error
        pickle.dump(value, outcome)
        outcome.flush()
        status = 0
    except Exception as error:
        if os.environ.get("HEDDLE_TRACEBACK"):
            os.write(2, traceback.format_exc().encode(errors="replace"))
        else:
            os.write(2, repr(error).encode())
    finally:
        os._exit(status)


def side_by_side(works: Sequence[Callable[[], _Result]]) -> list[_Result]:
    """Runs as many at a time as there are processors. Of several errors, it raises the first work's."""
    with ExitStack() as stack:
        waits = (stack.enter_context(side_process(work)) for work in works)
        running, results = list(islice(waits, processor_count())), []
        while running:
            results.append(running.pop(0)())
            running += islice(waits, 1)
        return results


@contextmanager
def filling_the_cache(works: Iterable[Callable[[], str]]) -> Iterator[None]:
    """Runs each in a side process, and waits for all at the end. One's error is met again when its entry is wanted."""
    with ExitStack() as stack:
        waits = [stack.enter_context(side_process(work)) for work in works]
        yield
        for wait in waits:
            with suppress(HeddleError):
                wait()
