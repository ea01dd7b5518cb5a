"""AMD's kernels, and the simulator that runs them."""

import re

import numpy as np
import pytest
from support.programs import execute

from heddle.hardware.amd import kernels, read_program, simulate
from heddle.hardware.amd.code_objects import code_object, compile_hip
from heddle.hardware.examples import RESULT, example
from heddle.hardware.source import SimulationError

PROCESSORS = ["gfx942", "gfx90a"]
NAMES = ["tile", "ping-pong", "swizzled", "gemm", "hip"]


def run(made, text=None):
    return simulate(read_program(text or made.text), made.grid, made.block, made.arguments)


@pytest.mark.parametrize("processor", PROCESSORS)
@pytest.mark.parametrize("name", NAMES)
def test_results_equal_numpys_also_at_ragged_sizes(name, processor):
    for size in [None] if name == "tile" else [(16, 16, 48), (1, 1, 1), (65, 33, 20), (17, 70, 35)]:
        made = example(name, processor, size)
        assert np.array_equal(run(made).arrays[RESULT], made.expected)


@pytest.mark.parametrize("processor", PROCESSORS)
@pytest.mark.parametrize("name", NAMES)
def test_llvm_assembles_and_links_it(tmp_path, name, processor):
    made = example(name, processor, None if name == "tile" else (16, 16, 15 + (name == "gemm")))
    (path := tmp_path / "kernel.hsaco").write_bytes(data := code_object(made.text, processor))
    assert (data[16], data[18], data[48]) == (3, 224, {"gfx942": 0x4C, "gfx90a": 0x3F}[processor])
    assert f"{read_program(made.text).name}.kd" in execute(["llvm-nm", "-D", path]).stdout


@pytest.mark.parametrize(("name", "across"), [("ping-pong", 1), ("gemm", 2)])
@pytest.mark.parametrize(("layout", "ways"), [("plain", 4), ("padded", 1), ("swizzled", 1)])
def test_the_conflicts_are_those_that_the_layout_predicts(name, across, layout, ways):
    made = example(name, "gfx942", (16 * across**2, 16 * across**2, 48), layout)
    writes, reads = (kernels.staged_tile(across).conflicts(made.layout, access) for access in kernels.ACCESSES)
    assert reads.ways == ways
    assert run(made).wavefronts == 3 * 2 * (writes.wavefronts + across * reads.wavefronts)


def test_an_mfma_takes_twice_as_long_on_the_older_processor():
    reports = [run(example("gemm", processor, (64, 64, 64))) for processor in PROCESSORS]
    assert [round(each.utilisation["matrix"] * each.cycles) for each in reports] == [16 * 16, 16 * 32]


@pytest.mark.parametrize("name", ["tile", "gemm"])
def test_the_loss_of_any_wait_is_reported(name):
    made = example(name, "gfx942", None if name == "tile" else (64, 64, 48))
    lines = made.text.split("\n")
    waits = [n for n, line in enumerate(lines) if re.search("s_waitcnt|s_barrier", line)]
    assert len(waits) == (2 if name == "tile" else 5)
    for n in waits:
        with pytest.raises(SimulationError, match="missing wait"):
            run(made, "\n".join(lines[:n] + lines[n + 1 :]))


def test_one_buffer_is_not_enough_for_one_barrier():
    made = example("gemm", "gfx942", (64, 64, 48))
    with pytest.raises(SimulationError, match="missing wait: another wave reads"):
        run(made, re.sub(r"v_xor_b32 (v\d+), 4096, \1", "s_nop 0", made.text))


START = """
    s_load_dwordx2 s[4:5], s[0:1], 0
    v_lshlrev_b32 v1, 2, v0
    s_waitcnt lgkmcnt(0)
    global_load_dword v2, v1, s[4:5]
    global_load_dword v3, v1, s[4:5] offset:256
    s_waitcnt vmcnt(0)
"""
X, Y = np.random.default_rng(0).integers(2**32, size=(2, 64)).astype(object)
LANE = np.arange(64)
MFMA = "v_mfma_f32_16x16x16_f16"


