"""Sends each access to the space that its address is in."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from heddle.errors import Location
from heddle.ir.nodes import Function, Value, Variable
from heddle.recovery.frames import Frames
from heddle.recovery.ledger import Ledger
from heddle.recovery.obligations import Obligation, Refusal, require, unsupported
from heddle.recovery.polynomials import Array, Atom, Poly, of
from heddle.recovery.shared_memory import SharedMemory
from heddle.recovery.symbols import region
from heddle.recovery.tags import Tags

_MOST_DYNAMIC_BYTES, _MOST_STATIC_BYTES, _MOST_PRIVATE_BYTES = 228 << 10, 48 << 10, 8 << 10
_FIRST_ALIGNMENT = 1024


class Store(NamedTuple):
    """To global memory: the tags of the places, and of what was put there."""

    places: Array
    tags: Array
    location: Location | None


class Memory:
    def __init__(self, kernel: Function, tags: Tags, ledger: Ledger) -> None:
        self._tags, self._ledger = tags, ledger
        self.addresses: dict[Value, Poly] = {}
        self._spans: dict[Atom, range] = {}
        variables = dict.fromkeys(
            arg for i in kernel.instructions() for arg in i.args if isinstance(arg, Variable) and arg.space == "shared"
        )
        self._dynamic_start = self._place(
            "shared", [(v, v.size, v.align) for v in variables if "external" not in v.flags]
        )
        private = self._place(
            "local", [(i, i.attrs["size"], i.attrs["align"]) for i in kernel.instructions() if i.op == "alloca"]
        )
        if self._dynamic_start > _MOST_STATIC_BYTES or private > _MOST_PRIVATE_BYTES:
            raise unsupported("its arrays are too large")
        size = self._dynamic_start
        if dynamic := [variable for variable in variables if "external" in variable.flags]:
            # With nothing before it, it starts the block's memory. Kernels rely on that, or align it by hand.
            align = max(1 if size else _FIRST_ALIGNMENT, *(variable.align for variable in dynamic))
            start = region("shared", -1, align)
            self.addresses.update(dict.fromkeys(dynamic, of(start) * align))
            self._spans[start] = range(size, size := size + _MOST_DYNAMIC_BYTES)
        self.shared = SharedMemory(size, self._junk)
        unwritten = Refusal(Obligation.ARRIVAL, "it uses an element of a private array that nothing wrote")
        self.private = np.full((tags.threads, private), self._junk(unwritten))
        self.frames = Frames()
        self.stores: list[Store] = []
        self.dynamic_bytes = 0
        self.observe: Callable[[Array], None] = lambda _: None

    def _place(self, space: str, variables: list[tuple[Value, int, int]]) -> int:
        end = 0
        for number, (variable, size, align) in enumerate(variables):
            self.addresses[variable] = of(start := region(space, number, align)) * align
            self._spans[start] = range(end, end := end + size)
        return end

    def _junk(self, refusal: Refusal) -> int:
        return self._tags.junk_tag(refusal, self._ledger.location)

    def read(self, address: Poly, size: int, alignment: int, by_whole_warp: bool = False) -> Array:
        if not _is_in_region(address):
            return self.frames.tags(address, self._ledger.active, size, alignment)
        tags = np.zeros((self._tags.threads, size), np.int64)
        for space, threads, places in self._accesses(address, size, alignment):
            is_shared = space == "shared"
            tags[threads] = (
                self.shared.read(places, threads, by_whole_warp)
                if is_shared
                else self.private[threads[:, None], places]
            )
        return tags

    def write(self, address: Poly, tags: Array, alignment: int, is_async: bool = False) -> None:
        active, size = self._ledger.active, tags.shape[1]
        if not _is_in_region(address):
            places = self.frames.tags(address, active, size, alignment)
            self.stores.append(Store(places[active].ravel(), tags[active].ravel(), self._ledger.location))
            return
        for space, threads, places in self._accesses(address, size, alignment):
            if space == "shared":
                self.shared.write(places, threads, tags[threads], is_async)
                self.dynamic_bytes = max(self.dynamic_bytes, int(places.max()) + 1 - self._dynamic_start)
            else:
                self.private[threads[:, None], places] = tags[threads]

    def _accesses(self, address: Poly, size: int, alignment: int) -> Iterator[tuple[str, Array, Array]]:
        def is_start(monomial: tuple[Atom, ...]) -> bool:
            return len(monomial) == 1 and monomial[0].kind == "region"

        offsets = np.broadcast_to(self._ledger.pinned(address.part(lambda m: not is_start(m))), self._tags.threads)
        for start, alike in address.part(is_start).groups(self._ledger.active):
            variable = next(start.atoms(), None)
            if variable not in self._spans or variable is None or start != of(variable) * variable.key[2]:
                raise unsupported("an address is not that of one variable")
            span, threads = self._spans[variable], np.flatnonzero(alike)
            own = offsets[threads]
            require(own.min() >= 0 and own.max() + size <= len(span), Obligation.BOUNDS, "an access leaves its array")
            require(not (own % min(alignment, 16)).any(), Obligation.BOUNDS, "an access is misaligned in its array")
            self.observe(own)
            yield variable.key[0], threads, (span.start + own)[:, None] + np.arange(size)


def spaces_of(address: Poly) -> set[str]:
    """A kernel's pointer parameters are to global memory."""
    starts = (each for monomial in address.terms for each in monomial if each.kind in ("region", "pointer"))
    return {each.key[0] if each.kind == "region" else "global" for each in starts}


def _is_in_region(address: Poly) -> bool:
    return any(each.kind == "region" for monomial in address.terms for each in monomial)
