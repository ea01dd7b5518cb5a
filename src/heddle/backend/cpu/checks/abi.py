"""The layouts and entry points of `native/runtime/check_abi.h`."""

from __future__ import annotations

from enum import IntFlag, auto

from heddle.backend.cpu.abi import Record
from heddle.ir.types import I32, I64, PTR, VOID, Type

VERSION = 1
MOST_SITES = 1 << 16
SPACES = ("global", "constant", "shared", "local")
CLUSTER_BARRIER, GRID_BARRIER = 256, 257


class SiteFlags(IntFlag):
    WRITES = auto()
    READS = auto()
    ORDERED = auto()
    VOLATILE = auto()
    ACQUIRES = auto()
    RELEASES = auto()
    POLLS = auto()
    IN_BLOCK = auto()
    SHARED = auto()
    PRIVATE = auto()
    WANTS_ALL = auto()
    ORDERS_MEMORY = auto()
    WAITS = auto()
    MERGES = auto()


SITE = Record("HeddleCheckSite", (PTR, "file"), (I32, "line column index flags bytes align"))
OBJECT = Record("HeddleCheckObject", (PTR, "name file"), (I32, "line space"), (I64, "bytes"))
VARIABLE = Record("HeddleCheckVariable", (PTR, "object address"), (I64, "flags"))
MODULE = Record("HeddleCheckModule", (I32, "version variable_count"), (PTR, "folder sites variables"))

CALLS: dict[str, tuple[list[Type], Type]] = {
    "begin": ([PTR], VOID),
    "early_return": ([], VOID),
    "end": ([], VOID),
    "declare": ([PTR, PTR, I64], VOID),
    "outside": ([PTR, PTR, I64, I64], PTR),
    "access": ([PTR, PTR, I64], PTR),
    "prepare": ([PTR, PTR], PTR),
    "ordered": ([PTR, PTR, I32, I32], VOID),
    "fence": ([PTR], VOID),
    "copy": ([PTR, PTR, PTR, PTR, I64], VOID),
    "fill": ([PTR, PTR, I32, I64], VOID),
    "copy_async": ([PTR, PTR, PTR, PTR, I64], VOID),
    "commit_copies": ([], VOID),
    "wait_copies": ([I32], VOID),
    "copy_bulk": ([PTR, PTR, PTR, PTR, I32, I32, I32], VOID),
    "copy_tensor": ([PTR, PTR, PTR, PTR, *[I32] * 7], I32),
    "malloc": ([PTR, I64], PTR),
    "free": ([PTR, PTR], VOID),
    "vprintf": ([PTR, PTR, PTR], I32),
    "arrive": ([PTR, I32, I32], VOID),
    "wait": ([PTR], VOID),
    "leave": ([I32], VOID),
    "warp_arrive": ([PTR, I32, I32], VOID),
    "warp_leave": ([], VOID),
    "spin": ([PTR], VOID),
    "clock": ([], VOID),
    "trace": ([PTR, I64, I64], VOID),
}
"""Each also takes the thread first."""
