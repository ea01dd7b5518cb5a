"""Writes a recovered GEMM's guards as launch plans. docs/fat-binary.md says what each plan takes and gives."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce
from operator import and_, mul, or_

from heddle.fatbin.plans import SHADERS_WITH_MATRICES, Op, Operand, Plan, PlanBuilder, Term
from heddle.fatbin.recoveries import Field, Recovery
from heddle.ir.nodes import Function
from heddle.recovery.polynomials import POWER_LIMIT, ZERO, Atom, Poly, known, of
from heddle.recovery.symbols import BLOCK, GRID, OF_LAUNCH, ROUND
from heddle.recovery.tiling import Matrix
from heddle.toolkit.gemms.retarget import Retargeting
from heddle.toolkit.gemms.tolerances import tolerance_of
from heddle.toolkit.gemms.wording import Wording

# Below these the exact kernel is about as fast. On a card, the library takes 5 µs longer to start, and the kernel's
# time goes by how deep each multiprocessor must go; one that does not fetch ahead takes three times as long a step.
_LEAST_EMULATED_TERMS = 1 << 20
_ELEMENTS_IN_WAVE, _LEAST_DEPTH, _LEAST_DEPTH_FETCHING_AHEAD = 128 * 128, 384, 1024


def recovery_of(kernel: Function, target: Retargeting, library: str) -> Recovery:
    gemm, plans = target.gemm, _Plans(kernel, target)
    return Recovery(
        kernel.name,
        "",
        library,
        (gemm.claim.rows, gemm.claim.columns),
        gemm.tiling.matrices[2].size,
        *tolerance_of(gemm),
        tuple(Field(*each.key) for each in plans.parameters),
        (plans.for_launch(), plans.for_block(), plans.for_arguments()),
    )


def guard_texts(kernel: Function, target: Retargeting) -> list[str]:
    plans = _Plans(kernel, target)
    steps = (step for plan in (plans.for_launch(), plans.for_block(), plans.for_arguments()) for step in plan.steps)
    texts = [step.name for step in steps if step.op == Op.REQUIRE]
    return list(dict.fromkeys([*texts, "the blocks' tiles cover a matrix, each element once"]))


class _Builder:
    """A plan whose first arguments are the launch's."""

    def __init__(self, name: str, parameters: Sequence[Atom]) -> None:
        self.plan = plan = PlanBuilder(name)
        self.values = {each: plan.argument() for each in GRID}
        self.block, self.shared_bytes, self.is_forced = (
            [plan.argument() for _ in range(3)],
            plan.argument(),
            plan.argument(),
        )
        self.values |= {each: plan.argument() for each in parameters}
        self.has_left = plan.term(0)

    def term(self, value: Poly) -> Term:
        total = None
        for monomial, factor in value.sorted_terms():
            factors = [*map(self._atom, monomial), *[self.plan.term(factor)] * (factor != 1 or not monomial)]
            total = reduce(mul, factors) if total is None else total + reduce(mul, factors)
        return self.plan.term(0) if total is None else total

    def _atom(self, each: Atom) -> Term:
        if each.kind == "flag":
            return self.holds(each.operands[0])
        if each.kind == "power":
            exponent, bits = self.term(each.operands[0]), (1 << n for n in range(POWER_LIMIT.bit_length()))
            return reduce(mul, ((exponent & bit).choose(1 << bit, 1) for bit in bits))
        op = {"div": Op.DIVIDE, "mod": Op.REMAINDER, "and": Op.AND}.get(each.kind)
        # The proof takes every atom not to be negative, so it cannot be what shows that of these.
        for operand in each.operands:
            if operand.low < 0:
                self.plan.require(self.has_left | self.holds(operand), "no index divides or masks a negative number")
        return self.values[each] if op is None else self.plan.step(op, *map(self.term, each.operands))

    def holds(self, bound: Poly) -> Term:
        return self.term(bound) > -1

    def all_of(self, conditions: Iterable[Term]) -> Term:
        return reduce(and_, conditions, self.plan.term(1))


