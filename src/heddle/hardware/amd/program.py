"""Reads AMDGPU assembly, in LLVM's syntax, with the kernel's descriptor."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from heddle.hardware.amd.operations import BY_PROCESSOR, Operation
from heddle.hardware.amd.processors import LDS_BYTES, Processor, processor_named
from heddle.hardware.floats import as_words, half_words
from heddle.hardware.launch import ONES, signed
from heddle.hardware.source import Line, SimulationError, chosen_kernel, lines_of, unknown

_PAIRS = {"vcc": ("vcc_lo", "vcc_hi"), "exec": ("exec_lo", "exec_hi")}
_NAMED = {**_PAIRS, **{name: (name,) for name in (*_PAIRS["vcc"], *_PAIRS["exec"], "scc", "m0")}}
_FILES = {"s": 102, "v": 256, "a": 256}
_WORDS: dict[str, int] = {"w": 1, "i": 1, "f": 1, "h": 1, "d": 2, "m": 2, **{str(n): 2**n for n in range(5)}}
_NUMBER = r"-?(?:0x[0-9a-fA-F]{1,16}|0|[1-9]\d{0,18})"
_FLOAT = re.compile(r"-?\d+(\.\d*|(?=e))(e[-+]?\d+)?")
_INLINE_FLOATS = (0.5, -0.5, 1, -1, 2, -2, 4, -4, 0.15915494)
_MACROS = re.compile(r"\.(rept|irpc?|if\w*|macro|include|incbin)\b")
_DATA = re.compile(r"\.(byte|short|long|int|quad|[248]byte|fill|space|zero|org)\b")
_OPTION = re.compile(
    rf"\b(\w+)(?::({_NUMBER}|\[[01](?:,[01]){{1,2}}\])|\((\d{{1,9}})\))(?: &|,)?(?= |$)|\b(glc|slc|sc[01]|nt)\b"
)


class Operand(NamedTuple):
    type: str
    """Its letter in the table of opcodes."""
    names: tuple[str, ...] = ()
    number: int = 0
    """A constant's value, or the instruction that a label names."""
    is_negative: bool = False
    is_absolute: bool = False
    has_lanes: bool = False

    @property
    def words(self) -> int:
        return _WORDS[self.type]


class Instruction(NamedTuple):
    line: Line
    opcode: str
    operation: Operation
    results: tuple[Operand, ...]
    sources: tuple[Operand, ...]
    options: dict[str, Any]
    reads: tuple[str, ...]
    writes: tuple[str, ...]
    used: tuple[str, ...]
    """Both."""


@dataclass
class Program:
    name: str
    processor: Processor
    descriptor: dict[str, int]
    """Its `.amdhsa_` directives, less that prefix."""
    instructions: list[Instruction] = field(default_factory=list)

    @property
    def lds_bytes(self) -> int:
        return self.descriptor.get("group_segment_fixed_size", 0)

    @cached_property
    def smallest_lds_access(self) -> int:
        return min((each.operation.size for each in self.instructions if each.operation.unit == "LDS"), default=1)

    def register_count(self, file: str) -> int:
        """Accumulators follow the other vector registers, in one allocation."""
        vectors = self.descriptor.get("next_free_vgpr", _FILES["v"] + _FILES["a"])
        split = self.descriptor.get("accum_offset", _FILES["v"])
        counts = {
            "s": self.descriptor.get("next_free_sgpr", _FILES["s"]),
            "v": min(vectors, split),
            "a": vectors - split,
        }
        return max(min(counts[file], _FILES[file]), 0)


def _is_vector(name: str) -> bool:
    return name[0] in "va" and name[1].isdigit()


