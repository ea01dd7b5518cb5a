"""Turns inline PTX into ops, so that no later stage sees assembly text.

`constraints` binds the operands, `syntax` parses the text, and `table` finds the rule for each instruction.
The rules are in `families`, and see operands through `instruction`. Here are scopes, labels and guards.
"""

from __future__ import annotations

from heddle.ir.nodes import Block, Value
from heddle.llvm.call_site import CallSite, unsupported
from heddle.llvm.inline_ptx import families as families
from heddle.llvm.inline_ptx.constraints import Bindings
from heddle.llvm.inline_ptx.instruction import Environment, Instruction
from heddle.llvm.inline_ptx.registers import Register, function_registers
from heddle.llvm.inline_ptx.syntax import Brace, Declaration, Label, Statement, parse
from heddle.llvm.inline_ptx.table import look_up
from heddle.llvm.inline_ptx.types import PRED

MAX_LENGTH = 1 << 20


def read_inline_ptx(site: CallSite, template: str, constraints: str) -> list[Value]:
    """Gives the outputs, and leaves the builder in the block where execution goes on."""
    if len(template) > MAX_LENGTH:
        raise unsupported(f"an `asm` statement of more than {MAX_LENGTH} characters")
    builder, declared = site.builder, function_registers(site.builder)
    bindings = Bindings(site, template, constraints)
    program = parse(bindings.text(), open_scopes=len(declared.scopes) - 1)
    labels = {label: Block() for label in program.labels}
    bindings.bind(in_memory=bool(labels))
    environment = Environment(site, bindings.registers, declared, labels)

    if not program.items and bindings.clobbers_memory:
        builder.op("fence", scope="block")
    for item in program.items:
        match item:
            case Statement():
                _translate(environment, item)
            case Declaration(type, names, scope):
                in_memory = bool(labels) or scope not in program.closed_scopes
                declared.scopes[-1] |= {name: Register(type.ir, in_memory) for name in names}
            case Label():
                builder.jump(labels[item])
                builder.block = labels[item]
                builder.function.blocks.append(builder.block)
            case Brace.OPEN:
                declared.scopes.append({})
            case Brace.CLOSE:
                declared.scopes.pop()
    return bindings.results()


def _translate(environment: Environment, statement: Statement) -> None:
    """A guard becomes a `select` of each result, or a branch if the instruction has an effect."""
    builder, ptx = environment.site.builder, Instruction(environment, statement)
    form, filling = look_up(statement)

    def new_values() -> list[Value]:
        if result := form.rule(ptx, *filling):
            ptx.write(ptx.destination, result)
        return list(ptx.writes.values())

    def old_values() -> list[Value]:
        return [register.read(builder) for register in ptx.writes]

    if statement.guard is None:
        values = new_values()
    elif form.has_effect:
        values = list(builder.either(ptx.read(statement.guard, PRED), new_values, old_values))
    else:
        guard = ptx.read(statement.guard, PRED)
        values = [builder.op("select", guard, *pair) for pair in zip(new_values(), old_values(), strict=True)]
    for register, value in zip(ptx.writes, values, strict=True):
        register.write(builder, value)
