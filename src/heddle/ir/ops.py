"""The op table, which feeds the builder, the text form, the verifier and the LLVM reader and writer.

Arithmetic is total, as on the device, and there is no poison: a shift by the width or more gives zero or the
sign, a float converts to an integer with saturation, and division by zero gives some value. So any pure op may
run on an idle lane. The flags `nsw` and `nuw` only promise that no wrap happens where the result is used.

A signature is `operands -> result`. Each letter stands for one type throughout: `I` and `J` are integers, `F`
and `G` floats, `T` and `U` anything, `P` a pointer, and `B` is `i1`. Any of them may be a vector. `*` is any
list of operands.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import Flag, auto


class Effect(Flag):
    NONE = 0
    READS = auto()
    WRITES = auto()
    CONVERGENT = auto()
    """The result depends on which other threads are at the op."""
    PINNED = auto()
    """Belongs to its place in the code, though it can go when unused."""
    TERMINATOR = auto()


@dataclass(frozen=True)
class Op:
    name: str
    operands: tuple[str, ...]
    result: str
    effect: Effect
    attributes: frozenset[str]
    llvm: str | None
    """The LLVM instruction, or `llvm.` intrinsic, that means the same."""

    @property
    def is_pure(self) -> bool:
        return not self.effect


OPS: dict[str, Op] = {}


def _rows(names: str, signature: str, effect: Effect = Effect.NONE, attributes: str = "") -> None:
    """Adds ops given as `name`, `name=` (spelt alike in LLVM) or `name=spelling`."""
    operands, result = signature.split("->")
    for entry in names.split():
        name, in_llvm, spelling = entry.partition("=")
        llvm = (spelling or name) if in_llvm else None
        OPS[name] = Op(name, tuple(operands.split()), result.strip(), effect, frozenset(attributes.split()), llvm)


_MEMORY = Effect.READS | Effect.WRITES
_COLLECTIVE = _MEMORY | Effect.CONVERGENT
_ACCESS = "align volatile order scope"

# Integers. `bounded` says that the operands need none of the care that makes the op total.
_rows("add= sub= mul=", "I I -> I", attributes="nsw nuw")
_rows("shl=", "I I -> I", attributes="nsw nuw bounded")
_rows("lshr= ashr= sdiv= udiv= srem= urem=", "I I -> I", attributes="bounded")
_rows("and= or= xor= smin=llvm.smin smax=llvm.smax umin=llvm.umin umax=llvm.umax", "I I -> I")
_rows("sadd_sat=llvm.sadd.sat uadd_sat=llvm.uadd.sat ssub_sat=llvm.ssub.sat usub_sat=llvm.usub.sat", "I I -> I")
_rows("abs=llvm.abs popcount=llvm.ctpop", "I -> I")
_rows("clz=llvm.ctlz ctz=llvm.cttz", "I -> I", attributes="nonzero")
_rows("bitreverse=llvm.bitreverse bswap=llvm.bswap", "I -> I")
_rows("fshl=llvm.fshl fshr=llvm.fshr", "I I I -> I")

# Floats. `approximate` allows an error of 2 ulp.
_rows("fadd= fsub= fmul=", "F F -> F", attributes="contract")
_rows("fdiv=", "F F -> F", attributes="approximate")
_rows("fmin=llvm.minnum fmax=llvm.maxnum fminimum=llvm.minimum fmaximum=llvm.maximum", "F F -> F")
_rows("copysign=llvm.copysign", "F F -> F")
_rows("fneg= fabs=llvm.fabs sqrt=llvm.sqrt floor=llvm.floor ceil=llvm.ceil", "F -> F")
_rows("ftrunc=llvm.trunc rint=llvm.rint round=llvm.round", "F -> F")
_rows("fma=llvm.fma", "F F F -> F")

# Comparisons and conversions
_rows("icmp=", "T T -> B", attributes="predicate")
_rows("fcmp=", "F F -> B", attributes="predicate")
_rows("select=", "B T T -> T")
_rows("trunc= sext=", "I -> J")
_rows("zext=", "I -> J", attributes="nneg")
_rows("fptrunc= fpext=", "F -> G")
_rows("fptosi= fptoui=", "F -> I", attributes="bounded")
_rows("sitofp= uitofp=", "I -> F")
_rows("bitcast=", "T -> U")
_rows("ptrtoint=", "P -> I")
_rows("inttoptr=", "I -> P")
_rows("field", "T -> U", attributes="index")

# Memory. A `pure` load is always safe and always gives the same value.
# Every pointer is generic; `offset` adds a signed index times `scale` bytes. A `small` one
# stays inside shared or private memory, so its index is far from wrapping.
_rows("offset", "P I -> P", attributes="scale small")
_rows("alloca", "-> ptr", Effect.PINNED, "size align name")
_rows("declare", "ptr -> void", Effect.WRITES, "variable")  # tells a debugger where a variable of the source lies
_rows("grow_stack", "I -> ptr", _MEMORY, "align")  # bytes, which last until the function returns
_rows("save_stack", "-> ptr", _MEMORY)
_rows("restore_stack", "ptr -> void", _MEMORY)  # gives back what grew since
_rows("load", "ptr -> T", Effect.READS, _ACCESS + " pure patient")  # a `patient` one may wait a while for a change
_rows("store", "ptr T -> void", Effect.WRITES, _ACCESS + " uncached")
_rows("atomic", "ptr T -> T", _MEMORY, "operation order scope")
_rows("cas", "ptr T T -> T", _MEMORY, "order scope")
_rows("fence", "-> void", _MEMORY, "scope")
_rows("copy", "ptr ptr I -> void", _MEMORY, "align overlap")
_rows("fill", "ptr i8 I -> void", Effect.WRITES, "align")
# It never faults. A `far` one stops at the second level; one with a second operand is skipped if that is
# false and the launch fits the caches.
_rows("prefetch", "ptr * -> void", Effect.WRITES, "to_write far")
_rows("in_space", "ptr -> i1", attributes="space")
_rows("shared_offset", "ptr -> i32")
_rows("shared_pointer", "i32 -> ptr")
_rows("map_shared", "i32 i32 -> i32")  # a shared offset and a rank: the same place in that block of the cluster

# The thread and its neighbours. Warp ops take the member mask first, as in PTX.
_rows("special", "-> i32", attributes="name")
_rows("context", "-> T", attributes="name")  # a value that the back end's runtime keeps for the block
_rows("clock", "-> i64", _MEMORY)
_rows("sleep", "i32 -> void", _MEMORY)
# A waiting loop has gone round, or ended. Unless it has a barrier, it `holds_up` the lanes that are outside it.
_rows("spin", "-> void", _MEMORY, "holds_up")
_rows("end_wait", "-> void", _MEMORY)
_rows("barrier", "i32 i32 -> void", _COLLECTIVE)  # number; threads, or 0 for all
_rows("barrier_count", "i32 i32 i1 -> i32", _COLLECTIVE)
_rows("barrier_arrive", "i32 i32 -> void", _COLLECTIVE)
_rows("cluster_arrive cluster_wait", "-> void", _COLLECTIVE)
_rows("shuffle", "i32 T i32 i32 -> T", _COLLECTIVE, "mode")  # value; PTX's b and c
_rows("ballot", "i32 i1 -> i32", _COLLECTIVE)
_rows("match", "i32 I -> i32", _COLLECTIVE)
_rows("warp_reduce", "i32 i32 -> i32", _COLLECTIVE, "operation")
_rows("active_mask", "-> i32", _COLLECTIVE)
_rows("sync_warp", "i32 -> void", _COLLECTIVE)
# Every lane's value is met when counting up from the least to the greatest, with wrap. They are 1 and 0 if unknown.
_rows("least_of_gang greatest_of_gang", "I -> I", Effect.PINNED)

# Tensor cores. A whole warp does these together, each lane with its registers of `layout/fragments.py`. `mma` takes
# those of A, B and C; `form` names a row of that table, and `operation` joins single bits. Each lane of
# `load_matrix` and `store_matrix` points to a row of 16 bytes, and has one register of each 8x8 matrix.
_rows("mma", "* -> T", Effect.CONVERGENT, "form saturate operation")
_rows("load_matrix", "ptr -> T", _COLLECTIVE, "transposed")
_rows("store_matrix", "ptr * -> void", _COLLECTIVE, "transposed")

# Four warps do `wgmma` together. It takes whether to add to the sums, B's descriptor, A's descriptor or four
# registers, and the sums. The result is ready after a wait that leaves no more than `pending` later groups.
_rows("wgmma", "i1 i64 * -> T", _COLLECTIVE, "form transpose_a transpose_b negate saturate")
_rows("fence_products commit_products", "-> void", _MEMORY)
_rows("wait_products", "-> void", _MEMORY, "pending")

# Copies that go on in the background. Of `size` bytes, so many come from the source and the rest are zeros. A wait
# returns when no more than `pending` of the thread's committed groups are unfinished.
_rows("copy_async", "ptr ptr i32 -> void", _MEMORY, "size")
_rows("commit_copies", "-> void", _MEMORY, "bulk")
_rows("wait_copies", "-> void", _MEMORY, "pending bulk")
# A bulk copy's `operation` is `load`, `store`, or a reduction of `element`s. `copy_tensor` takes a tensor map, a box
# in shared memory and its coordinates, and gives the box's size in bytes.
_rows("copy_bulk", "ptr ptr i32 -> void", _MEMORY, "operation element")
_rows("copy_tensor", "ptr ptr * -> i32", _MEMORY, "operation")

# Shaders. A `feature` of the device is only ever a branch's condition. `publish` waits for the members, offers them
# the thread's words, and gives those that came; `peek` takes that result and a lane, and reads one of its words.
_rows("feature", "-> i1", attributes="bit")
_rows("publish", "i32 * -> i32", _COLLECTIVE, "kind")
_rows("peek", "i32 i32 -> i32", _COLLECTIVE, "index")
# What a printer has of memory: a device's address in the `global` space, and a byte offset in `shared` and `local`.
# Fewer `bytes` than four are the low ones of an i32. An `update` is atomic, and `cas` takes the expected value last.
_rows("read", "I -> T", Effect.READS, "space bytes align volatile pure")
_rows("write", "I T -> void", Effect.WRITES, "space bytes align volatile")
_rows("update", "I T * -> T", _MEMORY, "space operation")
_rows("launch_word", "-> i32", attributes="index")
_rows("unpack_half", "i32 -> F")  # the low one
_rows("group_barrier", "-> void", _COLLECTIVE, "shared_only")
_rows("subgroup_barrier", "-> void", _COLLECTIVE)
_rows("subgroup_ballot", "i1 -> i32", _COLLECTIVE)
_rows("subgroup_shuffle", "i32 i32 -> i32", _COLLECTIVE)  # value; lane
# A B + C on 8 x 8 floats. It takes the lane's two elements of A and of B, and those of C in one value, low one first.
_rows("subgroup_product", "f32 f32 f32 f32 i64 -> i64", _COLLECTIVE)
_rows("clear_tile multiply_tile store_tile", "* -> void", _COLLECTIVE)  # see backend/shader/abi.py

# Vectors
_rows("splat", "T -> U")
_rows("extract", "T I -> U")
_rows("insert", "T U I -> T")
_rows("permute", "T T -> U", attributes="indices")
_rows("horizontal", "I -> J", attributes="operation")
_rows("masked_load", "ptr B T -> T", Effect.READS, "align")
_rows("masked_store", "ptr B T -> void", Effect.WRITES, "align")
_rows("gather", "P B -> T", Effect.READS, "align")
_rows("scatter", "P B T -> void", Effect.WRITES, "align")

# Control. `likely` is the index of the target that a branch nearly always takes.
_rows("phi", "* -> T", Effect.PINNED)
_rows("call", "ptr * -> T", _MEMORY, "pure")
_rows("jump", "-> void", Effect.TERMINATOR)
_rows("branch", "i1 -> void", Effect.TERMINATOR, "likely")
_rows("switch", "I -> void", Effect.TERMINATOR, "cases")  # the first target is the default
_rows("return", "* -> void", Effect.TERMINATOR)
_rows("exit unreachable", "-> void", Effect.TERMINATOR)
_rows("retire", "-> void", Effect.TERMINATOR)  # an exit whose target only says where it sits in the graph
_rows("trap", "-> void", Effect.TERMINATOR, "reason")

BARRIERS = frozenset({"barrier", "barrier_count", "barrier_arrive"})
STACK_OPS = frozenset({"grow_stack", "save_stack", "restore_stack"})
WARP_OPS = frozenset(name for name, op in OPS.items() if Effect.CONVERGENT in op.effect) - BARRIERS
WARP_MEETINGS = WARP_OPS - {"active_mask"}
"""Those whose lanes wait for each other."""
MATRIX_OPS = frozenset({"mma", "load_matrix", "store_matrix"})
CLUSTER_OPS = frozenset({"cluster_arrive", "cluster_wait", "map_shared"})
COMMUTATIVE = frozenset({"add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax"})
WARP_SIZE = 32
CLUSTER_RANK_SHIFT = 24
"""Above so many bits, a shared offset holds the rank of its block in the cluster."""
