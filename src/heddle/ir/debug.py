"""What `-G` keeps of a program's scopes and variables. Strings such as `!12` name the front end's debug metadata."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

from heddle.errors import Location


@dataclass(frozen=True, eq=False)
class Frame:
    """A place in one function. Each call that has been inlined is a frame of its own, even if two share a place."""

    line: int
    column: int
    scope: str
    caller: Frame | None = None


class ScopedLocation(Location):
    frame: Frame

    @staticmethod
    def of(location: Location, frame: Frame) -> ScopedLocation:
        scoped = ScopedLocation(*location)
        scoped.frame = frame
        return scoped


class Declared(NamedTuple):
    """A variable of the source."""

    name: str
    node: str
    """Itself if it `is_local` or is global. Or else its type: a node, `uint3`, or `f32` for a pointer to those."""
    is_local: bool = False
    scope: str = ""
    """The one function in which it is seen, if there is one."""
    is_indirect: bool = False
    """The address that is declared holds a pointer, and the variable lies at `offset` from that."""
    offset: int = 0


class InlinedCall:
    """Gives the places of one copy of a function."""

    def __init__(self, call: Location | None) -> None:
        self._call = call
        self._frames: dict[Frame | None, Frame] = (
            {None: replace(call.frame)} if isinstance(call, ScopedLocation) else {}
        )

    def place(self, location: Location | None) -> Location | None:
        if self._frames and isinstance(location, ScopedLocation):
            return ScopedLocation.of(location, self._moved(location.frame))
        return location or self._call

    def _moved(self, frame: Frame | None) -> Frame:
        if frame not in self._frames:
            assert frame
            self._frames[frame] = replace(frame, caller=self._moved(frame.caller))
        return self._frames[frame]
