"""Walks the structured code. Phis are variables of the function, which every driver turns back into values."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from heddle.backend.shader.abi import TILE_OPS, Feature
from heddle.backend.shader.pieces import ALWAYS, Condition
from heddle.backend.shader.spirv.disguises import Disguises
from heddle.backend.shader.spirv.memory import Memory
from heddle.backend.shader.spirv.module import SpirvModule
from heddle.backend.shader.spirv.numbers import GLSL, SCOPES, STORAGE
from heddle.backend.shader.spirv.tiles import Tiles
from heddle.backend.shader.structure import Alternatives, Assign, Break, If, Loop, Node, Return, Structured, leaves
from heddle.errors import InternalError
from heddle.fatbin.shaders import Piece
from heddle.ir.nodes import Const, Function, Instr, Undef, Value, unsigned
from heddle.ir.types import I1, I32, I64

KNOWN = ALWAYS.lacking(int(Feature.SIMD_MATRICES))
"""Vulkan's devices differ in every other feature."""


def _pairs(text: str) -> dict[str, str]:
    return dict(entry.split("=") for entry in text.split())


_DIRECT = _pairs(
    """add=IAdd sub=ISub mul=IMul sdiv=SDiv udiv=UDiv urem=UMod shl=ShiftLeftLogical lshr=ShiftRightLogical
    ashr=ShiftRightArithmetic and=BitwiseAnd or=BitwiseOr xor=BitwiseXor popcount=BitCount bitreverse=BitReverse
    fadd=FAdd fsub=FSub fmul=FMul fdiv=FDiv fneg=FNegate select=Select trunc=UConvert zext=UConvert sext=SConvert
    fpext=FConvert fptrunc=FConvert fptosi=ConvertFToS fptoui=ConvertFToU sitofp=ConvertSToF uitofp=ConvertUToF
    bitcast=Bitcast smin=SMin smax=SMax umin=UMin umax=UMax fmin=NMin fmax=NMax fabs=FAbs sqrt=Sqrt floor=Floor
    ceil=Ceil ftrunc=Trunc rint=RoundEven fma=Fma"""
)
_LOGICAL = _pairs("and=LogicalAnd or=LogicalOr xor=LogicalNotEqual select=Select")
_RELATIONS = _pairs("eq=Equal ne=NotEqual lt=LessThan le=LessThanEqual gt=GreaterThan ge=GreaterThanEqual")
_ROUNDED_AS_WRITTEN = ("fadd", "fsub", "fmul", "fma", "fpext", "fptrunc", "sitofp", "uitofp")

_Rule = Callable[[Instr, Sequence[int]], int | None]


def print_kernel(program: Sequence[tuple[Condition, Structured]], local_bytes: int) -> tuple[Piece, ...]:
    printer = _Printer(local_bytes)
    for condition, code in program:
        printer.function(code, condition, is_entry=code is program[-1][1])
    return printer.module.pieces()


