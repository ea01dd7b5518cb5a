"""Unrolls small loops whose step is known only at run time, such as grid-stride loops.

A thread waits for each load before its next round, so such a loop leaves most of the memory's bandwidth idle. LLVM
will not unroll it, since the count of rounds takes a division. Here the exit test alone is run three rounds ahead.
While it passes, four rounds run as one block, which starts with the loads that no store can affect. The last rounds
share that loop: with one of their own, NVIDIA's assembler gives a stencil 56 registers for 32, and it loses a third.

Takes optimised LLVM IR, and changes only loops of one block.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from heddle.llvm.syntax import NAME

_ROUNDS = 4
_MOST_INSTRUCTIONS = 160
_MOST_EARLY_LOADS = 16

_FUNCTION = re.compile(r"^define .*\{\n(?:.*\n)*?\}$", re.MULTILINE)
_BLOCK = re.compile(rf"^({NAME}):.*\n((?:  .*\n)+)", re.MULTILINE)
_VALUE = re.compile(rf"%{NAME}")
_BRANCH = re.compile(rf"  br i1 (%{NAME}), label (%{NAME}), label (%{NAME})(?:.*!llvm\.loop (!\d+))?")
_INPUT = rf"\[ ([^\[\] ]+), (%{NAME}) \]"
_PHI = re.compile(rf"  (%{NAME}) = phi (?:[a-z]+ )*?(i\d+|float|double|ptr) {_INPUT}, {_INPUT}(?!, \[)")
_DEFINITION = re.compile(rf"  (%{NAME}) = (\w+) (.*)")
_HARMLESS = ("add", "sub", "icmp", "zext", "sext", "trunc", "and", "or")
_ADDRESSING = (*_HARMLESS, "mul", "shl", "getelementptr")
_INPUT_PARAMETER = re.compile(rf"ptr noalias [^,%]*readonly[^%]*(%{NAME})")
_ADDRESS = re.compile(rf"(%{NAME}) = getelementptr .*?, ptr (%{NAME})")
_POISON_FLAGS = re.compile(r"\b(nuw|nsw|nneg|disjoint|samesign) ")
_UNFIT = re.compile(
    r"\b(volatile|atomic|atomicrmw|cmpxchg|fence|sideeffect|alloca|phi)\b"
    r"|@(?!llvm\.)[^ ]*\(|@llvm\.(experimental|nvvm\.(bar|shfl|vote|match|redux|activemask|membar|wmma|mma))"
)


class _Phi(NamedTuple):
    type: str
    first: str
    origin: str
    following: str


class _Loop(NamedTuple):
    label: str
    phis: dict[str, _Phi]
    body: list[str]
    probe: list[str]
    """The lines that the exit test depends on, in any round."""
    condition: str
    goes_on_if: str
    exit: str


def unroll_strided_loops(text: str) -> str:
    kept = _kept_loops(text)

    def in_function(function: re.Match[str]) -> str:
        code = function[0]
        labels = [block[1] for block in _BLOCK.finditer(code) if f"label %{block[1]}" in block[2]]
        for number, label in enumerate(labels):
            block = _BLOCK.match(code, code.index(f"\n{label}:") + 1)
            if block and (loop := _read(f"%{label}", block[2].splitlines(), kept)):
                code = _rewrite(loop, code[: block.start()], code[block.end() :], f"ahead{number}") or code
        return code

    return _FUNCTION.sub(in_function, text)


def _read(label: str, lines: Sequence[str], kept: set[str]) -> _Loop | None:
    branch = _BRANCH.match(lines[-1])
    if not branch or len(lines) > _MOST_INSTRUCTIONS or (branch[2] == label) == (branch[3] == label):
        return None
    phis = {}
    for match in filter(None, map(_PHI.match, lines)):
        outer, inner = (match.group(5, 6), match[3]) if match[4] == label else (match.group(3, 4), match[5])
        phis[match[1]] = _Phi(match[2], outer[0], outer[1], inner)
    body = list(lines[len(phis) : -1])
    if any(map(_UNFIT.search, body)) or not any(" = load " in line for line in body) or branch[4] in kept:
        return None
    if (probe := _probe(branch[1], phis, body)) is None:
        return None
    goes_on_if, exit = ("true", branch[3]) if branch[2] == label else ("false", branch[2])
    return _Loop(label, phis, body, probe, branch[1], goes_on_if, exit)


def _kept_loops(module: str) -> set[str]:
    """By `#pragma unroll 1`, or as what is left of a loop that LLVM has unrolled."""
    marks = set(re.findall(r'^(!\d+) = !\{!"llvm\.loop\.unroll\.disable"\}', module, re.MULTILINE))
    loops = re.findall(r"^(!\d+) = distinct !\{(.*)\}", module, re.MULTILINE)
    return {node for node, parts in loops if not marks.isdisjoint(parts.split(", "))}


def _probe(condition: str, phis: Mapping[str, _Phi], body: Sequence[str]) -> list[str] | None:
    """None unless it is harmless arithmetic on a counter with a run-time step."""
    defined = {match[1]: match for match in map(_DEFINITION.match, body) if match}
    needed, pending = set(), [condition]
    while pending:
        if (name := pending.pop()) not in needed:
            needed.add(name)
            pending += (
                [phis[name].following] if name in phis else _VALUE.findall(defined[name][3]) if name in defined else []
            )
    lines = [match for name, match in defined.items() if name in needed]
    steps = (defined.get(phi.following) for name, phi in phis.items() if name in needed)
    is_strided = any(step and step[2] in ("add", "sub") and len(_VALUE.findall(step[3])) == 2 for step in steps)
    if not is_strided or any(line[2] not in _HARMLESS for line in lines):
        return None
    return [_POISON_FLAGS.sub("", line[0]) for line in lines]


class _Rounds:
    """Copies of a loop's lines, one round after another."""

    def __init__(self, loop: _Loop, lines: Sequence[str], count: int, start: Mapping[str, str], prefix: str) -> None:
        self.lines: list[str] = []
        self.conditions: list[str] = []
        self.following = dict(start)
        for _ in range(count):
            self._names = dict(self.following)
            for line in lines:
                if match := _DEFINITION.match(line):
                    self._names[match[1]] = f"%{prefix}.{len(self.lines)}"
                self.lines.append(_VALUE.sub(lambda value: self.last(value[0]), line))
            self.conditions.append(self.last(loop.condition))
            self.following = {name: self.last(phi.following) for name, phi in loop.phis.items()}

    def last(self, value: str) -> str:
        return self._names.get(value, value)


