"""FSL: finite state machines whose transitions are guarded by a state-space model's continuous state."""

from heddle.dialects.fsl.machine import Carry, Machine, Trace

__all__ = ["Carry", "Machine", "Trace"]