def read_program(
    text: str, file: str = "<program>", kernel: str | None = None, processor: str | None = None
) -> Program:
    """The processor is that of `.amdgcn_target`, unless one is named."""
    code: list[Line] = []
    descriptors: dict[str, dict[str, int]] = {}
    descriptor: dict[str, int] = {}
    is_metadata = False
    for line in lines_of(text, file, r"/\*[^*]*\*/|(//|;).*"):
        if line.text.endswith("amdgpu_metadata"):
            is_metadata = not line.text.startswith(".end")
        elif match := re.fullmatch(r'\.amdgcn_target ".*--(\w+).*"', line.text):
            processor = processor or match[1]
        elif match := re.fullmatch(r"\.amdhsa_kernel (\S+)", line.text):
            descriptor = descriptors.setdefault(match[1], {})
        elif match := re.fullmatch(rf"\.amdhsa_(\w+) ({_NUMBER})", line.text):
            descriptor[match[1]] = int(match[2], 0)
        elif not is_metadata:
            code.append(line)
    name = chosen_kernel(list(descriptors) or ["kernel"], kernel, file)
    defaults = {"user_sgpr_kernarg_segment_ptr": 1, "group_segment_fixed_size": LDS_BYTES}
    program = Program(name, processor_named(processor or "gfx942"), descriptors.get(name, defaults))
    if not 0 <= program.lds_bytes <= LDS_BYTES:
        raise SimulationError(f"{name} asks for {program.lds_bytes} bytes of LDS, and there are {LDS_BYTES}")
    labels, statements = _body(code, name if descriptors else None, set(descriptors))
    for line, statement in statements:
        try:
            program.instructions.append(_read_instruction(program, labels, line, statement))
        except SimulationError as error:
            raise SimulationError(error.message, line) from None
    if not program.instructions:
        raise SimulationError(f"'{file}' has no instructions")
    return program


def _body(code: list[Line], kernel: str | None, kernels: set[str]) -> tuple[dict[str, int], list[tuple[Line, str]]]:
    labels: dict[str, int] = {}
    statements: list[tuple[Line, str]] = []
    is_inside, data = kernel is None, None
    for line in code:
        text = line.text
        if match := re.match(r"([.\w$]+): ?", text):
            is_inside, text = match[1] == kernel if match[1] in kernels else is_inside, text[match.end() :]
            if match[1] in labels:
                raise SimulationError(f"the label '{match[1]}' is already defined", line)
            labels |= {match[1]: len(statements)} if is_inside else {}
        if _MACROS.match(text):
            raise SimulationError("macros are not expanded; `clang -S` prints a file without them", line)
        if is_inside and _DATA.match(text):
            data = data or line
        if is_inside and text and not text.startswith("."):
            if data:
                raise SimulationError("data among the instructions is not decoded", data)
            statements.append((line, text))
    return labels, statements


def _read_instruction(program: Program, labels: dict[str, int], line: Line, text: str) -> Instruction:
    written, _, rest = text.partition(" ")
    opcode, table = re.sub(r"_e(32|64)$", "", written), BY_PROCESSOR[program.processor.name]
    if not (operation := table.get(opcode)):
        raise unknown(f"{program.processor.name} opcode", opcode, table)
    if opcode == "s_waitcnt" and re.fullmatch(_NUMBER, rest):
        bits = int(rest, 0)
        rest = f"vmcnt({bits & 15 | bits >> 10 & 48}) lgkmcnt({bits >> 8 & 15})"
    options, rest = _options(opcode, operation, rest), _OPTION.sub("", rest).strip()
    texts = [each.strip() for each in rest.split(",")] if rest else []
    result_types, source_types = operation.operands.split("=")
    more_results, more_sources = (each.split() for each in operation.implicit.split("="))
    count = len(result_types) - len(more_results)
    if len(texts) != (wanted := count + len(source_types) - len(more_sources)):
        raise SimulationError(f"{opcode} takes {wanted} operands, not {len(texts)}")
    if operation.unit == "global":  # With a scalar base, the vector address is an offset of one word.
        source_types = source_types if texts[-1] == "off" else f"w{source_types[1:]}"
        texts[-1] = "0" if texts[-1] == "off" else texts[-1]
    sources_written = texts[count:] + [texts[0] if each == "result" else each for each in more_sources]
    results, sources = (
        tuple(_operand(program, labels, *pair) for pair in zip(types, given, strict=True))
        for types, given in ((result_types, texts[:count] + more_results), (source_types, sources_written))
    )
    reads, writes = (tuple(name for each in side for name in each.names) for side in (sources, results))
    instruction = Instruction(line, opcode, operation, results, sources, options, reads, writes, reads + writes)
    _check_files(instruction)
    return instruction


