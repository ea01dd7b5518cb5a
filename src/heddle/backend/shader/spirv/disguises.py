"""Which values a driver must not understand, since NVIDIA's (580) would simplify their instruction wrongly.

The printer adds to each a zero that only the launch reveals, or shifts it by that.
`python -m fuzz peepholes` looks for such faults.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from heddle.ir.nodes import Function, Instr, Value, is_op, signed, unsigned
from heddle.ir.types import I32, I64

_DEEPEST_SWAP = 6

Users = Mapping[Value, Sequence[Instr]]


class Disguises:
    def __init__(self, function: Function) -> None:
        users = function.users()
        cut = _cut_from_wide_values(function, users)
        self.operands = {it: found for it in function.instructions() if (found := _misread_operands(it, cut))}
        self.narrow_reads = {it for it in function.instructions() if _is_narrow_number(it, users)}


def _misread_operands(instr: Instr, cut: set[Instr]) -> Sequence[Value]:
    """Each comment says what the driver would do."""
    args, wide = instr.args, bool(instr.args) and instr.args[0].type is I64
    match instr.op:
        case "fdiv" if "approximate" not in instr.attrs:  # Multiply by a constant's reciprocal.
            return args
        case "and" if wide or instr in cut:  # Make a boolean of the lowest of 64 bits, and lose it.
            return [arg for arg in args if unsigned(arg) == 1]
        case "or" | "xor" | "add" if _swaps_low_bytes(*args):  # Use its 16-bit swap, which ignores the operand.
            return args[:1]
        case "add" | "sub" if wide and _resembles_rotation(instr):  # Rotate.
            return args[:1]
        # The next two: see a saturating difference or sum, and leave its high word unset.
        case "sub" if wide and (least := is_op(args[1], "select")) and args[0] in least.args:
            return args[1:]
        case "select" if instr.type is I64 and any(is_op(arm, "add", "sub") for arm in args):
            return [arm for arm in args[1:] if signed(arm) in (0, -1)]
        case "shl" | "mul" if wide and (scaling := _scaling(instr)) and scaling[1] == 1 << 31:  # Take it as negative.
            return scaling[:1]
        case "icmp" if wide and instr.attrs["predicate"].startswith("s") and any(map(_scaling, args)):
            return [arg for arg in args if unsigned(arg) is not None]  # Compare in an odd width, without a sign.
    return ()


def _is_narrow_number(instr: Instr, users: Users) -> bool:
    """The driver would compute with it in 8 or 16 bits, where it wraps wrongly and cannot compile some ops."""
    return instr.op == "read" and instr.attrs["bytes"] < 4 and not _is_only_moved(instr, users)


def _is_only_moved(value: Value, users: Users, steps: int = 2) -> bool:
    """Whether it is only stored again, or taken as the bits of a half float, perhaps after a mask and a shift."""
    return all(
        user.op in ("write", "unpack_half", "bitcast")
        or (steps > 0 and user.op in ("and", "shl") and _is_only_moved(user, users, steps - 1))
        for user in users[value]
    )


def _cut_from_wide_values(function: Function, users: Users) -> set[Instr]:
    """The words that may be computed from a part of 64 bits, once the driver has inlined every call."""
    work: list[Value] = [*function.params]
    work += (it for it in function.instructions() if it.op == "call" or (it.op == "trunc" and it.args[0].type is I64))
    found = set[Instr]()
    for value in work:
        fresh = [user for user in users[value] if user.type is I32 and user.op != "read" and user not in found]
        found.update(fresh)
        work += fresh
    return found


def _swaps_low_bytes(left: Value, right: Value) -> bool:
    return any(
        (source, 0) in _sources(high, 1)
        for low, high in ((left, right), (right, left))
        for source, byte in _sources(low, 0)
        if byte == 1
    )


def _sources(value: Value, byte: int, depth: int = _DEEPEST_SWAP) -> Iterator[tuple[Value, int]]:
    """Each value that a byte passes through, with its place there, when it is only moved and masked."""
    if not 0 <= byte < value.type.bits // 8 or unsigned(value) is not None:
        return
    yield value, byte
    if depth and (moved := is_op(value, "and", "zext", "sext", "trunc")):
        for arg in moved.args:
            yield from _sources(arg, byte, depth - 1)
    elif depth and (shift := is_op(value, "shl", "lshr", "ashr")):
        bytes_moved, bits_moved = divmod(unsigned(shift.args[1]) or 1, 8)
        if not bits_moved:
            yield from _sources(shift.args[0], byte + (-bytes_moved if shift.op == "shl" else bytes_moved), depth - 1)


def _scaling(value: Value) -> tuple[Value, int] | None:
    """What a value is an even multiple of, and the factor."""
    if not (instr := is_op(value, "shl", "mul", "add")):
        return None
    (left, right), number = instr.args, unsigned(instr.args[1])
    if instr.op == "add":
        return (left, 2) if left is right else None
    factor = 1 << number % 64 if instr.op == "shl" and number else number
    return (left, factor) if factor and factor % 2 == 0 else None


def _resembles_rotation(sum: Instr) -> bool:
    for up, down in (sum.args, sum.args[::-1]):
        scaling, shift = _scaling(up), is_op(down, "lshr", "ashr")
        if scaling and shift and shift.args[0] is scaling[0]:
            return (sum.op, shift.op) != ("add", "lshr") or scaling[1].bit_count() > 1
    return False