def computed(body):
    program = read_program(f"{START}{body}\nglobal_store_dword v1, v4, s[4:5]\ns_endpgm")
    return simulate(program, 1, 64, [np.array([X, Y], np.uint32)], limit=2000).arrays[0][0].tolist()


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("v_mul_hi_u32 v4, v2, v3", X * Y >> 32),
        ("v_mad_u64_u32 v[6:7], vcc, v2, v3, -1\nv_mov_b32 v4, v7", X * Y - 1 >> 32),
        ("v_sub_co_u32 v5, vcc, v2, v3\nv_cndmask_b32 v4, v2, v3, vcc", np.maximum(X, Y)),
        ("v_perm_b32 v4, v2, v3, 0x0d0c0400", Y & 255 | (X & 255) << 8 | 255 << 24),
        ("v_pack_b32_f16 v4, v2, 1.0", X & 0xFFFF | 0x3C00 << 16),
        ("v_readfirstlane_b32 s6, v2\nv_mov_b32 v4, s6", X[0] + 0 * X),
        ("v_xor_b32 v5, 8, v1\nds_bpermute_b32 v4, v5, v2\ns_waitcnt 0xc07f", X[LANE ^ 2]),
        ("global_load_sbyte v4, v1, s[4:5]\ns_waitcnt vmcnt(0), lgkmcnt(0)", (X & 255 ^ 128) - 128),
        (f"s_mov_b64 exec, 1\n{MFMA} v[4:7], v[8:9], v[8:9], 2\ns_mov_b64 exec, -1\ns_nop 6", 2 + 0 * X),
        ("v_bfe_u32 v4, v2, 5, 7", X >> 5 & 127),
        ("v_mbcnt_lo_u32_b32 v4, -1, 0\nv_mbcnt_hi_u32_b32 v4, -1, v4", LANE),
        (
            "v_cmp_lt_u32 vcc, 40, v0\ns_and_saveexec_b64 s[6:7], vcc\nv_mov_b32 v4, 1\ns_mov_b64 exec, s[6:7]",
            LANE > 40,
        ),
        ("s_add_u32 s6, -1, 1\ns_addc_u32 s6, 4, 0\nv_mov_b32 v4, s6", 5 + 0 * X),
        ("ds_write_b32 v1, v2\nv_xor_b32 v5, 4, v1\nds_read_b32 v4, v5\ns_waitcnt lgkmcnt(0)", X[LANE ^ 1]),
        ("global_load_dword v4, v1, s[4:5]\nglobal_load_dword v5, v1, s[4:5]\ns_waitcnt vmcnt(1)", X),
        (f"{MFMA} v[4:7], v[8:9], v[8:9], 1.0\n{MFMA} v[4:7], v[8:9], v[8:9], v[4:7]\ns_nop 6", 0x3F800000 + 0 * X),
    ],
)
def test_instructions(body, expected):
    assert computed(body) == [int(each) % 2**32 for each in expected]


def test_another_hip_kernel(tmp_path):
    (source := tmp_path / "scale it.hip").write_text("""
        extern "C" __attribute__((global)) void scale(float* x, float factor, int n) {
          int i = __builtin_amdgcn_workgroup_id_x() * __builtin_amdgcn_workgroup_size_x();
          for (i += __builtin_amdgcn_workitem_id_x(); i < n; i += __builtin_amdgcn_grid_size_x())
            x[i] = x[i] * factor + i;
        }""")
    for processor in PROCESSORS:
        program = read_program(compile_hip(source, processor))
        assert np.array_equal(simulate(program, 2, 50, [np.ones(250, "f4"), 2.5, 250]).arrays[0], 2.5 + np.arange(250))
        with pytest.raises(SimulationError, match="takes 16 bytes of arguments, and was given 8"):
            simulate(program, 2, 50, [np.ones(250, "f4")])


def test_a_barrier_does_not_wait_for_a_read():
    text = """v_lshlrev_b32 v1, 2, v0\nv_xor_b32 v2, 256, v1\nds_read_b32 v3, v2\n{}
        s_barrier\nds_write_b32 v1, v0\ns_endpgm"""
    simulate(read_program(text.format("s_waitcnt lgkmcnt(0)")), 1, 128)
    with pytest.raises(SimulationError, match=r"another wave reads .* before its s_barrier"):
        simulate(read_program(text.format("")), 1, 128)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("v_mfma_f32_16x16x16f16 v[4:7], v[8:9], v[8:9], 0", f"unknown gfx942 opcode .* nearest are {MFMA}"),
        ("v_mov_b32 v256, 0", "v256 is out of range"),
        ("v_mov_b32 v4", "takes 2 operands"),
        ("v_mov_b64 v[5:6], 0", "multiple of 2"),
        ("s_mov_b32 s4, v0", "must be a scalar"),
        ("v_mov_b32 s4, v0", "must be a vector"),
        ("v_mov_b32 v4, v0 row_shr:1", "not an option"),
        ("v_add3_u32 v4, s4, s5, v0", "only one scalar register"),
        ("s_nop s4", "must be a number"),
        (".rept 4", "macros are not expanded"),
        (".long 0xbf800000", "is not decoded"),
        (
            f"v_mfma_f32_32x32x8_f16 v[8:23], v[6:7], v[6:7], 0\ns_nop 7\n{MFMA} v[24:27], v[6:7], v[6:7], v[8:11]",
            "1 more",
        ),
        ("s_branch nowhere", "unknown label"),
        ("global_load_dword v4, v1, s[4:5] offset:260", "at byte 512 of argument 0"),
        ("ds_read_b32 v4, v2", "out of range: the kernel's LDS"),
        ("again: s_branch again", "still running"),
        (
            "global_load_dword v4, v1, s[4:5]\ns_waitcnt vmcnt(1)\nv_mov_b32 v5, v4",
            "v4 is still being loaded by line 8",
        ),
        (
            "s_load_dword s6, s[0:1], 0\ns_load_dword s7, s[0:1], 0\ns_waitcnt lgkmcnt(1)\ns_mov_b32 s8, s6",
            "s6 is still",
        ),
        (f"{MFMA} v[4:7], v[8:9], v[8:9], 0\ns_nop 5\nv_mov_b32 v9, v4", "v4 is not ready .* needs 1 more"),
        (f"v_mov_b32 v8, 0\n{MFMA} v[4:7], v[8:9], v[8:9], 0", "v8 is not ready .* needs 2 more"),
    ],
)
def test_a_fault_is_reported_with_its_line(body, message):
    with pytest.raises(SimulationError, match=message) as caught:
        computed(body)
    assert caught.value.line.number == 8 + body.count("\n")
