"""What a proof must show, and the refusal that names the part which failed."""

from __future__ import annotations

from enum import Enum

from heddle.errors import Location


class Obligation(Enum):
    """docs/recovery.md says what each is."""

    FORM = "form"
    MEETING = "meeting"
    ARRIVAL = "arrival"
    REUSE = "reuse"
    BOUNDS = "bounds"
    FACTORS = "factors"
    PAIRING = "pairing"
    SAME_SUM = "same-sum"
    SUMMED_ONCE = "summed-once"
    ALL_SUMMED = "all-summed"
    STEP = "step"
    ROUNDS = "rounds"
    STORED_ONCE = "stored-once"
    TILE = "tile"
    NOTHING_ELSE = "nothing-else"
    EPILOGUE = "epilogue"
    ORIGINS = "origins"
    CASES = "cases"
    GUARDS = "guards"


class Refusal(Exception):
    """Without a location, it gets that of the instruction being run."""

    def __init__(self, obligation: Obligation, reason: str, location: Location | None = None) -> None:
        super().__init__(reason)
        self.obligation, self.reason, self.location = obligation, reason, location


def require(holds: object, obligation: Obligation, reason: str) -> None:
    if not holds:
        raise Refusal(obligation, reason)


def unsupported(reason: str) -> Refusal:
    return Refusal(Obligation.FORM, reason)
