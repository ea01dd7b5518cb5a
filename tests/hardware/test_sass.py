"""What the NVIDIA simulator reads and computes."""

import numpy as np
import pytest

from heddle.hardware.examples import RESULT, example
from heddle.hardware.nvidia import read_program, simulate
from heddle.hardware.source import SimulationError

START = """
    S2R R0, SR_TID.X
    MOV R1, 0x4
    IMAD.WIDE.U32 R2, R0, R1, c[0x0][0x210]
    LDG.E R4, [R2.64]
    LDG.E R5, [R2.64+0x100]
"""
X, Y = np.random.default_rng(0).integers(2**32, size=(2, 64)).astype(object)
X[:4], Y[:4] = (0, 2**31, 2**32 - 1, 7), (0, 2**31, 1, 7)
LANE = np.arange(64) % 32


def signed(x):
    return (x ^ 2**31) - 2**31


def run(body, words=(X, Y), **options):
    """R4 and R5 hold the words of each of 64 threads, and R6 is its result."""
    program = read_program(f"{START}{body}\nSTG.E [R2.64], R6\nEXIT")
    return simulate(program, 1, 64, [np.array(words, np.uint32)], **options).arrays[0][0]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("IADD3 R6, R4, -R5, 0x3", X - Y + 3),
        ("IADD3 RZ, P0, P1, R4, R5, R4\nIADD3.X R6, RZ, RZ, RZ, P0, P1", 2 * X + Y >> 32),
        ("IADD3 RZ, P0, R4, -R5, RZ\nIADD3.X R6, RZ, ~RZ, RZ, P0, !PT", X - Y >> 32),
        ("IMAD R6, R4, R5, -0x1", X * Y - 1),
        ("IMAD.WIDE R8, R4, R5, RZ\nMOV R6, R9", signed(X) * signed(Y) >> 32),
        ("IMAD.HI.U32 R6, R4, R5, R4", X * Y + (X | Y << 32) >> 32),
        ("LEA R7, P0, R4, R5, 0x3\nLEA.HI.X R6, R4, RZ, R5, 0x3, P0", ((X | Y << 32) << 3) + Y >> 32),
        ("LEA RZ, P0, -R4, R5, 0x3\nIADD3.X R6, RZ, RZ, RZ, P0, !PT", Y >= (X << 3) % 2**32),
        ("IMAD.WIDE.U32 R8, P0, R4, R5, R4\n@P0 MOV R6, 0x1", X * Y + (X | Y << 32) >> 64),
        ("VIADDMNMX.U32 R6, R4, -R5, 0x7, !PT", np.maximum((X - Y) % 2**32, 7)),
        ("POPC R6, R4", [x.bit_count() for x in X]),
        ("FLO.U32 R6, R4", [x.bit_length() - 1 for x in X]),
        ("BREV R6, R4", [int(f"{x:032b}"[::-1], 2) for x in X]),
        ("LDC.U8 R6, c[0x0][0x214]", 1 + 0 * X),
        ("ISETP.GE.AND P0, PT, R0, 0x24, PT\nVOTE.ANY R6, PT, P0", [0] * 32 + [-16] * 32),
        (
            "MOV R8, 0x70\nCALL.REL.NOINC twice\nBRA end\ntwice: IADD R6, R4, R4\nRET.REL.NODEC R8\nend:",
            2 * X,
        ),
        ("LEA.HI.SX32 R6, R4, R5, 0x1e", (signed(X) >> 2) + Y),
        ("LOP3.LUT R6, R4, R5, R0, 0xca, !PT", X & Y | ~X & np.arange(64)),
        ("LOP3.LUT P0, RZ, R4, 0x1, RZ, 0xc0, !PT\nSEL R6, R4, R5, P0", np.where(X & 1, X, Y)),
        ("SHF.L.U32 R6, R4, R0, RZ", X << np.arange(64)),
        ("SHF.R.S32.HI R6, RZ, R0, R4", signed(X) >> np.arange(64)),
        ("SHF.R.U64 R6, R4, R0, R5", (X | Y << 32) >> np.arange(64)),
        ("SHF.L.W.U32.HI R6, R4, R0, R4", X << LANE | X >> 32 - LANE),
        ("SGXT R6, R4, 0x8", (X & 255 ^ 128) - 128),
        ("PRMT R6, R4, 0xf410, R5", X & 0xFFFF | (Y & 255) << 16 | (Y >> 31) * 255 << 24),
        ("VIMNMX R6, R4, R5, PT", np.minimum(signed(X), signed(Y))),
        ("IABS R6, R4", abs(signed(X))),
        ("ISETP.LT.AND P0, PT, R4, R5, PT\n@!P0 MOV R6, 0x1", signed(X) >= signed(Y)),
        (
            "ISETP.GE.U32.AND P0, PT, R0, 0x2, PT\nISETP.GE.U32.AND.EX P0, PT, R4, R5, PT, P0\n@P0 MOV R6, 0x1",
            (X << 32 | np.arange(64)) >= (Y << 32 | 2),
        ),
        ("PLOP3.LUT P0, PT, PT, !PT, PT, 0x20, 0x0\n@P0 MOV R6, R4", X),
        ("SHFL.BFLY PT, R6, R4, 0x5, 0x1f", X[np.arange(64) ^ 5]),
        ("SHFL.DOWN P0, R6, R4, 0x3, 0x181f", X[np.arange(64) + 3 * (LANE % 8 < 5)]),
        ("SHFL.UP PT, R6, R4, 0x2, RZ", X[np.arange(64) - 2 * (LANE >= 2)]),
        ("SHFL.IDX PT, R6, R4, 0x3, 0x1f", X[np.arange(64) - LANE + 3]),
        ("LDG.E.S8 R6, [R2.64+0x1]", (X >> 8 & 255 ^ 128) - 128),
        ("HFMA2.MMA R6, -RZ, RZ, 1, 5.9604644775390625e-08", 0x3C000001 + 0 * X),
        ("I2FP.F32.U32 R7, R0\nFMUL R7, R7, -0.5\nF2I.FLOOR.NTZ R6, R7", -np.arange(64) // 2),
    ],
)
def test_integers(body, expected):
    assert run(body).tolist() == [int(each) % 2**32 for each in expected]