def _options(opcode: str, operation: Operation, text: str) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, value, count, flag in _OPTION.findall(text):
        choices = tuple(map(int, value[1::2])) if value.startswith("[") else ()
        wanted = len(operation.operands.split("=")[1]) * name.startswith("op_sel")
        if (name or flag) not in operation.options or len(choices) != wanted:
            raise SimulationError(f"'{name or flag}' is not an option of {opcode} that is simulated")
        if name:
            found[name] = choices or int(value or count, 0)
            if not choices and not -4096 * (operation.unit == "global") <= found[name] < 1 << 16:
                raise SimulationError(f"the {name} is out of range")
    return found


def _operand(program: Program, labels: dict[str, int], type: str, text: str) -> Operand:
    if type == "l":
        if text not in labels:
            raise unknown("label", text, labels)
        return Operand(type, number=labels[text])
    if re.fullmatch(_NUMBER, text):
        if not -(1 << 31) <= int(text, 0) <= ONES:
            raise SimulationError(f"{text} does not fit in 32 bits")
        return Operand(type, number=int(text, 0))
    if _FLOAT.fullmatch(text) and type not in "dm":
        with np.errstate(over="ignore"):
            return Operand(type, number=int((half_words if type == "h" else as_words)(float(text))))
    match = re.fullmatch(r"(-?)(\|?)(.*?)\2" if type == "f" else r"()()(.*)", text)
    assert match
    names = _NAMED.get(match[3]) or _registers(program, match[3])
    if len(names) != _WORDS[type]:
        raise SimulationError(f"'{text}' must be {_WORDS[type]} registers, not {len(names)}")
    return Operand(type, names, 0, bool(match[1]), bool(match[2]), _is_vector(names[0]))


def _registers(program: Program, text: str) -> tuple[str, ...]:
    if not (match := re.fullmatch(r"([sva])(?:(\d{1,9})|\[(\d{1,9}):(\d{1,9})\])", text)):
        raise SimulationError(f"cannot read the operand '{text}'")
    file, first, last = match[1], int(match[2] or match[3]), int(match[2] or match[4])
    if last >= (count := program.register_count(file)):
        raise SimulationError(f"{file}{last} is out of range: the kernel has {count} of those registers")
    if last > first and first % (alignment := 4 if file == "s" and last - first > 1 else 2):
        raise SimulationError(f"{text} must start at a multiple of {alignment}")
    return tuple(f"{file}{n}" for n in range(first, last + 1))


def _check_files(instruction: Instruction) -> None:
    opcode, unit, sources = instruction.opcode, instruction.operation.unit, instruction.sources
    for place, operand in enumerate(operands := (*instruction.results, *sources)):
        is_result, is_last = place < len(instruction.results), place == len(operands) - 1
        has_lanes = operand.has_lanes
        is_scalar = operand.type == "m" or (is_last if unit == "global" else is_result and "readfirstlane" in opcode)
        if unit == "control":
            is_wrong, wanted = bool(operand.names), "a number"
        elif unit in ("scalar", "constant", "branch") or is_scalar:
            is_wrong, wanted = has_lanes or (is_result and not operand.names), "a scalar register"
        else:
            is_free = not is_result and (unit == "vector" or (unit == "matrix" and is_last and not operand.names))
            is_wrong, wanted = not has_lanes and not is_free, "a vector register"
        if is_wrong:
            raise SimulationError(f"operand {place + 1} of {opcode} must be {wanted}")
    if unit == "vector" and len({each.names or each.number for each in sources if _needs_the_bus(each)}) > 1:
        raise SimulationError("a vector instruction can read only one scalar register or literal")


def _needs_the_bus(operand: Operand) -> bool:
    if operand.names:
        return not operand.has_lanes
    inline = (half_words if operand.type == "h" else as_words)(_INLINE_FLOATS)
    return not -16 <= signed(operand.number) <= 64 and operand.number & ONES not in inline
