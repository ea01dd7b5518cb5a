"""Work that is described first and run later: `kernel[config].lazy(...)`, `hd.upload` and `hd.download`."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Generator
from functools import partial
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from heddle.errors import HeddleError, LaunchError
from heddle.host.arrays import is_tensor, view_of
from heddle.host.buffer import DeviceBuffer
from heddle.host.context import Context
from heddle.host.launch import Launch
from heddle.host.scheduling import StreamPool, Task, Work, wait_for

_T = TypeVar("_T", covariant=True)
_U = TypeVar("_U")
_V = TypeVar("_V")


class _Outcome(NamedTuple):
    value: Any
    last: tuple[Work, ...]
    """What later work must follow."""
    is_usable: bool = True
    """Whether the host may look at the value before that work is done."""


_Steps: TypeAlias = Generator[tuple[Work, ...], None, _Outcome]
"""Schedules work, and yields what the host must wait for before it goes on."""


class _Run:
    def __init__(self, pool: StreamPool | None) -> None:
        self.works: list[Work] = []
        self._pool = pool

    def pool(self, context: Context) -> StreamPool:
        return self._pool if self._pool and self._pool.context is context else StreamPool.default(context)

    def schedule(self, task: Task, after: tuple[Work, ...]) -> tuple[Work, ...]:
        self.works.append(self.pool(task.context).schedule(task, after))
        return (self.works[-1],)

    def raise_first_error(self) -> None:
        for work in self.works:
            if work.error:
                raise work.error

    def abandon(self) -> None:
        if self.works:
            self.pool(self.works[0].task.context).abandon(self.works)


class DeviceOperation(Generic[_T]):
    """Nothing runs until `sync()` or `await`, and each of those runs it all again."""

    def __init__(self, steps: Callable[[_Run, tuple[Work, ...]], _Steps], *rest: object) -> None:
        self._first = steps
        self._links: tuple[Any, ...] = rest
        """What `then` has added. Kept flat, since a long chain would nest too deeply."""

    @staticmethod
    def of(value: _U) -> DeviceOperation[_U]:
        """Does nothing, and gives the value."""
        return _at_once(lambda _, after: _Outcome(value, after))

    @overload
    def then(self, following: DeviceOperation[_U]) -> DeviceOperation[_U]: ...
    @overload
    def then(self, following: Callable[[_T], DeviceOperation[_U]]) -> DeviceOperation[_U]: ...
    def then(self, following: Any) -> DeviceOperation[Any]:
        """Runs another operation after this one, or the one that a function makes of this one's result."""
        if not isinstance(following, DeviceOperation) and not callable(following):
            raise HeddleError(f"`then` takes an operation or a function, not {following!r}\nnote: {_USE_LAZY}")
        return DeviceOperation(self._first, *self._links, following)

    def giving(self, value: _U) -> DeviceOperation[_U]:
        """The same work with another result, such as the buffer that a kernel fills."""
        return self.then(DeviceOperation.of(value))

    def map(self, function: Callable[[_T], _U]) -> DeviceOperation[_U]:
        """Calls the function on the host when this operation is done."""

        def steps(run: _Run, after: tuple[Work, ...]) -> _Steps:
            outcome = yield from self._steps(run, after)
            yield outcome.last
            return _Outcome(function(outcome.value), ())

        return DeviceOperation(steps)

    @overload
    def zip(self, second: DeviceOperation[_U], /) -> DeviceOperation[tuple[_T, _U]]: ...
    @overload
    def zip(self, second: DeviceOperation[_U], third: DeviceOperation[_V], /) -> DeviceOperation[tuple[_T, _U, _V]]: ...
    @overload
    def zip(self, *others: DeviceOperation[Any]) -> DeviceOperation[tuple[Any, ...]]: ...
    def zip(self, *others: DeviceOperation[Any]) -> DeviceOperation[tuple[Any, ...]]:
        """Runs them side by side, and gives all their results. Those that share written memory keep order."""
        return DeviceOperation(partial(_side_by_side, [self, *map(_checked, others)]))

    def sync(self, pool: StreamPool | None = None) -> _T:
        """Runs it, and waits."""
        run = _Run(pool)
        steps = self._whole(run)
        try:
            while True:
                wait_for(next(steps))
                run.raise_first_error()
        except StopIteration as end:
            return end.value.value  # type: ignore[no-any-return]
        except Exception:
            wait_for(run.works)
            raise
        except BaseException:
            run.abandon()
            raise

    async def run(self, pool: StreamPool | None = None) -> _T:
        """Like `sync`, but the event loop goes on. If it is cancelled, what has been scheduled still finishes."""
        run = _Run(pool)
        steps = self._whole(run)
        try:
            while True:
                works = next(steps)
                if all(work.is_done() for work in works):
                    wait_for(works)
                else:
                    await asyncio.to_thread(wait_for, works)
                run.raise_first_error()
        except StopIteration as end:
            return end.value.value  # type: ignore[no-any-return]
        except Exception:
            await asyncio.to_thread(wait_for, run.works)
            raise
        except BaseException:
            run.abandon()
            raise

    def __await__(self) -> Generator[Any, None, _T]:
        return self.run().__await__()

    def _whole(self, run: _Run) -> _Steps:
        outcome = yield from self._steps(run, ())
        yield tuple(run.works)
        return outcome

    def _steps(self, run: _Run, after: tuple[Work, ...]) -> _Steps:
        outcome = yield from self._first(run, after)
        for link in self._links:
            if not isinstance(link, DeviceOperation):
                if not outcome.is_usable:
                    yield outcome.last
                link = _checked(link(outcome.value))
            outcome = yield from link._steps(run, outcome.last)
        return outcome