def _loads_first(lines: Sequence[str], inputs: set[str]) -> list[str]:
    """`inputs` are pointers to what nothing writes. Every line is sure to run, so any may run sooner."""
    stores = any(line.startswith("  store ") or "llvm.mem" in line for line in lines)
    early, late, pending, loads = list[str](), list[str](), set[str](), 0
    for line in lines:
        match = _DEFINITION.match(line)
        operands = _VALUE.findall(match[3]) if match else []
        is_input = bool(match) and not inputs.isdisjoint(operands)
        if match and is_input and match[2] == "getelementptr":
            inputs = inputs | {match[1]}
        is_free_load = bool(match and match[2] == "load") and (is_input or not stores) and loads < _MOST_EARLY_LOADS
        if match and pending.isdisjoint(operands) and (is_free_load or match[2] in _ADDRESSING):
            early.append(line)
            loads += is_free_load
        else:
            late.append(line)
            pending.update([match[1]] if match else [])
    return early + late


def _rewrite(loop: _Loop, before: str, after: str, prefix: str) -> str | None:
    """None if a value of unknown type is used after the loop."""
    types = {value: phi.type for name, phi in loop.phis.items() for value in (name, phi.following)}
    mentioned = set(_VALUE.findall(before + after))
    defined = [*loop.phis, *(match[1] for match in map(_DEFINITION.match, loop.body) if match)]
    results = [name for name in defined if name in mentioned]
    if any(name not in types for name in results):
        return None
    start = {name: f"%{prefix}.start{n}" for n, name in enumerate(loop.phis)}
    probe = _Rounds(loop, loop.probe, _ROUNDS - 1, start, f"{prefix}.probe")
    ways = {
        f"{prefix}.by{count}": _Rounds(loop, loop.body, count, start, f"{prefix}.{count}") for count in (_ROUNDS, 1)
    }

    lines = [f"{loop.label[1:]}:"]
    for name, phi in loop.phis.items():
        inputs = "".join(f", [ {rounds.following[name]}, %{way} ]" for way, rounds in ways.items())
        lines.append(f"  {start[name]} = phi {phi.type} [ {phi.first}, {phi.origin} ]{inputs}")
    lines += probe.lines
    has_room = "true"
    for n, condition in enumerate(probe.conditions):
        lines.append(f"  %{prefix}.passes{n} = icmp eq i1 {condition}, {loop.goes_on_if}")
        lines.append(f"  %{prefix}.room{n} = and i1 {has_room}, %{prefix}.passes{n}")
        has_room = f"%{prefix}.room{n}"
    lines.append(f"  br i1 {has_room}, {', '.join(f'label %{way}' for way in ways)}")
    sources = set(_INPUT_PARAMETER.findall(before.partition("\n")[0]))
    for address, base in _ADDRESS.findall(before):
        sources.update([address] if base in sources else [])
    targets = [loop.label, f"%{prefix}.end"][:: 1 if loop.goes_on_if == "true" else -1]
    for way, rounds in ways.items():
        lines += [f"{way}:", *_loads_first(rounds.lines, sources)]
        lines += [f"  br i1 {rounds.conditions[-1]}, label {targets[0]}, label {targets[1]}"]
    lines.append(f"{prefix}.end:")
    for name in results:
        inputs = ", ".join(f"[ {rounds.last(name)}, %{way} ]" for way, rounds in ways.items())
        lines.append(f"  {name} = phi {types[name]} {inputs}")
    lines.append(f"  br label {loop.exit}\n")
    before, after = (part.replace(f", {loop.label} ]", f", %{prefix}.end ]") for part in (before, after))
    return before + "\n".join(lines) + after
