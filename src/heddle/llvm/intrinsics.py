"""LLVM's generic intrinsics and NVVM's, as ops or as calls of the device library."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from heddle.ir.builder import Builder
from heddle.ir.nodes import FALSE, Const, Value, unsigned
from heddle.ir.ops import OPS, WARP_SIZE
from heddle.ir.types import F32, F64, I32, PTR, integer
from heddle.ir.warp import shuffle_source
from heddle.llvm.call_site import CallSite, unpack, unsupported

Rule = Callable[..., Value | list[Value] | None]
"""Takes the call site and the groups of its pattern."""

_RULES: list[tuple[re.Pattern[str], Rule]] = []
_TYPE_SUFFIX = re.compile(r"(\.(v\d+)?([ip]\d+|b?f\d+))+$")
_IGNORED = re.compile(
    r"llvm\.(lifetime|dbg|assume|experimental\.noalias|invariant|donothing|sideeffect|prefetch|nvvm\.prefetch"
    r"|var\.annotation|fake\.use|va_end)"
)
_DIRECT = {op.llvm: op for op in OPS.values() if op.llvm and op.llvm.startswith("llvm.")}
_DIRECT |= {
    f"llvm.{alias}": OPS[name]
    for alias, name in {
        "nearbyint": "rint",
        "roundeven": "rint",
        "fmuladd": "fma",
        "minimumnum": "fmin",
        "maximumnum": "fmax",
    }.items()
}
LIBRARY_MATH = "sin cos tan asin acos atan atan2 sinh cosh tanh exp exp2 exp10 log log2 log10 pow ldexp"
"""Intrinsics that no target has an instruction for; `llvm.sin.f32` is the library's `__heddle_sinf`."""


def is_ignored(name: str) -> bool:
    return bool(_IGNORED.match(name))


def read_intrinsic(site: CallSite, name: str) -> list[Value]:
    stem = name if name.startswith("llvm.nvvm.") else _TYPE_SUFFIX.sub("", name)
    if op := _DIRECT.get(stem):
        return [site.builder.op(op.name, *site.args[: len(op.operands)])]
    for pattern, rule in _RULES:
        if match := pattern.fullmatch(stem, len("llvm.")):
            result = rule(site, *match.groups())
            return result if isinstance(result, list) else [result] if result and site.result_types else []
    helper = "__heddle_" + name.removeprefix("llvm.").replace(".", "_")
    return unpack(site.builder, site.library(helper, *site.args, construct=f"the intrinsic `{name}`"))


def _rule(pattern: str) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        _RULES.append((re.compile(pattern), rule))
        return rule

    return register


@_rule(r"expect|expect\.with\.probability|launder\.invariant\.group|strip\.invariant\.group|canonicalize")
def _identity(site: CallSite) -> Value:
    return site.args[0]


@_rule(r"(is\.constant|objectsize)")
def _compile_time_query(site: CallSite, name: str) -> Value:
    return FALSE if name == "is.constant" else Const(site.result_types[0], 0 if unsigned(site.args[1]) else -1)


@_rule(f"({LIBRARY_MATH.replace(' ', '|')})")
def _library_math(site: CallSite, name: str) -> list[Value]:
    type = site.args[0].type
    if type not in (F32, F64):
        raise unsupported(f"`{name}` of a 16-bit float")
    return unpack(site.builder, site.library(f"__heddle_{name}{'f' * (type is F32)}", *site.args))


@_rule("powi")
def _integer_power(site: CallSite) -> list[Value]:
    site.args[1] = site.builder.op("sitofp", site.args[1], type=site.args[0].type)
    return read_intrinsic(site, "llvm.pow")


@_rule(r"(fpto[su]i)\.sat")
def _saturating_cast(site: CallSite, op: str) -> Value:
    if site.result_types[0].bits < 32:
        raise unsupported("a saturating conversion to fewer than 32 bits")
    return site.builder.op(op, site.args[0], type=site.result_types[0])


@_rule(r"([su])(add|sub|mul)\.with\.overflow")
def _checked_arithmetic(site: CallSite, sign: str, op: str) -> list[Value]:
    builder, wide = site.builder, integer(2 * site.args[0].type.bits)
    result = builder.op(op, *site.args)
    exact = builder.op(op, *(builder.resize(arg, wide, sign == "s") for arg in site.args))
    return [result, builder.compare("ne", exact, builder.resize(result, wide, sign == "s"))]


@_rule(r"([su])cmp")
def _three_way_compare(site: CallSite, sign: str) -> Value:
    builder = site.builder
    above, below = (builder.resize(builder.compare(sign + p, *site.args), site.result_types[0]) for p in ("gt", "lt"))
    return builder.op("sub", above, below)


