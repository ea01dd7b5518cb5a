"""A simulator of one of Hopper's multiprocessors. Values are computed first, and what each warp did is then timed."""

from heddle.hardware.nvidia.machine import Machine
from heddle.hardware.nvidia.program import Program, read_program
from heddle.hardware.nvidia.simulation import simulate

__all__ = ["Machine", "Program", "read_program", "simulate"]
