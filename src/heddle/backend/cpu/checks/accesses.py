"""Has the checker look at each access, and say which address it may use."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container

from heddle.backend.cpu.abi import BULK_OPERATIONS
from heddle.backend.cpu.checks.abi import SiteFlags
from heddle.backend.cpu.checks.roots import Roots
from heddle.backend.cpu.checks.tables import Tables, size_of
from heddle.ir.builder import Builder, Operand
from heddle.ir.cfg import Dominators
from heddle.ir.nodes import TRUE, Const, Function, Instr, Value, Variable, moved_type, unsigned
from heddle.ir.types import I32, I64, integer
from heddle.passes.call_graph import callee_of
from heddle.passes.pointers import Spaces, strip_constant_offsets

READS, WRITES = SiteFlags.READS, SiteFlags.WRITES
_ROW_BYTES, _ROWS = 16, 8
_ACQUIRING, _RELEASING = ("acquire", "acq_rel", "seq_cst"), ("release", "acq_rel", "seq_cst")
_WIDEST_ALIGNMENT = 16


def is_private(root: Value | None) -> bool:
    """Whether no other thread can change it."""
    return root is not None and (not isinstance(root, Variable) or "read_only" in root.flags)


class AccessChecks:
    def __init__(self, function: Function, tables: Tables, polls: Container[Instr]) -> None:
        self._tables = tables
        self._polls = polls
        self._spaces = Spaces(function)
        self._users = function.users()
        self._peeks = _reads_ahead_of_atomics(function)
        self.roots = Roots(function)
        # Rewriting replaces operands, and the analyses know the old ones.
        self._operands = {instr: list(instr.args) for instr in function.instructions()}

    def lower(self, builder: Builder, instr: Instr) -> Value | None:
        call, args = self._tables.call, instr.args
        match instr.op:
            case "load" | "store" if not (instr.is_ordered or instr in self._polls or instr in self._peeks):
                if not instr.is_pure:
                    self._plain(builder, instr)
            case "load" | "store" | "atomic" | "cas":
                return self._ordered(builder, instr)
            case "fence":
                call(builder, "fence", self._tables.site(builder, _scope(instr)))
            case "copy" | "fill":
                return self._bulk(builder, instr)
            case "copy_async":
                size = instr.attrs["size"]
                present = builder.resize(builder.op("umin", args[2], size), I64)
                target = self._pointer(builder, instr, 0, WRITES, size, size)
                return call(
                    builder, "copy_async", *target, *self._pointer(builder, instr, 1, READS, present, size), present
                )
            case "commit_copies" | "wait_copies" if "bulk" not in instr.attrs:
                call(builder, instr.op, *([instr.attrs["pending"]] if instr.op == "wait_copies" else []))
            case "load_matrix" | "store_matrix":
                self._rows(builder, instr)
            case "prefetch":
                return instr
            case "call" if callee := callee_of(instr):
                return None if callee.blocks else self._runtime_call(builder, instr, callee.name)
        return None

    def _pointer(
        self, builder: Builder, instr: Instr, index: int, flags: SiteFlags, size: Operand, align: int
    ) -> tuple[Value, Value]:
        """The site of an operand, and the operand once it has been held to the bounds of its variable."""
        original, pointer = self._operands[instr][index], instr.args[index]
        root, extent = self.roots[original], Const(I64, size) if isinstance(size, int) else size
        if is_private(root):
            flags, align = flags | SiteFlags.PRIVATE, 1
        elif self._spaces[original] == "shared":
            flags |= SiteFlags.SHARED
        known = unsigned(extent) or 0
        site = self._tables.site(builder, flags, known if known < 1 << 32 else 0, min(align, _WIDEST_ALIGNMENT))
        if root is None:
            return site, pointer
        start, constant = strip_constant_offsets(original)
        offset: Value = Const(I64, constant)
        if start is not root:
            offset = builder.op("sub", builder.bitcast(pointer, I64), builder.bitcast(root, I64))
        room = builder.op("usub_sat", Const(I64, size_of(root)), offset)
        is_outside = builder.compare("ugt", extent, room)
        if start is root and known:
            is_outside = TRUE if not 0 <= constant <= size_of(root) - known else builder.invert(TRUE)

        def outside() -> list[Value]:
            return [self._tables.call(builder, "outside", site, self._tables.object(root), offset, extent)]

        return site, builder.either(is_outside, outside, lambda: [pointer], likely=1)[0]

    def _is_private(self, instr: Instr, index: int = 0) -> bool:
        return is_private(self.roots[self._operands[instr][index]])

    def _plain(self, builder: Builder, instr: Instr) -> None:
        is_store = instr.op == "store"
        flags = WRITES if is_store else READS | SiteFlags.MERGES * self._sets_bit_field(instr)
        site, pointer = self._pointer(builder, instr, 0, flags, moved_type(instr).size, instr.attrs["align"])
        if not self._is_private(instr):
            pointer = self._tables.call(
                builder, "access", site, pointer, _bits(builder, instr.args[1]) if is_store else 0
            )
        instr.args[0] = pointer

    def _sets_bit_field(self, load: Instr) -> bool:
        """Whether the value is only masked and stored back, perhaps with other bits."""
        path = [load]
        while len(path) < 4 and len(users := self._users[path[-1]]) == 1:
            path += users
        ops = [instr.op for instr in path[1:]]
        if ops[:2] != ["and", "store"] and ops not in (["and", "or", "store"], ["and", "add", "store"]):
            return False
        return isinstance(path[1].args[1], Const) and self._operands[path[-1]][0] is self._operands[load][0]

    def _ordered(self, builder: Builder, instr: Instr) -> Value | None:
        size = (moved_type(instr) if instr.op in ("load", "store") else instr.type).size
        site, pointer = self._pointer(builder, instr, 0, self._manner(instr), size, instr.attrs.get("align", size))
        if self._is_private(instr):
            instr.args[0] = pointer
            return None
        real = self._tables.call(builder, "prepare", site, pointer)
        if instr.op == "store":  # As an exchange, it tells whether it changed anything.
            bits = builder.bitcast(instr.args[1], integer(8 * size))
            result = builder.op("atomic", real, bits, operation="exchange", order=instr.attrs.get("order", "relaxed"))
        else:
            result = builder.like(instr, [real, *instr.args[1:]])
        written, changed = _outcome(builder, instr, result)
        self._tables.call(builder, "ordered", site, pointer, builder.resize(written, I32), builder.resize(changed, I32))
        return result

    def _manner(self, instr: Instr) -> SiteFlags:
        flags, order = SiteFlags.ORDERED | _scope(instr), instr.attrs.get("order")
        is_used = instr.op != "store" and (bool(self._users[instr]) or order in _ACQUIRING)
        if instr.op != "load":
            flags |= WRITES | SiteFlags.RELEASES * (order in _RELEASING)
        if instr.op != "store" and (is_used or instr.attrs.get("operation") != "exchange"):
            flags |= READS | SiteFlags.ACQUIRES * is_used
        if instr in self._polls:
            return flags | SiteFlags.POLLS
        return flags | SiteFlags.VOLATILE * ("volatile" in instr.attrs and not order and instr not in self._peeks)

    def _bulk(self, builder: Builder, instr: Instr) -> Value | None:
        size, align = builder.resize(instr.args[2], I64), instr.attrs["align"]
        target = self._pointer(builder, instr, 0, WRITES, size, align)
        if instr.op == "fill":
            return self._tables.call(builder, "fill", *target, builder.resize(instr.args[1], I32), size)
        source = self._pointer(builder, instr, 1, READS, size, align)
        is_safe = all(
            self._is_private(instr, i) and side[1] is instr.args[i] for i, side in enumerate((target, source))
        )
        return None if is_safe else self._tables.call(builder, "copy", *target, *source, size)

    def _rows(self, builder: Builder, instr: Instr) -> None:
        """Only the first lanes give an address."""
        is_store = instr.op == "store_matrix"
        count = len(instr.args) - 1 if is_store else len(instr.type.members) or 1

        def checked() -> list[Value]:
            site, row = self._pointer(builder, instr, 0, WRITES if is_store else READS, _ROW_BYTES, _ROW_BYTES)
            return [self._tables.call(builder, "access", site, row, 0)]

        gives_row = builder.compare("ult", builder.special("laneid"), _ROWS * count)
        instr.args[0] = builder.either(gives_row, checked, lambda: [instr.args[0]])[0]

    def _runtime_call(self, builder: Builder, instr: Instr, name: str) -> Value | None:
        call, site, args = self._tables.call, self._tables.site, instr.args[1:]
        if name in ("malloc", "free", "vprintf"):
            return call(builder, name, site(builder, READS), *args)
        if name not in ("__heddle_copy_bulk", "__heddle_copy_tensor"):
            return None
        operation = BULK_OPERATIONS[unsigned(args[3 if name.endswith("bulk") else 2]) or 0]
        reduces = operation not in ("load", "store")
        writing, reading = site(builder, WRITES | SiteFlags.ORDERED * reduces), site(builder, READS)
        if name.endswith("bulk"):
            return call(builder, "copy_bulk", writing, args[0], reading, *args[1:])
        return call(builder, "copy_tensor", writing, reading, *args)


def _scope(instr: Instr) -> SiteFlags:
    return SiteFlags.IN_BLOCK if instr.attrs.get("scope") == "block" else SiteFlags(0)


def _bits(builder: Builder, value: Value) -> Value:
    return builder.resize(builder.bitcast(value, integer(value.type.bits)), I64)


def _outcome(builder: Builder, instr: Instr, old: Value) -> tuple[Value, Value]:
    """Whether the access wrote, and whether that may have changed anything."""
    if instr.op == "load":
        return builder.invert(TRUE), builder.invert(TRUE)
    operand, operation = _bits(builder, instr.args[-1]), instr.attrs.get("operation", "exchange")
    written = builder.compare("eq", old, instr.args[1]) if instr.op == "cas" else TRUE
    if operation == "exchange":
        return written, builder.compare("ne", _bits(builder, old), operand)
    if operation == "or":
        return written, builder.compare("ne", builder.op("or", _bits(builder, old), operand), _bits(builder, old))
    changed = builder.compare("ne", operand, 0) if operation in ("add", "sub", "xor") else TRUE
    return written, changed


def _reads_ahead_of_atomics(function: Function) -> set[Instr]:
    """Plain loads that only guess at what an atomic on the same word will find, as a compare-and-swap loop begins."""
    atomics: dict[Value, list[Instr]] = defaultdict(list)
    for instr in function.instructions():
        if instr.op in ("atomic", "cas"):
            atomics[instr.args[0]].append(instr)
    if not atomics:
        return set()
    dominators = Dominators(function.blocks[0])

    def precedes(load: Instr, atomic: Instr) -> bool:
        if load.block is atomic.block:
            return load.block.body.index(load) < load.block.body.index(atomic)
        return dominators.dominates(load.block, atomic.block)

    loads = (instr for instr in function.instructions() if instr.op == "load" and not instr.is_pure)
    return {load for load in loads if any(precedes(load, atomic) for atomic in atomics.get(load.args[0], ()))}
