"""Indices in the shapes that a vectoriser tells apart. Each is in range by its bound, not by clamping."""

from __future__ import annotations

from fuzz.context import MAX_BLOCK, MAX_THREADS, Context, Index, Level

COORDINATES = (
    Index("blockIdx.x", 4, Level.BLOCK),
    Index("block", 8, Level.BLOCK),
    Index("small", 8, Level.BLOCK),
    Index("blockDim.x", MAX_BLOCK + 1, Level.BLOCK),
    Index("(tid / 32)", MAX_BLOCK // 32, Level.WARP),
    Index("(tid >> 6)", MAX_BLOCK // 64, Level.WARP),
    Index("(tid & ~31)", MAX_BLOCK, Level.WARP),
    Index("threadIdx.y", MAX_BLOCK, Level.ROW),
    Index("threadIdx.z", 64, Level.ROW),
    Index("y", MAX_THREADS, Level.ROW),
    Index("threadIdx.x", MAX_BLOCK),
    Index("(int)threadIdx.x", MAX_BLOCK),
    Index("(threadIdx.x / 32)", MAX_BLOCK // 32),  # Warp-uniform in some blocks only.
    Index("tid", MAX_BLOCK),
    Index("lane", 32),
    Index("x", MAX_THREADS),
    Index("gid", MAX_THREADS),
    Index("ugid", MAX_THREADS),
    Index("zgid", MAX_THREADS),
    Index("cell", MAX_THREADS),
)

SLOTS = 4
REGION_ELEMENTS = SLOTS * MAX_THREADS + 8


def coordinate(context: Context, level: Level) -> Index:
    admitted = [it for it in (*COORDINATES, *context.counters * 3) if level.admits(it.level)]
    exact = [it for it in admitted if it.level == level]
    return context.pick(*admitted, *exact * 2)


def pattern(context: Context, level: Level) -> Index:
    """Any index; several threads may have the same."""
    base, other = coordinate(context, level), coordinate(context, context.level(level))
    i, bound, k = base.text, base.bound, context.pick(1, 2, 3, 4, 5, 7, 8, 16, 32)
    row = context.pick("48", "64", "100", "(small * 16 + 32)", "(small * 23L + 1)")
    text, bound = context.pick(
        (i, bound),
        (i, bound),
        (f"{i} + {k}", bound + k),
        (f"{i} + {other.text}", bound + other.bound),
        (f"{i} * {k}", bound * k),
        (f"{other.text} * {k} + {i}", other.bound * k + bound),
        (f"{other.text} * small + {i}", other.bound * 8 + bound),
        (f"{bound - 1} - {i}", bound),
        (f"{bound} + small + ~{i}", bound + 8),
        (f"{i} / {k}", bound),
        (f"{i} % {k}", k),
        (f"{i} ^ {k}", bound + k),
        # Some gangs lie within one row of these, and some do not.
        (f"{i} / {row}", bound),
        (f"{i} / {row} % 5 * 100 + {i} % {row}", 700),
        # These wrap part of the way along a warp, where a stride must not survive the widening.
        (f"(u8)({i} + {256 - k})", 256),
        (f"(i8)({i} + {128 - k}) + 128", 256),
        (f"((u64)((u32){i} - {k}u) >> 32) + (u64)((u32){i} - {k}u) % 509", 509),
    )
    return Index(f"({text})", bound, level)


def own_in_grid(context: Context) -> tuple[str, str]:
    """An index that no two threads of the grid share, and the guard under which that holds."""
    i, k = context.pick("gid", "ugid", "zgid", "cell"), context.rng.randint(2, SLOTS)
    return context.pick(
        (i, ""),
        (i, f"{i} < total - small"),
        (f"{i} + {k}", ""),
        (f"{i} * {k}", ""),
        (f"{i} * {SLOTS} + {{slot}}", ""),
        (f"{{slot}} * total + {i}", ""),
        (f"total - 1 - {i}", ""),
        (f"{i} ^ {context.rng.randint(1, 63)}", ""),
        (f"{i} * {context.rng.randrange(3, 999, 2)} % {MAX_THREADS}", ""),
        (f"{i} - 1", f"{i} > 0"),
        (f"ugid - {k}", f"ugid >= {k}"),
        (f"{i} / {k}", f"{i} % {k} == 1"),
        ("(z * width + x) * height + y", ""),
        ("(z * height + y) * (width + 1) + x", ""),
        ("block", "tid == small"),
        ("block * 8 + tid / 32", "lane == 0"),
    )


def own_in_block(context: Context) -> tuple[str, str]:
    """The same for the threads of a block, below MAX_BLOCK."""
    k = context.pick(1, 2, 3, 8, 16, 32)
    return context.pick(
        ("tid", ""),
        ("threads - 1 - tid", ""),
        (f"tid ^ {k}", ""),
        (f"(tid + {k}) % threads", ""),
        (f"tid * {context.rng.randrange(3, 99, 2)} % {MAX_BLOCK}", ""),
        ("(threadIdx.z * blockDim.x + threadIdx.x) * blockDim.y + threadIdx.y", ""),
        (f"(u32)tid - {k}", f"tid >= {k}"),
        ("tid * 2", f"tid < {MAX_BLOCK // 2}"),
        ("tid / 32", "lane == 0"),
        ("threadIdx.x", "threadIdx.y == 0 && threadIdx.z == 0"),
        (str(k), "tid == small"),
    )