class _Plans:
    def __init__(self, kernel: Function, target: Retargeting) -> None:
        self._target, self._gemm, self._wording = target, target.gemm, Wording(kernel)
        self._fetches_ahead = any(instr.op == "copy_async" for instr in kernel.instructions())
        self.parameters = self._gemm.parameters

    def for_launch(self) -> Plan:
        gemm, target, wording, build = self._gemm, self._target, self._wording, _Builder("launch", self.parameters)
        plan, architecture = build.plan, build.plan.step(Op.ARCHITECTURE)
        has_matrices = architecture.equals(SHADERS_WITH_MATRICES)
        on_gpu = has_matrices.choose(int(target.on_matrix_units), architecture.equals(90) & int(target.on_hopper))
        devices = ["the CPU"] * target.on_cpu + ["a Hopper card"] * target.on_hopper
        devices += ["a Vulkan or Metal GPU with a matrix unit"] * target.on_matrix_units
        is_better = plan.step(Op.IS_CPU).choose(int(target.on_cpu), on_gpu)
        plan.require(is_better, "the device is " + " or ".join(devices or ["none"]))
        shape = gemm.trial.block
        plan.require(build.all_of(map(Term.equals, build.block, shape)), f"blockDim is {shape}")
        if least := gemm.needs.shared_bytes:
            plan.require(build.shared_bytes > least - 1, f"there are {least} bytes of dynamic shared memory")
        for each in gemm.sizes:
            size = build.values[each]
            plan.require((size > -1) & (size < each.high + 1), f"0 <= {wording.bound(known(each.high) - of(each))}")
        if lengths := gemm.lengths:
            size, span = build.values[lengths.parameter], lengths.unit * lengths.period
            is_covered = reduce(or_, ((size % span).equals(lengths.unit * residue) for residue in lengths.residues))
            plan.require(is_covered & (size > lengths.unit * lengths.least - 1), wording.lengths(lengths))
        for guard in gemm.guards:
            if guard.value.kinds <= OF_LAUNCH and not guard.stage:  # which spares a look at the blocks
                plan.require(build.holds(guard.value), wording.guard(guard))
        if gemm.grid_tests is None or gemm.tiling.axes is None:
            return plan.yielding(0, 0, 0, 0)
        axes, sizes = gemm.tiling.axes, (gemm.claim.rows, gemm.claim.columns, 1)
        unused = (build.values[GRID[axis]].equals(1) for axis in range(3) if axis not in axes)
        is_regular = build.all_of([*unused, *(build.holds(test.value) for test in gemm.grid_tests)])
        return plan.yielding(
            is_regular,
            *(
                size if axis is None else build.values[GRID[axis]] * size
                for axis, size in zip(axes, sizes, strict=True)
            ),
        )

    def for_block(self) -> Plan:
        gemm, build = self._gemm, _Builder("block", self.parameters)
        plan, claim = build.plan, gemm.claim
        build.values |= {each: plan.argument() for each in (*BLOCK, ROUND)}
        for stage, leaves in enumerate([*claim.leaves, ZERO]):
            for guard in gemm.guards:
                if guard.stage == stage:
                    plan.require(build.has_left | build.holds(guard.value), self._wording.guard(guard))
            build.has_left |= build.term(leaves)
        return plan.yielding(build.has_left, *map(build.term, (*gemm.tiling.origin, claim.continues or ZERO)))

    def for_arguments(self) -> Plan:
        gemm, wording, build = self._gemm, self._wording, _Builder("arguments", self.parameters)
        plan = build.plan
        top, left, first_batch, rows, columns, batches = (plan.argument() for _ in range(6))
        depth, zero = build.term(gemm.claim.depth), plan.term(0)

        shapes = [((top, zero), (rows, depth)), ((zero, left), (depth, columns))]
        shapes += [((top, left), (rows, columns))] * (len(gemm.tiling.matrices) - 2)
        a, b, out, *addends = placed = [
            _Placed(build, matrix, (*origin, first_batch), (*extents, batches))
            for matrix, (origin, extents) in zip(gemm.tiling.matrices, shapes, strict=True)
        ]
        for each, alignment in zip(placed, gemm.needs.alignments, strict=True):
            name, unit = wording.pointer(each.matrix), max(alignment, each.matrix.size)
            plan.require(
                each.is_aligned(unit), f"{name} and its strides are multiples of {unit} bytes, and not negative"
            )
            if each not in addends:
                plan.require(each.has_room(), f"the lines of {name} do not overlap each other")
            if each is not out:
                is_apart = ~(each.start < out.end) | ~(out.start < each.end)
                is_in_place = each.is_same(out) if each in addends else plan.term(0)
                text = f"{name} does not overlap {wording.pointer(out.matrix)}"
                if each not in addends or each.matrix != out.matrix:
                    plan.require(is_apart | is_in_place, text + ", or is the same matrix" * (each in addends))

        elements = (rows * columns * batches).at_most(1 << 31)
        waves = elements.pieces(plan.step(Op.MULTIPROCESSORS) * _ELEMENTS_IN_WAVE)
        least = _LEAST_DEPTH_FETCHING_AHEAD if self._fetches_ahead else _LEAST_DEPTH
        is_emulated = plan.step(Op.IS_CPU) | plan.step(Op.ARCHITECTURE).equals(SHADERS_WITH_MATRICES)
        is_large = is_emulated.choose(elements * depth > _LEAST_EMULATED_TERMS - 1, waves * depth > least - 1)
        plan.require(build.is_forced | is_large, "the product is large enough to gain")

        flip = self._target.is_transposed
        arguments: list[Operand] = [0, *((columns, rows) if flip else (rows, columns)), depth, batches]
        for each in (b, a, out) if flip else (a, b, out):
            arguments += [each.start, each.leading // each.matrix.size, each.steps[2] // each.matrix.size]
        arguments += [0, 0]
        for each in addends:
            down, across, between = (step // each.matrix.size for step in each.steps)
            arguments += [each.start, *((across, down) if flip else (down, across)), between]
        return plan.yielding(*arguments, *(build.term(number) for number, _ in gemm.claim.scalars))


class _Placed:
    """A matrix as one launch has it. The axes are rows, columns and batches, and all is in bytes."""

    def __init__(self, build: _Builder, matrix: Matrix, origin: Sequence[Term], extents: Sequence[Term]) -> None:
        self.matrix, self._build, self._extents = matrix, build, extents
        self.steps = [build.term(step) for step in matrix[1:4]]
        moving = [axis for axis in range(3) if matrix[1 + axis] != ZERO]
        self.start = sum((origin[axis] * self.steps[axis] for axis in moving), build.term(matrix.address))
        self.end = sum(((extents[axis] - 1) * self.steps[axis] for axis in moving), self.start + matrix.size)
        self._dense = int(matrix.column_step == known(matrix.size))
        self.leading = self.steps[1 - self._dense]

    def is_aligned(self, unit: int) -> Term:
        steps = [
            step
            for step, value in zip(self.steps, self.matrix[1:4], strict=True)
            if value not in (ZERO, known(self.matrix.size))
        ]
        bits = reduce(or_, steps, self.start)
        return (bits > -1) & (bits % unit).equals(0)

    def has_room(self) -> Term:
        return ~(self.leading < self._extents[self._dense] * self.matrix.size)

    def is_same(self, other: _Placed) -> Term:
        pairs = zip((self.start, *self.steps), (other.start, *other.steps), strict=True)
        return self._build.all_of(left.equals(right) for left, right in pairs) & int(
            self.matrix.size == other.matrix.size
        )