class _Printer:
    def __init__(self, local_bytes: int) -> None:
        self.module = module = SpirvModule()
        self._functions: dict[str, int] = {}
        self._values: dict[Value, int] = {}
        self._variables: dict[Value, int] = {}
        self._disguises: Disguises
        self._loop_ends: list[int] = []
        self._memory = memory = Memory(module, local_bytes)
        self._tiles = Tiles(module, memory)
        self._rules: dict[str, _Rule] = {
            **{op: getattr(self._tiles, op) for op in TILE_OPS},
            **{op: getattr(memory, op) for op in ("read", "write", "update", "fence", "launch_word", "special")},
            **dict.fromkeys(("group_barrier", "subgroup_barrier"), memory.barrier),
            **dict.fromkeys(("icmp", "fcmp"), self._compare),
            **dict.fromkeys(("subgroup_ballot", "subgroup_shuffle"), self._across_lanes),
            "context": lambda instr, _: module.specialisation(instr.attrs["name"]),
            "call": lambda instr, operands: module.value("FunctionCall", module.type(instr.type), *operands),
            "clz": self._leading_zeros,
            "clock": self._clock,
            "unpack_half": self._unpack_half,
        }

    def function(self, code: Structured, condition: Condition, is_entry: bool) -> None:
        module, function = self.module, code.function
        module.condition = condition
        name = self._functions[function.name] = module.entry if is_entry else module.new_id()
        module.add("names", "Name", name, function.name, when=condition)
        result, *params = (module.type(type) for type in (function.result, *(p.type for p in function.params)))
        module.code("Function", result, name, 0, module.compound("TypeFunction", result, *params))
        self._values = {param: module.value("FunctionParameter", module.type(param.type)) for param in function.params}
        module.code("Label", module.new_id())
        self._variables = {
            each: module.value("Variable", module.pointer("Function", module.type(each.type)), STORAGE["Function"])
            for each in code.variables
        }
        ops = {instr.op for instr in function.instructions()}
        if ops.intersection(TILE_OPS):
            self._tiles.declare()
        self._disguises = Disguises(function)
        if "read" in ops or self._disguises.operands:
            self._memory.prepare_disguises()
        self._sequence(code.body, None)
        module.code("FunctionEnd")

    def _sequence(self, nodes: list[Node], following: int | None) -> None:
        """Ends its last block."""
        for node in nodes:
            self._node(node)
        if not leaves(nodes):
            self.module.code(*(("Branch", following) if following else ("Unreachable",)))

    def _node(self, node: Node) -> None:
        module = self.module
        match node:
            case Instr():
                self._instruction(node)
            case Assign(variable, value):
                module.code("Store", self._variables[variable], self._id(value))
            case If():
                self._selection(node)
            case Alternatives(feature, having, lacking):
                outer = module.condition
                for module.condition, arm in ((outer.having(feature), having), (outer.lacking(feature), lacking)):
                    for inner in arm:
                        self._node(inner)
                    if leaves(arm):
                        module.code("Label", module.new_id())
                module.condition = outer
            case Loop(body):
                self._loop(body)
            case Break():
                module.code("Branch", self._loop_ends[-1])
            case Return(None):
                module.code("Return")
            case Return(Value() as value):
                module.code("ReturnValue", self._id(value))

    def _selection(self, node: If) -> None:
        module, condition, merge = self.module, self._id(node.condition), self.module.new_id()
        if not node.taken and not node.other:
            return
        labels = [module.new_id() if arm else merge for arm in (node.taken, node.other)]
        module.code("SelectionMerge", merge, 0)
        module.code("BranchConditional", condition, *labels)
        for label, arm in zip(labels, (node.taken, node.other), strict=True):
            if arm:
                module.code("Label", label)
                self._sequence(arm, merge)
        module.code("Label", merge)

    def _loop(self, body: list[Node]) -> None:
        code = self.module.code
        header, start, latch, end = (self.module.new_id() for _ in range(4))
        code("Branch", header)
        code("Label", header)
        code("LoopMerge", end, latch, 0)
        code("Branch", start)
        code("Label", start)
        self._loop_ends.append(end)
        self._sequence(body, latch)
        code("Label", latch)
        code("Branch", header)
        code("Label", self._loop_ends.pop())

    def _id(self, value: Value) -> int:
        if isinstance(value, Const | Undef):
            return self.module.constant(unsigned(value) or 0, value.type)
        if isinstance(value, Function):
            return self._functions[value.name]
        if value in self._variables:
            return self.module.value("Load", self.module.type(value.type), self._variables[value])
        return self._values[value]

    def _instruction(self, instr: Instr) -> None:
        disguise, hidden = self._memory.disguised_number, self._disguises.operands.get(instr, ())
        operands = [disguise(self._id(arg), arg.type) if arg in hidden else self._id(arg) for arg in instr.args]
        result = self._rules.get(instr.op, self._tabulated)(instr, operands)
        if result and instr in self._disguises.narrow_reads:
            result = self._memory.disguised_width(result, instr.type)
        if result and instr in self._variables:
            self.module.code("Store", self._variables[instr], result)
        elif result:
            self._values[instr] = result

    def _tabulated(self, instr: Instr, operands: Sequence[int]) -> int:
        module, name = self.module, (_LOGICAL if instr.type is I1 else _DIRECT).get(instr.op)
        if not name:
            raise InternalError(f"{instr} was not lowered")
        if name in GLSL:
            name, operands = "ExtInst", (module.glsl, GLSL[name], *operands)
        result = module.value(name, module.type(instr.type), *operands)
        if instr.op in _ROUNDED_AS_WRITTEN:
            module.decorate(result, "NoContraction", when=module.condition)
        return result

    def _compare(self, instr: Instr, operands: Sequence[int]) -> int:
        module, predicate, truth = self.module, instr.attrs["predicate"], self.module.type(I1)
        if predicate in ("true", "false"):
            return module.constant(predicate == "true", I1)
        if predicate in ("ord", "uno"):
            unordered = module.value("LogicalOr", truth, *(module.value("IsNan", truth, each) for each in operands))
            return unordered if predicate == "uno" else module.value("LogicalNot", truth, unordered)
        kinds = {"": "I", "s": "S", "u": "U"} if instr.op == "icmp" else {"o": "FOrd", "u": "FUnord"}
        return module.value(kinds[predicate[:-2]] + _RELATIONS[predicate[-2:]], truth, *operands)

    def _leading_zeros(self, _: Instr, operands: Sequence[int]) -> int:
        module, word = self.module, self.module.type(I32)
        highest = module.value("ExtInst", word, module.glsl, GLSL["FindUMsb"], *operands)
        return module.value("ISub", word, module.constant(31), highest)

    def _unpack_half(self, instr: Instr, operands: Sequence[int]) -> int:
        module = self.module
        pair = module.value(
            "ExtInst", module.type(instr.type.vector(2)), module.glsl, GLSL["UnpackHalf2x16"], *operands
        )
        return module.value("CompositeExtract", module.type(instr.type), pair, 0)

    def _across_lanes(self, instr: Instr, operands: Sequence[int]) -> int:
        module, word, scope = self.module, self.module.type(I32), self.module.constant(SCOPES["Subgroup"])
        name = "GroupNonUniformBallot" if instr.op == "subgroup_ballot" else "GroupNonUniformShuffle"
        module.require(name, module.condition)
        if instr.op == "subgroup_shuffle":
            return module.value(name, word, scope, *operands)
        return module.value(
            "CompositeExtract", word, module.value(name, module.type(I32.vector(4)), scope, *operands), 0
        )

    def _clock(self, *_: object) -> int:
        module = self.module
        module.require("ShaderClockKHR", module.condition)
        module.require("SPV_KHR_shader_clock", module.condition)
        return module.value("ReadClockKHR", module.type(I64), module.constant(SCOPES["Subgroup"]))
