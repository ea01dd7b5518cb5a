"""One path serves every vector unit, and the records match the runtime's."""

import subprocess

import pytest
from support.programs import REPOSITORY

from heddle.backend.cpu import abi, codegen
from heddle.backend.cpu.lowering import CpuOptions, lower_module
from heddle.backend.cpu.matrix.warpgroups import TILE_BYTES
from heddle.backend.cpu.target import LEVELS
from heddle.frontend.cuda.tools import clang
from heddle.ir.ops import CLUSTER_RANK_SHIFT
from heddle.ir.text import parse_module
from heddle.ir.verify import verify

SCALE = """
function @"scale"(%0: ptr, %1: f32, %2: i32) -> void {"kernel": true} {
b0:
  %3: i32 = special {"name": "tid.x"}
  %4: i1 = icmp %3, %2 {"predicate": "slt"}
  branch %4, b1, b2
b1:
  %5: ptr = offset %0, %3 {"scale": 4}
  %6: f32 = load %5 {"align": 4}
  %7: f32 = fmul %6, %1
  store %5, %7 {"align": 4}
  jump b2
b2:
  return
}
"""


def assemble(target):
    module = parse_module(SCALE)
    ((kernel, _),) = lower_module(module, CpuOptions(target))
    kernel.versions[0].entry.attrs["exported"] = True
    verify(module)
    return codegen.load(codegen.to_llvm(module, target, line_info=False), target, debug=False).assembly()


@pytest.mark.parametrize(
    ("level", "instruction", "register"),
    [
        ("x86-64-v2", "mulps", "%xmm"),
        ("x86-64-v3", "vmulps", "%ymm"),
        ("x86-64-v4", "vmulps", "%zmm"),
        ("neon", "fmul", ".4s"),
    ],
)
def test_a_gang_fills_the_widest_registers(level, instruction, register):
    target = LEVELS[level]
    assembly = assemble(target)
    products = [line for line in assembly.splitlines() if line.split()[:1] == [instruction] and register in line]
    assert len(products) == 32 * 4 // target.vector_bytes


def test_the_records_are_laid_out_as_in_the_header():
    claims = [f"HEDDLE_ABI_VERSION == {abi.ABI_VERSION}", f"HEDDLE_BUFFER_SLACK == {abi.BUFFER_SLACK}"]
    claims += [
        f"HEDDLE_{member.name} == {member.value}" for member in [*abi.VersionKind, *abi.KernelFlags, *abi.VariableFlags]
    ]
    claims += [f"HEDDLE_TRAP_{name.upper()} == {number}" for number, name in enumerate(abi.TRAPS)]
    claims += [f"HEDDLE_{name.upper()} == {number}" for number, name in enumerate(abi.REDUCTIONS)]
    claims += [f"HEDDLE_{name.upper()} == {number}" for number, name in enumerate(abi.ELEMENTS)]
    claims += [f"HEDDLE_BULK_{name.upper()} == {number}" for number, name in enumerate(abi.BULK_OPERATIONS)]
    claims += [f"HEDDLE_{member.name} == {member.value}" for member in abi.ProductFlags]
    claims += [f"HEDDLE_CLUSTER_STRIDE == 1 << {CLUSTER_RANK_SHIFT}", f"sizeof(HeddleWarpgroupTile) == {TILE_BYTES}"]
    for record in (abi.BLOCK, abi.THREAD, abi.VERSION, abi.KERNEL, abi.VARIABLE, abi.POINTER, abi.MODULE):
        claims.append(f"sizeof({record.name}) == {record.size}")
        claims += [f"__builtin_offsetof({record.name}, {name}) == {at}" for name, (at, _) in record.fields.items()]
    source = '#include "abi.h"\n' + "".join(f"static_assert({claim});\n" for claim in claims)
    command = [*clang(), "-xc++", "-std=c++17", "-ffreestanding", "-S", "-o", "-", "-"]
    folder = REPOSITORY / "src/heddle/native/runtime"
    result = subprocess.run([*command, f"-I{folder}"], input=source, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")


def test_avx2_does_not_move_masks_bit_by_bit():
    assert "vpinsrb" not in assemble(LEVELS["x86-64-v3"])
