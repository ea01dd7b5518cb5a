import json
from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np
import pytest

from heddle.hardware import amd, nvidia
from heddle.hardware.examples import example
from heddle.hardware.nvidia import Machine, kernels, read_program, simulate
from heddle.hardware.source import SimulationError

CARD = Machine.read()
POINTER = "S2R R0, SR_TID.X\nMOV R1, {stride}\nIMAD.WIDE R2, R0, R1, c[0x0][0x210]\n"


def timed(text, warps=1, blocks=1, **options):
    return simulate(read_program(f"{text}\nEXIT"), blocks, 32 * warps, [np.zeros(1 << 20, "u4")], **options)


def each_costs(line, warps=1, start="", **options):
    short, long = (timed(start + f"{line}\n" * count, warps, **options).cycles for count in (100, 300))
    return (long - short) / 200


@pytest.mark.parametrize(
    ("pipe", "line", "copies"),
    [
        ("integer", "IADD3 R4, R4, R4, RZ", 4),
        ("floating", "FFMA R4, R4, R4, R4", 4),
        ("transcendental", "MUFU.EX2 R4, R4", 4),
        ("tensor", "HMMA.16816.F32 R4, R8, R8, R4", 4),
        ("shared", "LDS R4, [R4]", 1),
    ],
)
def test_a_chain_shows_the_latency_and_many_warps_the_rate(pipe, line, copies):
    assert each_costs(line) == pytest.approx(CARD.latencies[pipe], rel=0.05)
    assert each_costs(line, 32) == pytest.approx(CARD.intervals[pipe] * 32 / copies, rel=0.08)


def test_a_scheduler_issues_once_a_cycle():
    assert each_costs("FFMA R4, R0, R0, R0\nIADD3 R5, R0, R0, RZ\nIMAD R6, R0, R0, R0", 32) == pytest.approx(
        24, rel=0.05
    )


def test_a_conflict_costs_a_wavefront():
    start = ".shared 4096\nS2R R0, SR_LANEID\nIMAD R0, R0, 0x80, RZ\n"
    assert each_costs("LDS R4, [R0+0x400]", 8, start) == pytest.approx(8 * 32, rel=0.02)


def test_a_load_comes_from_dram_then_from_l1_or_when_warm_from_l2():
    once, twice = (POINTER.format(stride=4) + "LDG.E R4, [R2.64]\nMOV R5, R4\n" * count for count in (1, 2))
    cold, again, warm = timed(once), timed(twice), timed(once, warm=True)
    assert [each.hit_rates for each in (cold, again, warm)] == [
        {"L1": 0, "L2": 0},
        {"L1": 0.5, "L2": 0},
        {"L1": 0, "L2": 1},
    ]
    assert cold.cycles - warm.cycles == pytest.approx(CARD.latencies["dram"] - CARD.latencies["l2"], abs=3)
    assert again.cycles - cold.cycles == pytest.approx(CARD.latencies["l1"], abs=3)
    assert (next(iter(cold.stalls)), cold.worst_lines[0][0].text) == ("global memory", "MOV R5, R4")


def test_a_stream_takes_drams_time_unless_all_multiprocessors_read_the_same():
    slow = replace(CARD, multiprocessors=4, shared_intervals=CARD.shared_intervals | {"dram_sector": 20})
    loads = "".join(f"LDG.E.128 R{4 * n + 4}, [R2.64+{16384 * n}]\n" for n in range(8)) + "MOV R0, R32"
    own = "S2R R4, SR_CTAID.X\nIMAD R2, R4, 0x20000, R2\n"
    apart, together = (timed(POINTER.format(stride=16) + each + loads, 32, 4, machine=slow) for each in (own, ""))
    assert apart.cycles == pytest.approx(20 * 0x20000 / 32, rel=0.05)
    assert (apart.hit_rates["L2"], together.hit_rates["L2"]) == (0, 0.75)
    assert together.cycles == pytest.approx(apart.cycles / 4, rel=0.1)


def test_shared_memory_limits_the_blocks_that_are_resident():
    chain = "MUFU.EX2 R4, R4\n" * 500
    few, many = (timed(f".shared {size}\n{chain}", 1, 4 * CARD.multiprocessors).cycles for size in (200_000, 0))
    assert few > 3.5 * many


@pytest.mark.parametrize("layout", ["plain", "padded", "swizzled"])
def test_the_gemm_has_the_conflicts_that_the_layout_predicts(layout):
    made = example("gemm", None, (64, 64, 32), layout)
    report = simulate(read_program(made.text), made.grid, made.block, made.arguments)
    stores, loads = (kernels.staged_tile(2).conflicts(made.layout, access) for access in kernels.ACCESSES)
    assert report.wavefronts == 2 * stores.wavefronts + 4 * loads.wavefronts  # Two warps load each tile.
    assert (report.conflicts == 0) == (layout == "swizzled")


@pytest.mark.parametrize("processor", [None, "gfx90a"])
def test_no_slices_of_a_timelines_track_overlap(processor):
    made, vendor = example("gemm", processor, (64, 64, 128), "plain"), amd if processor else nvidia
    report = vendor.simulate(vendor.read_program(made.text), made.grid, made.block, made.arguments, timeline=True)
    events = [each for each in report.timeline()["traceEvents"] if each["ph"] == "X"]
    assert len(events) > report.instructions
    for _, track in groupby(sorted(events, key=lambda each: (each["tid"], each["ts"])), lambda each: each["tid"]):
        assert all(first["ts"] + first["dur"] <= second["ts"] for first, second in pairwise(track))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "version 1"),
        ({"multiprocessors": 0}, "'multiprocessors'"),
        ({"latencies": {}}, "each of: integer"),
        ({"intervals": CARD.intervals | {"x": "a"}}, "'intervals'"),
    ],
)
def test_a_faulty_description_of_a_card_is_refused(tmp_path, change, message):
    (path := tmp_path / "card.json").write_text(json.dumps(json.loads(CARD.as_json()) | change))
    with pytest.raises(SimulationError, match=message):
        Machine.read(path)
