"""Seeded faults for the kernels of `support.recovery`."""

import random
import re
from collections.abc import Iterator

_FIXED = re.compile(r"^\s*//|__global__|__shared__|fragment<|float sums|uint32_t x\[")
_OTHERS = {
    " + ": [" - ", " ^ ", " | "],
    " - ": [" + "],
    " * ": [" + "],
    " / ": [" % "],
    " % ": [" / ", " & "],
    " ^ ": [" + ", " | "],
    " < ": [" <= ", " != "],
    " >= ": [" > ", " == "],
    " || ": [" && "],
    "lane": ["warp", "thread"],
    "warp": ["lane"],
    "top": ["left"],
    "left": ["top"],
    "blockIdx.x": ["blockIdx.y"],
    "blockIdx.y": ["blockIdx.x", "blockIdx.z"],
    "n": ["k", "m"],
    "k": ["n", "m"],
    "m": ["n"],
}
_TOKEN = re.compile(
    r" (?:[-+*/%^<]|>=|\|\|) |\b(?:lane|warp|top|left|blockIdx\.[xy]|[nkm])\b(?! =)|(?<![\w.~])\d+(?![\w.])"
)
_ORDERING = re.compile(r"__syncthreads\(\);|wait_copies<\d>\(\);|commit_copies\(\);")
_PRODUCT = re.compile(r"(?:mma|wmma::mma_sync)\(.*\);")
_STEP = {"staged": "step * 32", "buffered": "at", "persistent": "step * 16"}


def _body(kernel: str) -> Iterator[tuple[int, str]]:
    start = 0
    for line in kernel[: kernel.index("void launch")].splitlines(keepends=True):
        if not _FIXED.search(line):
            yield start, line
        start += len(line)


def without_each_wait(kernel: str) -> list[str]:
    spans = [match.span() for match in _ORDERING.finditer(kernel)]
    weaker = [kernel.replace("__syncthreads();", "__syncwarp();"), kernel.replace("wait_copies<1>", "wait_copies<2>")]
    return [kernel[:start] + kernel[end:] for start, end in spans] + [text for text in weaker if text != kernel]


def with_one_token_changed(kernel: str, seed: int) -> str:
    """An index, a bound, a swizzle or a stage."""
    chance = random.Random(seed)
    tokens = [(start, token) for start, line in _body(kernel) for token in _TOKEN.finditer(line)]
    start, token = chance.choice(tokens)
    if token[0].isdigit():
        number = int(token[0])
        choices = [str(other) for other in (number + 1, number - 1, number * 2, number // 2) if 0 <= other != number]
    else:
        choices = _OTHERS[token[0]]
    return kernel[: start + token.start()] + chance.choice(choices) + kernel[start + token.end() :]


def with_rare_fault(name: str, kernel: str, seed: int) -> str:
    """A product that is skipped or repeated, or a store that is added, only at a late step or in one block."""
    chance = random.Random(seed)
    late, block = chance.choice([1024, 1056, 2048, 4992, 5120]), chance.randrange(3)
    at_step, in_block = f"{_STEP[name]} == {late}", f"blockIdx.x == {block}"
    late_ones = [at_step, f"{_STEP[name]} > {late}", f"k > {late}"]
    when = chance.choice([*late_ones, in_block, f"{in_block} && {at_step}", "top == 32 && left == 32"])
    product = chance.choice(list(_PRODUCT.finditer(kernel)))
    fault = chance.choice(
        [
            f"if (!({when})) {product[0]}",
            f"if ({when}) {product[0]} {product[0]}",
            f"if ({when}) c[-1] = 7; {product[0]}",
        ]
    )
    return kernel[: product.start()] + fault + kernel[product.end() :]