@_rule(r"is\.fpclass")
def _classify(site: CallSite) -> Value:
    """The ten classes are runs of bit patterns: two of NaN, then from minus to plus infinity."""
    builder, type, wanted = site.builder, site.args[0].type, unsigned(site.args[1]) or 0
    normal = 1 << {"f16": 10, "bf16": 7, "f32": 23, "f64": 52}[str(type)]
    sign = 1 << type.bits - 1
    infinity, quiet = sign - normal, sign - normal // 2
    positive = [(0, 1), (1, normal), (normal, infinity), (infinity, infinity + 1)]
    runs = [
        (infinity + 1, quiet),
        (quiet, sign),
        *((a + sign, b + sign) for a, b in positive[::-1]),
        *positive,
    ]
    bits = builder.bitcast(site.args[0], integer(type.bits))
    result: Value = FALSE
    for index, (start, end) in enumerate(runs):
        if wanted >> index & 1:
            tested = builder.op("and", bits, sign - 1) if index < 2 else bits
            result = builder.op("or", result, builder.compare("ult", builder.op("sub", tested, start), end - start))
    return result


@_rule(r"vector\.reduce\.(add|mul|and|or|xor|[su]min|[su]max|fadd|fmul|fmin|fmax)")
def _reduce_vector(site: CallSite, op: str) -> Value:
    return reduce(partial(site.builder.op, op), site.args)


@_rule(r"va_(start|copy)")
def _variable_arguments(site: CallSite, kind: str) -> None:
    """A `va_list` is a pointer into the buffer that is the function's last parameter."""
    builder = site.builder
    builder.store(site.args[0], builder.function.params[-1] if kind == "start" else builder.load(PTR, site.args[1]))


@_rule(r"stack(save|restore)")
def _stack(site: CallSite, action: str) -> Value:
    return site.builder.op(f"{action}_stack", *site.args)


@_rule("ptrmask")
def _mask_pointer(site: CallSite) -> Value:
    builder, (pointer, mask) = site.builder, site.args
    dropped = builder.op("and", builder.bitcast(pointer, mask.type), builder.invert(mask))
    return builder.offset(pointer, builder.op("sub", 0, dropped))


@_rule(r"mem(cpy|move|set)(?:\.inline)?")
def _bulk_memory(site: CallSite, kind: str) -> None:
    attrs: dict[str, Any] = {"overlap": True} if kind == "move" else {}
    site.builder.op("fill" if kind == "set" else "copy", *site.args[:3], align=site.alignment, **attrs)


@_rule(r"trap|debugtrap|ubsantrap")
def _trap(site: CallSite) -> None:
    site.leave("trap", reason="instruction")


@_rule(r"heddle\.(clear|multiply|store)\.tile")
def _tile(site: CallSite, action: str) -> None:
    site.builder.op(f"{action}_tile", *site.args)


@_rule(r"nvvm\.exit")
def _exit(site: CallSite) -> None:
    site.leave("exit")


@_rule(r"nvvm\.(is_explicit_cluster)")
@_rule(r"nvvm\.read\.ptx\.sreg\.(.*)")
def _special_register(site: CallSite, name: str) -> Value:
    return site.builder.resize(special_register(site.builder, name), site.result_types[0])


def special_register(builder: Builder, name: str) -> Value:
    """What PTX's `%name` reads."""
    name = name.replace("_", ".")
    if re.fullmatch(r"n?(tid|ctaid)\.[xyz]|laneid|warpid|n?smid|(dynamic|total)\.smem\.size", name):
        return builder.special(name)
    if name in ("clock", "clock64", "globaltimer", "globaltimer.lo"):
        return builder.op("clock")
    if name in ("warpsize", "nwarpid"):
        return Const(I32, WARP_SIZE if name == "warpsize" else 64)
    if match := re.fullmatch(r"lanemask\.(eq|lt|le|gt|ge)", name):
        lane = builder.special("laneid")
        pattern = {"eq": 1, "ge": -1, "lt": -1, "gt": -2, "le": -2}[match[1]]
        mask = builder.op("shl", pattern, lane)
        return builder.invert(mask) if match[1][0] == "l" else mask
    if name in ("cluster.nctaid.x", "cluster.nctaid.y", "cluster.nctaid.z", "is.explicit.cluster"):
        return builder.special(name)
    if match := re.fullmatch(r"(n?)clusterid\.([xyz])|cluster\.ctaid\.[xyz]", name):
        axis = name[-1]
        blocks = builder.special(f"{match[1] or ''}ctaid.{axis}"), builder.special(f"cluster.nctaid.{axis}")
        return builder.op("udiv" if match[2] else "urem", *blocks)
    if name in ("cluster.ctarank", "cluster.nctarank"):
        total: Value = Const(I32, int(name == "cluster.nctarank"))
        for axis in "zyx":
            total = builder.op("mul", total, builder.special(f"cluster.nctaid.{axis}"))
            if name == "cluster.ctarank":
                total = builder.op("add", total, special_register(builder, f"cluster.ctaid.{axis}"))
        return total
    raise unsupported(f"the special register `%{name}`")