F, G = np.random.default_rng(1).standard_normal((2, 64)).astype(np.float32)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("FADD R6, -R4, |R5|", abs(G) - F),
        ("FFMA R6, R4, R5, 2", F.astype(float) * G + 2),
        ("FMUL.D2.SAT R6, R4, R5", np.clip(F * G / 2, 0, 1)),
        ("FFMA.RM R6, R4, 1, 12582912", np.floor(F) + 12582912),
        ("FRND.CEIL R6, R4", np.ceil(F)),
        ("FSET.BF.GT.AND R6, R4, R5, PT", F > G),
        ("FMUL R7, R4, RZ\nFMNMX R6, R7, -R7, PT", np.full(64, -0.0)),
        ("FMNMX R6, R4, R5, !PT", np.maximum(F, G)),
        ("FSETP.GTU.AND P0, PT, R4, +QNAN, PT\nFSEL R6, R4, R5, P0", F),
        ("MUFU.RSQ R6, |R4|", abs(F.astype(float)) ** -0.5),
        ("F2FP.F16.F32.PACK_AB R7, R5, R4\nHADD2.F32 R6, -RZ, R7.H0_H0", F.astype(np.float16)),
    ],
)
def test_floats(body, expected):
    assert run(body, (F.view("u4"), G.view("u4"))).tobytes() == (expected.astype("f4")).tobytes()


def test_lanes_part_and_meet_again_even_in_code_that_lies_after_the_exit():
    text = f"""{START}
        BSSY B0, met
        LOP3.LUT P0, R7, R0, 0x3, RZ, 0xc0, !PT
        @P0 BRA aside
    back: BSYNC B0
    met: SHFL.BFLY PT, R6, R6, 0x3, 0x1f
        STG.E [R2.64], R6
        EXIT
    aside: IADD3 R6, R6, 0xa, RZ
        IADD3 R7, R7, -0x1, RZ
        ISETP.NE.AND P0, PT, R7, RZ, PT
        @P0 BRA aside
        BRA back"""
    assert simulate(read_program(text), 1, 64, [np.zeros(128, "u4")]).arrays[0][:64].tolist() == [30, 20, 10, 0] * 16


def test_a_barrier_waits_for_a_warp_that_is_further_on_in_the_program():
    body = """ISETP.GE.AND P0, PT, R0, 0x20, PT
        @P0 BRA producer
        BAR.SYNC 0x0
        LDS R6, [R0.X4+0x480]
        BRA end
    producer: STS [R0.X4+0x400], R4
        BAR.SYNC 0x0
    end:"""
    assert run(f".shared 256\n{body}")[:32].tolist() == X[32:].tolist()


def test_a_matrix_in_registers_is_transposed():
    halves = np.array(X, "u4").view("u2").reshape(2, 8, 8)
    assert np.array_equal(run("MOVM.16.MT88 R6, R4").view("u2").reshape(2, 8, 8), halves.transpose(0, 2, 1))


def test_products_that_need_each_other_are_computed_in_order():
    ones = "".join(f"MOV R{n}, 0x3c003c00\n" for n in range(8, 12))
    products = (
        "HMMA.16816.F32 R12, R8, R8, RZ\nHMMA.1688.F32 R16, R8, R8, RZ\n" + 2 * "HMMA.16816.F32 R12, R8, R8, R12\n"
    )
    assert run(f"{ones}{products}FADD R6, R12, R16").view("f4").tolist() == [3 * 16 + 8] * 64


def test_a_warp_that_polls_lets_the_others_run():
    body = """.shared 4
        ISETP.GE.AND P0, PT, R0, 0x20, PT
        @P0 BRA set
    poll: LDS R6, [0x400]
        ISETP.EQ.AND P1, PT, R6, RZ, PT
        @P1 BRA poll
    set: STS [0x400], R1"""
    assert run(body).tolist() == [4] * 32 + [0] * 32


