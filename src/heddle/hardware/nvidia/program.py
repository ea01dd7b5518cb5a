"""Reads SASS: as people write it, or as nvdisasm and `cuobjdump -sass` print it for sm_90."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from heddle.hardware.nvidia.operands import Operand, read_operand
from heddle.hardware.nvidia.operations import OPERATIONS, Modifiers, Operation
from heddle.hardware.source import Line, SimulationError, chosen_kernel, lines_of, unknown

RESERVED_SHARED_BYTES = 1024
"""A block's shared memory starts with these, which are the driver's."""
_CONSTANTS = frozenset(("RZ", "URZ", "PT", "UPT"))
_INSTRUCTION_BYTES = 16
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
        return ".".join((self.opcode, *self.modifiers))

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
            if text.split(" ")[0] == ".shared":
                program.shared_bytes = RESERVED_SHARED_BYTES + _size(text)
            elif text and not text.startswith("."):
                program.instructions.append(_read_instruction(line, text.rstrip("; ")))
        for number, instruction in enumerate(program.instructions):
            if instruction.opcode == "BRA":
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
    number = labels[target.names[0]] if target.kind == "l" else target.number / _INSTRUCTION_BYTES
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
    operands = [read_operand(each.strip(), operation.is_float) for each in rest.split(",")] if rest else []
    count = _result_count(name, operation, operands)
    places = [place for place, operand in enumerate(operands) if operand.kind != "p"]
    for place, words in operation.widths(modifiers).items():
        operands[places[place]] = operands[places[place]].widened(words)
    results, sources = tuple(sorted(operands[:count], key=lambda each: each.kind == "p")), tuple(operands[count:])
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
    opcode, sources = instruction.opcode, instruction.sources
    if any(each.sign or each.is_absolute for each in instruction.results):
        raise SimulationError("a result cannot have a sign")
    if any(each.sign and each.words > 1 for each in sources):
        raise SimulationError("only a single register can have a sign")
    if opcode == "BAR" and sources and sources[0].number:
        raise SimulationError("only barrier 0 is simulated")
    if any(each.is_wide != (instruction.operation.pipe == "global") for each in sources if each.kind in "mc"):
        raise SimulationError("a global address is a pair of registers, as in [R2.64], and no other is")
    if opcode.endswith("LEA") and ("X" in instruction.modifiers) != (sources[-1].kind == "p"):
        raise SimulationError(f"{instruction.name} does not take these operands")
