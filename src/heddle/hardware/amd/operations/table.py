"""The table of opcodes. The other modules of this package add those that touch only registers.

A row's operands are `results=sources`, a letter each. w is a word, i a signed one, f a float, h a half, d two words,
m a mask of lanes, l a label, and a digit a list of 2 to that power of words. `implicit` names the last, which a program
leaves out.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

_BOTH_OFFSETS, _CACHING = ("offset0", "offset1"), ("glc", "slc", "sc0", "sc1", "nt")


class Operation(NamedTuple):
    unit: str
    operands: str
    compute: Callable[..., Any] | None = None
    implicit: str = "="
    options: tuple[str, ...] = ()
    size: int = 0
    """The bytes of each lane's access, or an MFMA's side."""


OPERATIONS = {
    "s_endpgm": Operation("control", "="),
    "s_barrier": Operation("control", "="),
    "s_nop": Operation("control", "=w"),
    "s_waitcnt": Operation("control", "=", options=("vmcnt", "lgkmcnt", "expcnt")),
    "ds_bpermute_b32": Operation("LDS", "w=ww", options=("offset",), size=4),
    "s_branch": Operation("branch", "=l", lambda: True),
}
for _size, _loads, _store in (
    (1, "ubyte sbyte", "byte"),
    (2, "ushort sshort", "short"),
    *((size, name, name) for size, name in ((4, "dword"), (8, "dwordx2"), (16, "dwordx4"))),
):
    _list, _options, _bits = _size // 8, ("offset", *_CACHING), 8 * _size
    for _name in _loads.split():
        OPERATIONS[f"global_load_{_name}"] = Operation("global", f"{_list}=dd", None, "=", _options, _size)
    OPERATIONS[f"global_store_{_store}"] = Operation("global", f"=d{_list}d", None, "=", _options, _size)
    OPERATIONS[f"ds_read_{'u' if _size < 4 else 'b'}{_bits}"] = Operation(
        "LDS", f"{_list}=w", None, "=", ("offset",), _size
    )
    OPERATIONS[f"ds_write_b{_bits}"] = Operation("LDS", f"=w{_list}", None, "=", ("offset",), _size)
    for _pair in ("2", "2st64") if _size in (4, 8) else ():
        for _name, _operands in (("read", f"{_list + 1}=w"), ("write", f"=w{_list}{_list}")):
            OPERATIONS[f"ds_{_name}{_pair}_b{_bits}"] = Operation("LDS", _operands, None, "=", _BOTH_OFFSETS, _size)
for _list in range(5):
    OPERATIONS["s_load_dword" + f"x{2**_list}" * bool(_list)] = Operation("constant", f"{_list}=dw", size=4 << _list)


def rows(unit: str, operands: str, implicit: str = "=", **functions: Callable[..., Any]) -> None:
    for name, compute in functions.items():
        OPERATIONS[f"{'v' if unit == 'vector' else 's'}_{name}"] = Operation(unit, operands, compute, implicit)


def same(value: Any) -> Any:
    return value


def with_carry(total: Any) -> Any:
    return total, total >> 32 != 0