@_rule(r"nvvm\.barrier\.cta\.(sync|arrive|red\.popc|red\.and|red\.or)(?:\.aligned)?\.(all|count)")
def _barrier(site: CallSite, kind: str, extent: str) -> Value:
    builder, number = site.builder, site.args[0]
    threads = site.args[1] if extent == "count" else Const(I32, 0)
    if not kind.startswith("red"):
        return builder.op("barrier" if kind == "sync" else "barrier_arrive", number, threads)
    vote = builder.invert(site.args[-1]) if kind == "red.and" else site.args[-1]
    count = builder.op("barrier_count", number, threads, vote)
    return count if kind == "red.popc" else builder.compare("eq" if kind == "red.and" else "ne", count, 0)


@_rule(r"nvvm\.barrier\.cluster\.(arrive|wait)(?:\.relaxed)?(?:\.aligned)?")
def _cluster_barrier(site: CallSite, action: str) -> None:
    site.builder.op(f"cluster_{action}")


def _members(site: CallSite, synchronising: str | None) -> Value:
    return site.args.pop(0) if synchronising else site.builder.op("active_mask")


@_rule(r"nvvm\.shfl(\.sync)?\.(idx|up|down|bfly)\.[if]32(p?)")
def _shuffle(site: CallSite, synchronising: str | None, mode: str, predicate: str) -> list[Value]:
    builder = site.builder
    result = builder.op("shuffle", _members(site, synchronising), *site.args, mode=mode)
    if not predicate:
        return [result]
    return [result, shuffle_source(builder, mode, builder.special("laneid"), *site.args[1:])[1]]


@_rule(r"nvvm\.vote\.(all|any|uni|ballot)(\.sync)?")
def _vote(site: CallSite, kind: str, synchronising: str | None) -> Value:
    builder, members = site.builder, _members(site, synchronising)

    def nobody(vote: Value) -> Value:
        return builder.compare("eq", builder.op("ballot", members, vote), 0)

    vote = site.args[0]
    if kind == "ballot":
        return builder.op("ballot", members, vote)
    if kind == "uni":
        return builder.op("or", nobody(vote), nobody(builder.invert(vote)))
    return nobody(builder.invert(vote)) if kind == "all" else builder.invert(nobody(vote))


@_rule(r"nvvm\.match\.(any|all)\.sync\.i\d+p?")
def _match(site: CallSite, kind: str) -> list[Value]:
    builder, members = site.builder, site.args[0]
    alike = builder.op("match", *site.args)
    if kind == "any":
        return [alike]
    agreed = builder.compare("eq", alike, builder.op("ballot", members, 1))
    return [builder.op("select", agreed, alike, 0), agreed]


@_rule(r"nvvm\.redux\.sync\.(add|and|or|xor|u?min|u?max)")
def _reduce(site: CallSite, operation: str) -> Value:
    operation = "s" + operation if operation in ("min", "max") else operation
    return site.builder.op("warp_reduce", site.args[1], site.args[0], operation=operation)


@_rule(r"nvvm\.(activemask|bar\.warp\.sync|nanosleep)")
def _renamed(site: CallSite, name: str) -> Value:
    op = {"activemask": "active_mask", "bar.warp.sync": "sync_warp", "nanosleep": "sleep"}[name]
    return site.builder.op(op, *site.args)


@_rule(r"nvvm\.membar\.(cta|gl|sys)")
def _fence(site: CallSite, level: str) -> None:
    site.builder.op("fence", scope={"cta": "block", "gl": "device", "sys": "system"}[level])


@_rule(r"nvvm\.isspacep\.(global|shared|local|const)")
def _in_space(site: CallSite, space: str) -> Value:
    return site.builder.op("in_space", site.args[0], space="constant" if space == "const" else space)


@_rule(r"nvvm\.isspacep\.shared\.cluster")
def _in_cluster(site: CallSite) -> Value:
    return site.builder.op("in_space", site.args[0], space="cluster")


@_rule(r"nvvm\.ldu\.global\..*")
def _load_uniform(site: CallSite) -> list[Value]:
    builder = site.builder
    return [builder.load(type, builder.offset(site.args[0], i, type.size)) for i, type in enumerate(site.result_types)]


@_rule(r"nvvm\.atomic\.(\w+)\.gen\.([if])\.(cta|sys)\..*")
def _scoped_atomic(site: CallSite, name: str, kind: str, scope: str) -> Value:
    attrs: dict[str, Any] = {"order": "relaxed", "scope": "block" if scope == "cta" else "system"}
    if name == "cas":
        return site.builder.op("cas", *site.args, **attrs)
    names = {"exch": "exchange", "max": "smax", "min": "smin", "inc": "increment", "dec": "decrement"}
    operation = "fadd" if kind == "f" else names.get(name, name)
    return site.builder.op("atomic", *site.args, operation=operation, **attrs)
