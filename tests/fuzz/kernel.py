"""A whole kernel from a seed."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field
from math import prod
from random import Random

from fuzz import control, memory, warp
from fuzz.context import FULL_MASK, MAX_THREADS, Context, Level, Rule, Scope, Variable
from fuzz.expressions import value
from fuzz.scalars import FLOATS, INTEGERS, U64, storable
from fuzz.tree import Body, Statement, indent, lines

Shape = tuple[int, int, int]

# One list for each version that the vector engine keeps by block width, so that a kernel runs them all.
WHOLE_WARP_BLOCKS: tuple[list[Shape], ...] = (
    [(32, 1, 1), (64, 1, 1), (96, 1, 1), (256, 1, 1)],
    [(32, 4, 1), (32, 8, 1), (64, 2, 1), (32, 2, 3)],
    [(16, 16, 1), (16, 2, 1), (16, 2, 3), (48, 2, 1)],
    [(8, 8, 1), (8, 4, 4), (24, 4, 1), (8, 2, 2)],
    [(4, 4, 4), (1, 64, 1), (2, 16, 3), (12, 8, 1), (1, 1, 32), (3, 32, 1)],
)
RAGGED_BLOCKS: tuple[list[Shape], ...] = (
    [(1, 1, 1), (7, 1, 1), (31, 1, 1), (33, 1, 1), (100, 1, 1), (255, 1, 1)],
    [(16, 3, 1), (8, 5, 1), (16, 1, 1), (24, 3, 1), (8, 3, 3), (40, 1, 1)],
    [(5, 7, 1), (17, 3, 2), (3, 3, 3), (33, 5, 1), (1, 37, 1), (7, 5, 6)],
)
GRIDS: list[Shape] = [(2, 1, 1), (3, 1, 1), (4, 1, 1), (2, 2, 1), (1, 3, 1), (1, 2, 2), (3, 2, 1), (2, 2, 2)]

# A kernel has the basic rules and a random half of the features, so that each is sometimes dense and
# sometimes absent (Groce et al., "Swarm Testing", ISSTA 2012).
BASIC_RULES: dict[Rule, int] = {
    control.assignment: 6,
    control.observation: 2,
    control.branch: 5,
    control.loop: 4,
    control.jump: 10,
    memory.global_store: 4,
}
FEATURES: dict[Rule, int] = {
    control.switch: 2,
    control.strided_loop: 2,
    control.irreducible_loop: 2,
    control.labelled_block: 3,
    control.early_return: 2,
    control.barrier: 4,
    control.barrier_loop: 4,
    control.call: 1,
    memory.exchange: 8,
    memory.flagged_exit: 4,
    memory.private_store: 4,
    memory.selected_pointer: 2,
    memory.atomic: 2,
}
WARP_FEATURES: dict[Rule, int] = {
    warp.collective: 6,
    warp.warp_exchange: 2,
    warp.masked_branch: 4,
    warp.masked_loop: 2,
    warp.announced_return: 2,
}


@dataclass(frozen=True)
class Kernel:
    seed: int
    declarations: Body
    body: Body
    output_bytes: int
    launches: list[tuple[Shape, Shape]]
    """Grids and blocks."""
    deleted: Collection[Statement] = field(default_factory=frozenset)

    @property
    def name(self) -> str:
        return f"kernel_{self.seed}"

    def source(self) -> str:
        code = [*lines(self.declarations), *lines(self.body, self.deleted), "result[gid] = hash;"]
        opening = f"__global__ void {self.name}(const u8* input, u8* output, int small, u32 salt) {{"
        return indent([opening, "THREAD_COORDINATES;", *code, "}"])


def declare_variables(context: Context) -> None:
    scope = context.scope
    levels = [
        Level.THREAD,
        Level.THREAD,
        Level.BLOCK,
        *(context.level() for _ in range(context.pick(1, 2, 4))),
    ]
    for level in levels:
        variable = Variable(scope.name(f"per_{level.name.lower()}"), context.pick(*INTEGERS, *FLOATS), level)
        start = storable(value(context, variable.type, context.level(level), 1), variable.type)
        scope.declarations.append(Statement(f"{variable.type} {variable.name} = {start};"))
        scope.variables.append(variable)


def declare_memory(context: Context) -> None:
    rules = context.scope.rules
    for declare, wanted in [
        (memory.declare_region, True),
        (memory.declare_private, memory.private_store in rules),
        (memory.declare_exchange, memory.exchange in rules),
    ]:
        for _ in range(context.rng.randint(1, 3) if wanted else 0):
            declare(context)


def final_observations(scope: Scope) -> Body:
    variables = [f"observe(hash, {it.name});" for it in scope.variables]
    arrays = [f"for (int i = 0; i < {it.size}; ++i) observe(hash, {it.name}[i]);" for it in scope.private]
    return [Statement(line) for line in variables + arrays]


def choose_rules(rng: Random, uses_warps: bool) -> dict[Rule, int]:
    features = FEATURES | WARP_FEATURES if uses_warps else FEATURES
    rules = BASIC_RULES | {rule: weight for rule, weight in features.items() if rng.random() < 0.5}
    if uses_warps:
        rules[warp.shuffle] = 8
    if rng.random() < (0.5 if uses_warps else 0.15):
        rules[warp.wait] = 6
    if memory.private_store in rules and rng.random() < 0.4:
        rules[memory.private_escape] = 2
    return rules


def choose_launches(rng: Random, whole_warps: bool) -> list[tuple[Shape, Shape]]:
    families = WHOLE_WARP_BLOCKS if whole_warps else WHOLE_WARP_BLOCKS + RAGGED_BLOCKS
    blocks = [rng.choice(family) for family in families]
    return [(rng.choice([it for it in GRIDS if prod(it) * prod(block) <= MAX_THREADS]), block) for block in blocks]


def generate(seed: int) -> Kernel:
    rng = Random(seed)
    mask = rng.choice([None, None, "live", "live", FULL_MASK])
    scope = Scope(rng, choose_rules(rng, uses_warps=mask is not None), budget=rng.randint(8, 28))
    context = Context(scope, mask, may_return_alone=mask is None)

    scope.declarations.append(Statement(f"u64* result = {scope.allocate(U64, MAX_THREADS)};", "u64 hash = 0;"))
    if mask == "live":
        scope.declarations.append(Statement("u32 live = existing_lanes(tid, threads);"))
    declare_variables(context)
    declare_memory(context)
    body: Body = []
    while scope.budget > 0:
        body += context.statements(1)
    body += final_observations(scope)
    return Kernel(seed, scope.declarations, body, scope.output_bytes, choose_launches(rng, mask == FULL_MASK))
