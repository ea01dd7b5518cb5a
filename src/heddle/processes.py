"""Running compilers and linkers, several at a time, and stopping them on an interrupt."""

from __future__ import annotations

import logging
import os
import shlex
import signal
import subprocess
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from heddle.errors import HeddleError

Command = Sequence[str | Path]
_Result = TypeVar("_Result")

command_log = logging.getLogger("heddle.commands")

# The driver turns these into flags, so that they are vetted and part of cache keys like any other.
SEARCH_PATH_VARIABLES = ("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH")

_running: set[subprocess.Popen[bytes]] = set()
_interrupted = threading.Event()


class ToolError(HeddleError):
    """A compiler or linker failed. The text is what it said."""


def run_tool(command: Command) -> str:
    """Runs a command, never through a shell, and returns all that it printed."""
    words = [os.fspath(word) for word in command]
    command_log.info("%s", shlex.join(words))
    environment = {name: value for name, value in os.environ.items() if name not in SEARCH_PATH_VARIABLES}
    try:
        process = subprocess.Popen(
            words, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=environment
        )
    except OSError as error:
        raise HeddleError(f"cannot run '{words[0]}': {error.strerror}") from None
    _running.add(process)
    try:
        if _interrupted.is_set():  # It started too late to be stopped with the rest.
            process.kill()
        output = process.communicate()[0].decode(errors="replace")
    except BaseException:
        process.kill()
        process.wait()
        raise
    finally:
        _running.discard(process)
    if process.returncode < 0:
        cause = signal.strsignal(-process.returncode)
        raise ToolError(f"{output}error: '{words[0]}' was stopped by a signal: {cause}")
    if process.returncode:
        raise ToolError(output.rstrip() or f"error: '{words[0]}' exited with status {process.returncode}")
    return output


def processor_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def tool_pool() -> Iterator[ThreadPoolExecutor]:
    """Threads for waiting on tools. No work outlives the block, however it is left."""
    pool = ThreadPoolExecutor(max(processor_count(), 2))
    try:
        try:
            yield pool
        except Exception:
            pool.shutdown(cancel_futures=True)
            raise
        pool.shutdown()
    except BaseException as error:
        if not isinstance(error, Exception):
            _stop_tools(pool)
        raise


def result_of(job: Future[_Result]) -> _Result:
    """Waits in short spells: Python does not wake from a lock for a signal that another thread received."""
    while not wait([job], timeout=0.2).done:
        pass
    return job.result()


def _stop_tools(pool: ThreadPoolExecutor) -> None:
    _interrupted.set()
    try:
        for process in _running.copy():
            process.kill()
        pool.shutdown(cancel_futures=True)
    finally:
        _interrupted.clear()
