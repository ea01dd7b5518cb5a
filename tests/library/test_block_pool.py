"""The lock-free pool, from the host and from kernels."""

import numpy as np
import pytest

import heddle as hd
from heddle.library import BlockPool, FreeList, PagingError, PoolFullError
from heddle.library.paging.free_list import MOST_REFERENCES

ONE = hd.LaunchConfig(1, 1)


def test_the_last_block_freed_is_the_first_given(device):
    pool = BlockPool(5)
    assert pool.allocate(4) == [0, 1, 2, 3]
    pool.retain([1])
    pool.release([2, 1, 0])
    assert pool.references().tolist() == [0, 1, 0, 1, 0]
    assert pool.allocate(3) == [0, 2, 4]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda pool: pool.allocate(2), PoolFullError, "2 blocks are needed, and 1 of 3 are free"),
        (lambda pool: pool.release([0, 1, 1]), PagingError, "block 1 is freed twice"),
        (lambda pool: pool.release([2]), PagingError, "block 2 is freed twice"),
        (lambda pool: pool.retain([0, 2]), PagingError, "it is free"),
        (lambda pool: pool.release([0, 3]), PagingError, "from 0 to 2, not 3"),
        (lambda pool: pool.release(1), PagingError, "a list of blocks"),
        (lambda pool: pool.allocate(-1), PagingError, "whole number"),
    ],
)
def test_a_refused_call_changes_nothing(device, call, error, message):
    pool = BlockPool(3)
    pool.allocate(2)
    with pytest.raises(error, match=message):
        call(pool)
    assert (pool.references().tolist(), pool.free_blocks()) == ([1, 1, 0], [2])


def test_a_count_does_not_wrap(device):
    pool = BlockPool(1)
    pool.allocate(1)
    pool.free_list.references.copy_from(np.array([MOST_REFERENCES - 1], np.uint32))
    pool.retain([0])
    with pytest.raises(PagingError, match="as many references as can be counted"):
        pool.retain([0])
    assert pool.references()[0] == MOST_REFERENCES


@hd.kernel
def interrupted(pool: FreeList, log: hd.AtomicSlice[hd.i32]) -> None:
    """While it walks from 0 to 1, others take three blocks, and put back the first. The top is 0 again."""

    def others(position: int, block: int) -> None:
        if position == 1 and log.add(0, 1) == 0:
            first, _, _ = pool.allocate(), pool.allocate(), pool.allocate()
            pool.release(first)

    log.store(1, pool.pop(2, others))


def test_a_top_that_was_taken_and_put_back_is_not_mistaken(device):
    pool, log = BlockPool(4), np.zeros(2, np.int32)
    interrupted[ONE](pool.free_list, log)
    assert (log.tolist(), pool.free_blocks()) == ([2, 0], [])


@hd.kernel
def churn(pool: FreeList, owners: hd.AtomicSlice[hd.i32], rounds: hd.i32, counts: hd.AtomicSlice[hd.i32]) -> None:
    me = hd.thread.index_1d() + 1
    for _ in range(rounds):
        block = pool.allocate()
        if block >= 0:
            counts.add(0, 1)
            assert owners.exchange(block, me) == 0
            pool.retain(block)
            pool.release(block)
            assert owners.exchange(block, 0) == me
            pool.release(block)


def test_no_two_threads_ever_have_one_block(device):
    pool, counts = BlockPool(40), np.zeros(1, np.int32)
    churn[hd.LaunchConfig(32, 32)](pool.free_list, np.zeros(40, np.int32), 50, counts)
    assert counts[0] > 40
    assert sorted(pool.free_blocks()) == list(range(40)) and not pool.references().any()


def test_a_kernel_that_frees_twice_is_told(device):
    @hd.kernel
    def careless(pool: FreeList) -> None:
        block = pool.allocate()
        pool.release(block)
        pool.release(block)

    pool = BlockPool(2)
    with pytest.raises(hd.KernelError, match="block 0 is freed twice"):
        careless[ONE](pool.free_list)
        device.synchronize()
    assert pool.free_blocks() == [0, 1]