_USE_LAZY = "`kernel[config].lazy(...)` makes an operation of a launch"


def _checked(operation: object) -> DeviceOperation[Any]:
    if not isinstance(operation, DeviceOperation):
        raise HeddleError(f"expected an operation, but got {operation!r}\nnote: {_USE_LAZY}")
    return operation


def _at_once(schedule: Callable[[_Run, tuple[Work, ...]], _Outcome]) -> DeviceOperation[Any]:
    def steps(run: _Run, after: tuple[Work, ...]) -> _Steps:
        yield from ()
        return schedule(run, after)

    return DeviceOperation(steps)


def _side_by_side(operations: list[DeviceOperation[Any]], run: _Run, after: tuple[Work, ...]) -> _Steps:
    going = {position: operation._steps(run, after) for position, operation in enumerate(operations)}
    outcomes: dict[int, _Outcome] = {}
    while going:
        awaited: list[Work] = []
        for position, steps in list(going.items()):
            try:
                awaited += next(steps)
            except StopIteration as end:
                outcomes[position] = end.value
                del going[position]
        if going:
            yield tuple(awaited)
    values, lasts, usable = zip(*(outcomes[position] for position in range(len(operations))), strict=True)
    return _Outcome(values, tuple(dict.fromkeys(work for last in lasts for work in last)), all(usable))


def launch_operation(launch: Launch) -> DeviceOperation[None]:
    reads, writes = ([use.view.span for use in launch.uses if use.writes is wanted] for wanted in (False, True))
    blocks = launch.kernel.prints or bool(launch.staged_uses)

    def schedule(run: _Run, after: tuple[Work, ...]) -> _Outcome:
        for use in launch.uses:
            if is_tensor(use.view.owner) and _spans(use.view.owner) != [use.view.span]:
                raise LaunchError(f"`{use.name}` has been resized or given other memory since its launch was made")
        faults = launch.context.faults
        record = faults.take()
        check = partial(faults.settle, record, launch.kernel.checks)
        task = Task(launch.context, lambda stream: launch.enqueue(stream, record), reads, writes, blocks, check)
        return _Outcome(None, run.schedule(task, after))

    return _at_once(schedule)


def upload(array: ArrayLike, context: Context | None = None) -> DeviceOperation[DeviceBuffer]:
    """Gives a new buffer, with what the array holds when the operation runs."""
    source, place = np.asarray(array), context or Context.current()

    def schedule(run: _Run, after: tuple[Work, ...]) -> _Outcome:
        buffer = DeviceBuffer.empty(source.shape, source.dtype, context=place)
        task = Task(place, lambda stream: buffer.copy_from(source, stream=stream), _spans(source), _spans(buffer), True)
        return _Outcome(buffer, run.schedule(task, after))

    return _at_once(schedule)


def download(buffer: DeviceBuffer) -> DeviceOperation[NDArray[Any]]:
    """Gives a new array, with what the buffer holds when the operation runs."""
    if not isinstance(buffer, DeviceBuffer):
        raise HeddleError(f"`download` takes an `hd.DeviceBuffer`, not {type(buffer).__name__}")

    def schedule(run: _Run, after: tuple[Work, ...]) -> _Outcome:
        out = np.empty(buffer.shape, buffer.dtype)
        task = Task(
            buffer.context, lambda stream: buffer.to_host(out, stream=stream), _spans(buffer), _spans(out), True
        )
        return _Outcome(out, run.schedule(task, after), is_usable=False)

    return _at_once(schedule)


def _spans(array: object) -> list[tuple[int, int]]:
    view = view_of(array)
    return [view.span] if view else []
