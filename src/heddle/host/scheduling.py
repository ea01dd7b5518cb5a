"""Puts work in a pool's streams, each piece after the earlier pieces whose memory it shares."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle
from typing import NamedTuple

from heddle.compiler.locks import ForkSafeLock
from heddle.errors import HeddleError
from heddle.host.context import Context
from heddle.host.streams import Event, Stream
from heddle.host.uses import spans_meet

_MOST_STREAMS = 64

_ordering = ForkSafeLock()
_in_flight: list[Work] = []
_default_pools: dict[Context, StreamPool] = {}
os.register_at_fork(after_in_child=_in_flight.clear)
os.register_at_fork(after_in_child=_default_pools.clear)


class Task(NamedTuple):
    context: Context
    enqueue: Callable[[Stream], object]
    """Keeps alive all that it uses."""
    reads: Sequence[tuple[int, int]]
    writes: Sequence[tuple[int, int]]
    blocks: bool
    """It may hold up the thread that enqueues it, or touch memory at once."""
    check: Callable[[], object] = lambda: None
    """Called once, when it is done. Raises what went wrong."""

    def conflicts_with(self, other: Task) -> bool:
        pairs = ((self.writes, (*other.reads, *other.writes)), (self.reads, other.writes))
        return any(spans_meet(first, second) for own, others in pairs for first in own for second in others)


class Work:
    """A task that has been scheduled."""

    def __init__(self, task: Task, stream: Stream) -> None:
        self.task, self.stream = task, stream
        self.enqueued: Future[Event | None] = Future()
        self.error: BaseException | None = None

    def is_done(self) -> bool:
        try:
            return self.enqueued.done() and (not (event := self.enqueued.result()) or event.is_done())
        except HeddleError:  # The device has stopped.
            return True

    def wait(self) -> None:
        """Afterwards `error` is final, and the scheduler holds its memory no longer."""
        event = self.enqueued.result()
        with self._keeping_errors():
            if event:
                event.wait()
        with _ordering, self._keeping_errors():
            if self in _in_flight:
                _in_flight.remove(self)
                self.task.check()

    @contextmanager
    def _keeping_errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.error = self.error or error

    def _enqueue(self, after: Sequence[Work], conflicts: Sequence[Work]) -> None:
        event = None
        try:
            with self._keeping_errors():
                for earlier in (*after, *conflicts):
                    if self.task.blocks or earlier.task.context is not self.task.context:
                        earlier.wait()
                    elif end := earlier.enqueued.result():
                        self.stream.wait(end)
                self.error = next((earlier.error for earlier in after if earlier.error), None)
                if not self.error:
                    self.task.enqueue(self.stream)
                event = self.stream.record(timing=False)
        finally:
            self.enqueued.set_result(event)


class StreamPool:
    """Streams that operations take in turn, so that those which share no memory may run side by side."""

    def __init__(self, size: int = 4, context: Context | None = None) -> None:
        if not isinstance(size, int) or not 1 <= size <= _MOST_STREAMS:
            raise HeddleError(f"a pool has from 1 to {_MOST_STREAMS} streams, not {size!r}")
        self.context = context or Context.current()
        self.streams = tuple(Stream(self.context) for _ in range(size))
        self._turns = cycle(self.streams)
        # Jobs start in order and wait only for earlier ones, so no number of threads can deadlock.
        self._threads = ThreadPoolExecutor(size, "heddle")

    @staticmethod
    def default(context: Context | None = None) -> StreamPool:
        context = context or Context.current()
        with _ordering:
            if context not in _default_pools:
                _default_pools[context] = StreamPool(context=context)
            return _default_pools[context]

    def schedule(self, task: Task, after: Sequence[Work]) -> Work:
        """Never waits."""
        with _ordering:
            while _in_flight and _in_flight[0].is_done():
                _in_flight[0].wait()
            conflicts = [work for work in _in_flight if task.conflicts_with(work.task)]
            work = Work(task, next(self._turns))
            _in_flight.append(work)
            is_near = all(
                other.enqueued.done() and other.task.context is task.context for other in (*after, *conflicts)
            )
            if task.blocks or not is_near:
                self._threads.submit(work._enqueue, after, conflicts)
                return work
        work._enqueue(after, conflicts)
        return work

    def abandon(self, works: Iterable[Work]) -> None:
        """Nobody will wait for them, but their memory must be let go of when they are done."""
        self._threads.submit(wait_for, list(works))


def wait_for(works: Iterable[Work]) -> None:
    for work in works:
        work.wait()
