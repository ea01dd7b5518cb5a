"""The numbers that the SPIR-V specification and GLSL.std.450 give to what Heddle uses."""

from __future__ import annotations


def _table(text: str) -> dict[str, int]:
    return {name: int(number, 0) for name, number in (entry.split("=") for entry in text.split())}


MAGIC, VERSION = 0x07230203, 0x00010600

OPCODES = _table(
    """Name=5 Extension=10 ExtInstImport=11 ExtInst=12 MemoryModel=14 EntryPoint=15 ExecutionMode=16 Capability=17
    TypeVoid=19 TypeBool=20 TypeInt=21 TypeFloat=22 TypeVector=23 TypeArray=28 TypeStruct=30 TypePointer=32
    TypeFunction=33 ConstantTrue=41 ConstantFalse=42 Constant=43 SpecConstant=50 SpecConstantOp=52 Function=54
    FunctionParameter=55 FunctionEnd=56 FunctionCall=57 Variable=59 Load=61 Store=62 AccessChain=65 Decorate=71
    MemberDecorate=72 CompositeExtract=81 ConvertFToU=109 ConvertFToS=110 ConvertSToF=111 ConvertUToF=112 UConvert=113
    SConvert=114 FConvert=115 ConvertUToPtr=120 Bitcast=124 FNegate=127 IAdd=128 FAdd=129 ISub=130 FSub=131 IMul=132
    FMul=133 UDiv=134 SDiv=135 FDiv=136 UMod=137 IsNan=156 LogicalNotEqual=165 LogicalOr=166 LogicalAnd=167
    LogicalNot=168 Select=169 IEqual=170 INotEqual=171 UGreaterThan=172 SGreaterThan=173 UGreaterThanEqual=174
    SGreaterThanEqual=175 ULessThan=176 SLessThan=177 ULessThanEqual=178 SLessThanEqual=179 FOrdEqual=180
    FUnordEqual=181 FOrdNotEqual=182 FUnordNotEqual=183 FOrdLessThan=184 FUnordLessThan=185 FOrdGreaterThan=186
    FUnordGreaterThan=187 FOrdLessThanEqual=188 FUnordLessThanEqual=189 FOrdGreaterThanEqual=190
    FUnordGreaterThanEqual=191 ShiftRightLogical=194 ShiftRightArithmetic=195 ShiftLeftLogical=196 BitwiseOr=197
    BitwiseXor=198 BitwiseAnd=199 BitReverse=204 BitCount=205 ControlBarrier=224 MemoryBarrier=225 AtomicExchange=229
    AtomicCompareExchange=230 AtomicIAdd=234 AtomicISub=235 AtomicSMin=236 AtomicUMin=237 AtomicSMax=238
    AtomicUMax=239 AtomicAnd=240 AtomicOr=241 AtomicXor=242 LoopMerge=246 SelectionMerge=247 Label=248 Branch=249
    BranchConditional=250 Return=253 ReturnValue=254 Unreachable=255 ExecutionModeId=331 GroupNonUniformBallot=339
    GroupNonUniformShuffle=345 ReadClockKHR=5056 AtomicFAddEXT=6035 CompositeConstruct=80
    TypeCooperativeMatrixKHR=4456 CooperativeMatrixLoadKHR=4457 CooperativeMatrixStoreKHR=4458
    CooperativeMatrixMulAddKHR=4459"""
)
GLSL = _table(
    """RoundEven=2 Trunc=3 FAbs=4 Floor=8 Ceil=9 Sqrt=31 UMin=38 SMin=39 UMax=41 SMax=42 Fma=50 FindUMsb=75 NMin=79
    NMax=80 UnpackHalf2x16=62"""
)
CAPABILITIES = _table(
    """Shader=1 Float64=10 Int64=11 Int64Atomics=12 Int16=22 Int8=39 GroupNonUniform=61 GroupNonUniformBallot=64
    GroupNonUniformShuffle=65 WorkgroupMemoryExplicitLayoutKHR=4428 WorkgroupMemoryExplicitLayout8BitAccessKHR=4429
    WorkgroupMemoryExplicitLayout16BitAccessKHR=4430 StorageBuffer16BitAccess=4433 StorageBuffer8BitAccess=4448
    DenormPreserve=4464 SignedZeroInfNanPreserve=4466 ShaderClockKHR=5055 VulkanMemoryModel=5345
    VulkanMemoryModelDeviceScope=5346 PhysicalStorageBufferAddresses=5347 AtomicFloat32AddEXT=6033
    Float16=9 CooperativeMatrixKHR=6022"""
)
MODES = _table("LocalSizeId=38 DenormPreserve=4459 SignedZeroInfNanPreserve=4461 MaximallyReconvergesKHR=6023")
STORAGE = _table("Input=1 Workgroup=4 Private=6 Function=7 PushConstant=9 PhysicalStorageBuffer=5349")
DECORATIONS = _table("SpecId=1 Block=2 ArrayStride=6 BuiltIn=11 Aliased=20 Offset=35 NoContraction=42")
BUILT_INS = _table("WorkgroupId=26 LocalInvocationIndex=29")
SCOPES = _table("Device=1 Workgroup=2 Subgroup=3")
MATRIX_USES = _table("A=0 B=1 Sums=2")
MATRIX_LAYOUTS = _table("RowMajor=0 ColumnMajor=1")
ACCESS = _table("Volatile=1 Aligned=2 MakePointerAvailable=8 MakePointerVisible=0x10 NonPrivatePointer=0x20")
SEMANTICS = _table("AcquireRelease=8 UniformMemory=0x40 WorkgroupMemory=0x100 MakeAvailable=0x2000 MakeVisible=0x4000")

COMPUTE, PHYSICAL_ADDRESSING, VULKAN_MEMORY_MODEL = 5, 5348, 3
