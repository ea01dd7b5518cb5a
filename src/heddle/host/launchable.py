"""The syntax of a launch, which kernels of both languages share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

from heddle.errors import HeddleError, LaunchError
from heddle.host.config import LaunchConfig
from heddle.host.launch import Launch
from heddle.host.streams import Stream

if TYPE_CHECKING:
    from heddle.host.operations import DeviceOperation

Shortcut = Callable[[LaunchConfig, "Stream | None", tuple[Any, ...]], bool]
"""Runs a launch if it is of the kind that the shortcut was written for, and says whether it was."""

_MOST_SHORTCUTS = 8


class Launchable(ABC):
    """`kernel[config](...)` or `kernel[config, stream](...)` launches it."""

    name: str

    def __init__(self, name: str) -> None:
        self.name = name
        self._shortcuts: tuple[Shortcut, ...] = ()

    def __getitem__(self, where: LaunchConfig | tuple[LaunchConfig, object]) -> Launcher:
        if isinstance(where, LaunchConfig):
            return Launcher(self, where, None)
        if not (isinstance(where, tuple) and len(where) == 2 and isinstance(where[0], LaunchConfig)):
            raise LaunchError(
                f"`{self.name}[...]` takes an `hd.LaunchConfig` and perhaps a stream, not {where!r}\n"
                "note: as in `hd.LaunchConfig.for_elements(n)` or `hd.LaunchConfig(grid, block)`"
            )
        try:
            return Launcher(self, where[0], None if where[1] is None else Stream.borrow(where[1]))
        except HeddleError as error:
            raise LaunchError(str(error)) from None

    def __call__(self, *_: object, **__: object) -> NoReturn:
        raise LaunchError(
            f"a kernel needs the shape of its launch: `{self.name}[hd.LaunchConfig.for_elements(n)](...)`"
        )

    @abstractmethod
    def _bind(
        self, config: LaunchConfig, stream: Stream | None, arguments: Sequence[Any], keywords: Mapping[str, Any]
    ) -> tuple[Launch, Callable[[], Shortcut | None]]:
        """And a function that writes a shortcut for such launches, if there can be one and there is none yet."""


class Launcher:
    """A kernel with the shape of its launch."""

    __slots__ = ("_config", "_kernel", "_stream")

    def __init__(self, kernel: Launchable, config: LaunchConfig, stream: Stream | None) -> None:
        self._kernel = kernel
        self._config = config
        self._stream = stream

    def __call__(self, /, *arguments: object, **keywords: object) -> None:
        """Returns when host arrays are up to date, or at once if there are none."""
        kernel = self._kernel
        if not keywords:
            for shortcut in kernel._shortcuts:
                if shortcut(self._config, self._stream, arguments):
                    return
        launch, write_shortcut = kernel._bind(self._config, self._stream, arguments, keywords)
        if not keywords and not launch.context.build_options.check and (written := write_shortcut()):
            kernel._shortcuts = (written, *(old for old in kernel._shortcuts if old is not written))[:_MOST_SHORTCUTS]
        launch.run(self._stream)

    def lazy(self, /, *arguments: object, **keywords: object) -> DeviceOperation[None]:
        """Checks the arguments and compiles, but runs nothing yet."""
        from heddle.host.operations import launch_operation

        if self._stream:
            raise LaunchError("a lazy launch takes its stream from a pool\nnote: give an `hd.StreamPool` to `sync`")
        return launch_operation(self._kernel._bind(self._config, None, arguments, keywords)[0])
