"""The driver against the double, and the double against misuse."""

import pytest


def test_every_message_has_the_type_of_its_method(probe):
    rows = [line.split() for line in probe("signatures").stdout.splitlines()]
    assert len(rows) > 50
    assert [row for row in rows if row[2] != row[3]] == []


def test_transfers_and_timestamps_keep_their_order_and_nothing_leaks(probe):
    result = probe("transfer")
    assert (result.stdout, result.stderr, result.returncode) == ("..bcd.f.\ntimes in order\n", "", 0)


@pytest.mark.parametrize(
    ("how", "complaint"),
    [
        ("no-pool", "a NSString leaks, since its thread has no autorelease pool"),
        ("unknown-selector", "MTLDevice does not know the selector 'contents'"),
        ("wrong-class", "'updateFence:' is given a MTLDevice"),
        ("open-encoder", "a command buffer is used while an encoder is open"),
        ("full-queue", "a queue is full of command buffers that were never committed"),
        ("fast-math", "the model has only safe, precise math"),
        ("over-release", "a MTLBlitCommandEncoder is released once too often"),
        ("unordered", "a pass may overlap the one before: no fence orders them"),
        ("use-after-free", "'name' is sent to a MTLDevice that was freed"),
        ("leak", "a MTLCommandQueue was never released"),
        ("none", None),
    ],
)
def test_the_double_rejects_misuse(probe, how, complaint):
    assert probe("misuse", how).stderr == (f"metal double: {complaint}\n" if complaint else "")


@pytest.mark.parametrize(
    "address",
    ["self.launch[2] | ulong(self.launch[3]) << 32", "self.launch[4] | ulong(self.launch[5]) << 32"],
    ids=["host", "freed"],
)
def test_only_resident_memory_is_reached_and_only_by_the_gpus_address(shader, address):
    result = shader(f"result = GLOBAL(u32, {address});")
    assert (result.stdout, result.stderr) == ("error 700", "")


def test_a_kernel_that_never_ends_times_out(shader):
    assert shader("while (true) {}", scenario="impatient").stdout == "error 702"


def test_a_removed_device_fails_the_work(shader):
    assert shader("", scenario="removed").stdout == "error 719"


def test_a_block_that_does_not_fit_is_refused(shader):
    result = shader("", threads=128, scenario="cramped")
    assert result.stdout == "error 701"
    assert result.stderr == "heddle: Metal runs kernel 'probe' with at most 64 threads a block; launch smaller blocks\n"
