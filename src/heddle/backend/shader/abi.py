"""The mirror of `native/runtime/shader_abi.h`, which says what each of these means."""

from __future__ import annotations

from enum import IntEnum, IntFlag, auto


class Feature(IntFlag):
    WARPS = auto()
    FLOAT64 = auto()
    FUSED_32 = auto()
    FUSED_64 = auto()
    DIVISION_32 = auto()
    DIVISION_64 = auto()
    ATOMIC_64 = auto()
    FLOAT_ATOMICS = auto()
    CLOCK = auto()
    DENORMAL_CONTROL = auto()
    MAXIMAL_RECONVERGENCE = auto()
    SPILLED = auto()
    MATRICES = auto()
    NARROW_MATRICES = auto()
    SHORT_CUTS = auto()
    SIMD_MATRICES = auto()


class KernelFlags(IntFlag):
    PARAMETERS_IN_MEMORY = auto()
    REPORTS = auto()


class Fault(IntEnum):
    TRAP = 1
    ASSERT = 2


class Message(IntEnum):
    PRINT = 1
    ASSERT = 2


CONSTANTS = ("group_threads", "block_x", "block_y", "block_z", "dynamic_bytes", "block_bytes", "group_bytes")
TALLY_BYTES = 16

# Tiles. With Feature.MATRICES, each warp may keep one tile of float sums, which only three ops touch. `clear_tile`
# zeroes it. `multiply_tile` adds the product of two factors in shared memory, which have a line of TILE_DEPTH halves
# for each row and for each column. `store_tile` writes it to shared memory, row by row. Pitches are in bytes.
TILE_ROWS, TILE_COLUMNS, TILE_DEPTH = 32, 64, 32
TILE_PITCH, SUMS_PITCH = 80, 512
TILE_OPS = ("clear_tile", "multiply_tile", "store_tile")

WINDOWS, WINDOW_BITS = 1 << 16, 32
SHARED_WINDOW, LOCAL_WINDOW = 1, 2
LOCKS = 1024

STATE = {"distances": 0, "report": 8 * WINDOWS, "locks": 8 * WINDOWS + 8}
REPORT = {"fault": 0, "used": 4, "capacity": 8}
REPORT_BYTES = 16
LAUNCH = {
    "state": 0,
    "variables": 8,
    "memory": 16,
    "scratch": 24,
    "grid_x": 32,
    "grid_y": 36,
    "grid_z": 38,
    "first_x": 40,
    "first_y": 44,
    "first_z": 46,
    "parameters": 48,
}
LAUNCH_BYTES = 128
