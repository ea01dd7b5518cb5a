"""Reads SASS: as people write it, or as nvdisasm and `cuobjdump -sass` print it for sm_90."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from heddle.hardware.nvidia.operands import Operand, read_operand
from heddle.hardware.nvidia.operations import OPERATIONS
from heddle.hardware.nvidia.operations.table import Modifiers, Operation
from heddle.hardware.source import Line, SimulationError, chosen_kernel, lines_of, unknown

RESERVED_SHARED_BYTES = 1024
"""A block's shared memory starts with these, which are the driver's."""
_CONSTANTS = frozenset(("RZ", "URZ", "PT", "UPT"))
INSTRUCTION_BYTES, _MOST_PRODUCTS = 16, 8
_IDLE_DIRECTIVES = re.compile(r"\.+|\.(align|global|weak|local|type|size|other|target|elftype|headerflags|section\w+)")
_TO_UNIFORM = ("S2UR", "R2UR", "VOTEU")
_KERNEL = re.compile(r"\.section \.text\.([^,]+),.*|Function : (\S+)|\.kernel (\S+)")
_OTHER_SECTION = re.compile(r"\.section (?:\.nv\.shared\.([^,]+),)?.*")


class Instruction(NamedTuple):
    line: Line
    opcode: str
    modifiers: Modifiers
    operation: Operation
    guard: Operand | None
    results: tuple[Operand, ...]
    """Registers come before predicates."""
    sources: tuple[Operand, ...]

    @property
    def name(self) -> str:
        return ".".join((self.opcode, *(each for each in self.modifiers if not each.islower())))

    @property
    def writes(self) -> tuple[str, ...]:
        return tuple(name for operand in self.results for name in operand.names if name not in _CONSTANTS)

    @property
    def reads(self) -> tuple[str, ...]:
        operands = (each for each in (self.guard, *self.sources) if each and each.kind in "rpcm")
        return tuple(name for operand in operands for name in operand.names if name not in _CONSTANTS)


@dataclass
class Program:
    name: str
    instructions: list[Instruction] = field(default_factory=list)
    shared_bytes: int = RESERVED_SHARED_BYTES

    @property
    def registers(self) -> int:
        """Of each thread. The card keeps two more than the code names."""
        names = {name for each in self.instructions for name in each.reads + each.writes}
        return 3 + max((int(name[1:]) for name in names if name[0] == "R"), default=0)

    @cached_property
    def independent_products(self) -> dict[int, int]:
        """For each HMMA: how many of its form stand in a row from it, and read nothing that those before write."""
        counts: dict[int, int] = {}
        for start, first in enumerate(self.instructions):
            written = set[str]()
            for each in self.instructions[start : start + _MOST_PRODUCTS] if first.opcode == "HMMA" else ():
                if each.name != first.name or written & set(each.reads):
                    break
                written.update(each.writes)
                counts[start] = counts.get(start, 0) + 1
        return counts


def read_program(text: str, file: str = "<program>", kernel: str | None = None) -> Program:
    bodies: dict[str, list[Line]] = {}
    shared: dict[str, int] = {}
    sized, has_names = None, bool(re.search(r"^\s*(\.section\s+\.text\.|Function :|\.kernel\s)", text, re.MULTILINE))
    body = [] if has_names else bodies.setdefault("kernel", [])
    for line in lines_of(text, file, r"//.*|/\*[^*]*\*/"):
        if match := _KERNEL.fullmatch(line.text):
            body = bodies.setdefault(match[match.lastindex or 1], [])
        elif match := _OTHER_SECTION.fullmatch(line.text):
            body, sized = [], match[1]
        elif line.text.startswith("Fatbin "):
            body = []
        elif sized and (match := re.fullmatch(r"\.zero (\d{1,9})", line.text)):
            shared[sized] = int(match[1])
        else:
            body.append(line)
    name = chosen_kernel(list(bodies), kernel, file)
    return _read_kernel(Program(name, shared_bytes=shared.get(name, RESERVED_SHARED_BYTES)), bodies[name], file)


def _read_kernel(program: Program, lines: list[Line], file: str) -> Program:
    labels: dict[str, int] = {}
    try:
        for line in lines:
            text = line.text
            if match := re.match(r"([.\w$]+): ?", text):
                if match[1] in labels:
                    raise SimulationError(f"the label '{match[1]}' is already defined")
                labels[match[1]], text = len(program.instructions), text[match.end() :]
            if (word := text.split(" ")[0]) == ".shared":
                program.shared_bytes = RESERVED_SHARED_BYTES + _size(text)
            elif word.startswith("."):
                if not _IDLE_DIRECTIVES.fullmatch(word):
                    raise unknown("directive", word, (".shared", ".kernel"))
            elif text:
                program.instructions.append(_read_instruction(line, text.rstrip("; ")))
        for number, instruction in enumerate(program.instructions):
            if instruction.opcode in ("BRA", "CALL"):
                line = instruction.line
                program.instructions[number] = _resolved(instruction, labels, len(program.instructions))
    except SimulationError as error:
        raise SimulationError(error.message, line) from None
    if not program.instructions:
        raise SimulationError(f"'{file}' has no instructions")
    return program


def _size(directive: str) -> int:
    if not (match := re.fullmatch(r"\.shared (\d{1,9})", directive)):
        raise SimulationError("`.shared` takes a number of bytes")
    return int(match[1])


def _resolved(branch: Instruction, labels: dict[str, int], count: int) -> Instruction:
    """Its last source gets the number of the instruction that it goes to."""
    *others, target = branch.sources
    if target.kind == "l" and target.names[0] not in labels:
        raise unknown("label", target.names[0], labels)
    number = labels[target.names[0]] if target.kind == "l" else target.number / INSTRUCTION_BYTES
    if number not in range(count + 1):
        raise SimulationError(f"no instruction starts at {target.text}")
    return branch._replace(sources=(*others, Operand("i", number=int(number))))


def _read_instruction(line: Line, text: str) -> Instruction:
    guard = None
    if text.startswith("@"):
        written, _, text = text[1:].partition(" ")
        if (guard := read_operand(written, False)).kind != "p":
            raise SimulationError(f"'{written}' is not a predicate")
    name, _, rest = text.partition(" ")
    opcode, *listed = name.split(".")
    if not (operation := OPERATIONS.get(opcode)):
        raise unknown("opcode", opcode, OPERATIONS)
    if not re.fullmatch(operation.modifiers, name[len(opcode) :]):
        raise SimulationError(f"{name} is not a form of {opcode} that is simulated")
    modifiers = tuple(listed)
    rest = rest.split(" ")[0] if opcode == "RET" else rest  # What follows is the start of the kernel.
    operands = [read_operand(each.strip(), operation.is_float) for each in rest.split(",")] if rest else []
    count = _result_count(name, operation, operands)
    places = [place for place, operand in enumerate(operands) if operand.kind != "p"]
    for place, words in operation.widths(modifiers).items():
        operands[places[place]] = operands[places[place]].widened(words)
    results, sources = tuple(sorted(operands[:count], key=lambda each: each.kind == "p")), tuple(operands[count:])
    modifiers += ("negated",) * (opcode.endswith("LEA") and sources[0].sign == "-")
    if opcode == "VOTE" and len(results) == 1:
        results = read_operand("RZ", False), *results
    instruction = Instruction(line, opcode, modifiers, operation, guard, results, sources)
    _check(instruction)
    return instruction


def _result_count(name: str, operation: Operation, operands: list[Operand]) -> int:
    """RZ has the kind z here, for the rows that want just that."""
    kinds = "".join("z" if each.names == ("RZ",) and each.kind == "r" else each.kind for each in operands)
    results, sources = operation.operands.replace("r", "[rz]").replace("v", "[rzic]").split("=")
    if not (match := re.fullmatch(f"({results}){sources}", kinds)):
        if stray := next((each for each in operands if each.kind == "l" and "l" not in sources), None):
            raise SimulationError(f"'{stray.text}' is not a register")
        raise SimulationError(f"{name} does not take these operands")
    return len(match[1])


def _check(instruction: Instruction) -> None:
    _, opcode, modifiers, operation, _, results, sources = instruction
    takes_signs = operation.takes_signs or operation.is_float
    if any(each.sign or each.is_absolute for each in results) or any(
        each.sign and each.kind != "p" and (each.words > 1 or not takes_signs) for each in sources
    ):
        raise SimulationError(f"{instruction.name} cannot have that sign")
    if opcode == "BAR" and sources and sources[0].number:
        raise SimulationError("only barrier 0 is simulated")
    if any(each.is_wide != (operation.pipe == "global") for each in sources if each.kind in "mc"):
        raise SimulationError("a global address is a pair of registers, as in [R2.64], and no other is")
    is_uniform = operation.pipe == "uniform"
    if any((name[0] == "U") != (is_uniform or opcode in _TO_UNIFORM) for name in instruction.writes) or (
        is_uniform and any(name[0] == "R" for name in instruction.reads)
    ):
        raise SimulationError("uniform registers are written by the opcodes that start with U, which read no others")
    carries = {"LEA": "X", "IMAD": "X", "IADD3": "X", "ISETP": "EX"}.get(opcode.removeprefix("U"))
    has_carry = sum(each.kind == "p" for each in sources) > opcode.endswith("ISETP")
    if carries and (carries in modifiers) != has_carry:
        raise SimulationError(f"{instruction.name} does not take these operands")
    if opcode.endswith("IMAD") and len(results) > 1 and not operation.widths(modifiers):
        raise SimulationError(f"{instruction.name} gives no carry")
