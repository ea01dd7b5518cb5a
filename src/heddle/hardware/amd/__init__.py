"""MFMA kernels for AMD's gfx942 and gfx90a, and a simulator of their waves. No AMD card has run them."""

from heddle.hardware.amd.program import Program, read_program
from heddle.hardware.amd.work_groups import simulate

__all__ = ["Program", "read_program", "simulate"]