def test_the_limit_is_for_each_warp_however_large_the_grid():
    program = read_program("again: IADD R0, R0, 0x1\nISETP.LT.AND P0, PT, R0, c[0x0][0x210], PT\n@P0 BRA again\nEXIT")
    assert simulate(program, 200, 256, [600], limit=2000).all_instructions == 200 * 8 * 1801
    with pytest.raises(SimulationError, match="still running"):
        simulate(program, 2000, 256, [10**9], limit=2000)


@pytest.mark.parametrize("layout", ["plain", "padded", "swizzled", "((2,32),32):((1024,32),1)"])
def test_the_gemm_of_any_layout_equals_numpy(layout):
    made = example("gemm", None, (128, 192, 96), layout)
    report = simulate(read_program(made.text), made.grid, made.block, made.arguments)
    assert np.array_equal(report.arrays[RESULT], made.expected)
    assert not made.arguments[RESULT].any()


def test_every_block_of_a_grid_that_fills_the_card_twice_runs():
    text = """S2R R0, SR_CTAID.Y\nS2R R1, SR_CTAID.X\nIMAD R0, R0, c[0x0][0xc], R1\nMOV R1, 0x4
        IMAD.WIDE R2, R0, R1, c[0x0][0x210]\nSTG.E [R2.64], R0\nEXIT"""
    report = simulate(read_program(text), (100, 90), 1, [np.zeros(9000, "i4")])
    assert np.array_equal(report.arrays[0], np.arange(9000))
    assert report.instructions == 7 * -(-9000 // 132)


def test_a_disassemblers_listing():
    text = """\t.section\t.text.first,"ax",@progbits\r
    first:\r\n.text.first:\r
        /*0000*/  UNHEARD_OF ;\r
    \t.section\t.text.second,"ax",@progbits\r
        /*0000*/  LDC.64 R2, c[0x0][0x210] ;  /* 0x00008400ff027b82 */\r
                                              /* 0x000e220000000a00 */\r
        /*0010*/  BRA 0x30 ;\r
        /*0020*/  EXIT ;\r
        /*0030*/  STG.E desc[UR4][R2.64+0x4], R3.reuse ;\r
        /*0040*/  BRA `(.L_x_0) ;\r
    .L_x_0:\r
        /*0050*/  EXIT ;\r
    \t.section\t.nv.shared.second,"aw",@nobits\r
    \t.zero\t2048\r"""
    program = read_program(text, kernel="second")
    assert (program.shared_bytes, simulate(program, 1, 1, [np.zeros(2, "u4")]).arrays[0].tolist()) == (2048, [0, 1])
    with pytest.raises(SimulationError, match="has first, second; choose one"):
        read_program(text)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("LDGG R0, [R2.64]", "unknown opcode 'LDGG'; the nearest are LDG"),
        ("FADD.ODD R0, R0, R0", "FADD.ODD is not a form of FADD"),
        (".sharde 64", "unknown directive '.sharde'; the nearest are .shared"),
        ("STS [RZ], -R0", "cannot have that sign"),
        ("MOV UR4, R0", "uniform registers are written by"),
        ("ISETP.GE.AND.EX P0, PT, R0, R0, PT", "does not take these operands"),
        ("MOV R0, c[0x3][0x0]", "no global variables"),
        ("RET.REL.NODEC R1 `(kernel)", "no instruction starts at 0x4"),
        ("MOV R255, R0", "R255 is out of range: the last is R254"),
        ("LDG.E.128 R252, [R2.64]", "R255 is out of range"),
        ("LDG.E.64 R5, [R2.64]", "must be a multiple of 2"),
        ("MOV R0", "does not take these operands"),
        ("MOV R0, X3", "'X3' is not a register"),
        ("MOV R0, 0x100000000", "does not fit"),
        ("@R0 EXIT", "not a predicate"),
        ("BRA nowhere", "unknown label"),
        ("LDG.E R0, [R2]", "a pair of registers"),
        ("LDG.E R0, [R2.64+0x104]", "4 bytes at byte 512 of argument 0, which has 512"),
        ("STG.E [R2.64-0x4], R0", "at byte -4 of argument 0"),
        ("LDG.E R0, [R8.64]", "0x0 is out of range"),
        ("LDG.E R0, [R2.64+0x2]", "not a multiple of 4"),
        ("LDS R0, [R0.X4+0x400]", "out of range: shared memory"),
        ("MOV R0, c[0x0][0x218]", "out of range: the constant bank"),
        ("again: BRA again", "still running after 2,000 instructions"),
    ],
)
def test_a_fault_is_reported_with_its_line(line, message):
    with pytest.raises(SimulationError, match=message) as caught:
        run(line, limit=2000)
    assert (caught.value.line.number, caught.value.line.text) == (7, line)


def test_a_program_needs_an_exit():
    with pytest.raises(SimulationError, match="runs past its end"):
        simulate(read_program("NOP"), 1, 32)
