"""Tensor-core ops on the fiber engine. The lanes put their operands on the first lane's stack, it runs the vector
code, and they take their results. That is five switches for each lane, where shuffles would take dozens.
"""

from __future__ import annotations

from collections.abc import Sequence

from heddle.backend.cpu.matrix.products import FACTORS, SUM_BYTES, Product, load_registers, store_registers
from heddle.backend.cpu.matrix.rows import ROWS, load_matrices, store_matrices
from heddle.ir.builder import Builder, rewrite
from heddle.ir.nodes import Function, Instr, Module, Param, Value
from heddle.ir.ops import MATRIX_OPS, WARP_SIZE
from heddle.ir.types import I32, I64, PTR, VOID, Type

_WHOLE_WARP = -1
_REGISTER_BYTES = WARP_SIZE * I64.size
_VECTOR_BYTES = 32


def outline_matrix_ops(function: Function, module: Module) -> list[Function]:
    """Replaces each by a call. Returns the functions that this adds to the module, which are thread code."""
    added: list[Function] = []

    def outline(builder: Builder, instr: Instr) -> Value | None:
        if instr.op not in MATRIX_OPS:
            return None
        words = ["heddle.fiber", instr.op, *instr.attrs.values(), len(instr.args), len(_result_types(instr))]
        name = ".".join(map(str, words))
        if name not in module.functions:
            added.append(_exchange(name, instr, module))
            module.functions[name] = added[-1]
        return builder.op("call", module.functions[name], *instr.args, type=instr.type)

    if any(instr.op in MATRIX_OPS for instr in function.instructions()):
        rewrite(function, outline)
    return added


def _result_types(instr: Instr) -> Sequence[Type]:
    return instr.type.members or ([] if instr.type is VOID else [instr.type])


def _exchange(name: str, instr: Instr, module: Module) -> Function:
    function = Function(name, [Param(arg.type) for arg in instr.args], instr.type)
    builder, types = Builder(function), _result_types(instr)
    lane = builder.special("laneid")
    table = _from_first_lane(builder, builder.alloca(max(len(instr.args), len(types)) * _REGISTER_BYTES, 64))

    def row(index: int) -> Value:
        return builder.offset(table, index, _REGISTER_BYTES)

    for index, param in enumerate(function.params):
        builder.store(builder.offset(row(index), lane, param.type.size), param)
    builder.op("sync_warp", _WHOLE_WARP)
    with builder.when(builder.compare("eq", lane, 0)):
        operands = [builder.load(param.type.vector(WARP_SIZE), row(i)) for i, param in enumerate(function.params)]
        for index, result in enumerate(_for_the_warp(builder, instr, operands, module)):
            builder.store(row(index), result)
    builder.op("sync_warp", _WHOLE_WARP)
    results = [builder.load(type, builder.offset(row(index), lane, type.size)) for index, type in enumerate(types)]
    builder.op("sync_warp", _WHOLE_WARP)
    builder.end("return", *results)
    return function


def _from_first_lane(builder: Builder, pointer: Value) -> Value:
    address = builder.bitcast(pointer, I64)
    halves = (builder.resize(builder.op("lshr", address, shift), I32) for shift in (0, 32))
    low, high = (builder.resize(builder.op("shuffle", _WHOLE_WARP, half, 0, 31, mode="idx"), I64) for half in halves)
    return builder.bitcast(builder.op("or", low, builder.op("shl", high, 32)), PTR)


def _for_the_warp(builder: Builder, instr: Instr, operands: Sequence[Value], module: Module) -> Sequence[Value]:
    types = _result_types(instr)
    if instr.op == "mma":
        product = Product(instr.attrs)
        sums, a, b = (builder.alloca(n, 64) for n in (SUM_BYTES, *map(product.factor_bytes, FACTORS)))
        a_registers, b_registers, addends = product.operands(operands)
        product.unpack(builder, "a", a_registers, a)
        product.unpack(builder, "b", b_registers, b)
        store_registers(builder, sums, addends)
        builder.call(product.function(module, _VECTOR_BYTES), sums, a, b)
        return load_registers(builder, sums, types)
    pointers, *registers = operands
    addresses = [builder.extract(pointers, lane) for lane in range(ROWS * len(types or registers))]
    if instr.op == "load_matrix":
        return load_matrices(builder, addresses, "transposed" in instr.attrs)
    store_matrices(builder, addresses, registers, "transposed" in instr.attrs)
    return []
