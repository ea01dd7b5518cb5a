// Calls of the driver API that Heddle does not offer. Part of cuda.h.
//
// They are declared, so that the compiler tells a program that needs one what it lacks, while a shared header
// that only mentions one still compiles.
#pragma once

#include "../lacks.h"

typedef struct __attribute__((aligned(64))) CUtensorMap_st {
  cuuint64_t opaque[16];
} CUtensorMap;

typedef enum CUtensorMapDataType_enum {
  CU_TENSOR_MAP_DATA_TYPE_UINT8,
  CU_TENSOR_MAP_DATA_TYPE_UINT16,
  CU_TENSOR_MAP_DATA_TYPE_UINT32,
  CU_TENSOR_MAP_DATA_TYPE_INT32,
  CU_TENSOR_MAP_DATA_TYPE_UINT64,
  CU_TENSOR_MAP_DATA_TYPE_INT64,
  CU_TENSOR_MAP_DATA_TYPE_FLOAT16,
  CU_TENSOR_MAP_DATA_TYPE_FLOAT32,
  CU_TENSOR_MAP_DATA_TYPE_FLOAT64,
  CU_TENSOR_MAP_DATA_TYPE_BFLOAT16,
  CU_TENSOR_MAP_DATA_TYPE_FLOAT32_FTZ,
  CU_TENSOR_MAP_DATA_TYPE_TFLOAT32,
  CU_TENSOR_MAP_DATA_TYPE_TFLOAT32_FTZ
} CUtensorMapDataType;

typedef enum CUtensorMapInterleave_enum {
  CU_TENSOR_MAP_INTERLEAVE_NONE,
  CU_TENSOR_MAP_INTERLEAVE_16B,
  CU_TENSOR_MAP_INTERLEAVE_32B
} CUtensorMapInterleave;

typedef enum CUtensorMapSwizzle_enum {
  CU_TENSOR_MAP_SWIZZLE_NONE,
  CU_TENSOR_MAP_SWIZZLE_32B,
  CU_TENSOR_MAP_SWIZZLE_64B,
  CU_TENSOR_MAP_SWIZZLE_128B
} CUtensorMapSwizzle;

typedef enum CUtensorMapL2promotion_enum {
  CU_TENSOR_MAP_L2_PROMOTION_NONE,
  CU_TENSOR_MAP_L2_PROMOTION_L2_64B,
  CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
  CU_TENSOR_MAP_L2_PROMOTION_L2_256B
} CUtensorMapL2promotion;

typedef enum CUtensorMapFloatOOBfill_enum {
  CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE,
  CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA
} CUtensorMapFloatOOBfill;

HEDDLE_LACKS("tensor maps (TMA)")
CUresult cuTensorMapEncodeTiled(CUtensorMap*, CUtensorMapDataType, cuuint32_t, void*, const cuuint64_t*,
                                const cuuint64_t*, const cuuint32_t*, const cuuint32_t*,
                                CUtensorMapInterleave, CUtensorMapSwizzle, CUtensorMapL2promotion,
                                CUtensorMapFloatOOBfill);

#define CU_IPC_HANDLE_SIZE 64
#define CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS 1

typedef struct CUipcMemHandle_st {
  char reserved[CU_IPC_HANDLE_SIZE];
} CUipcMemHandle;

#define HEDDLE_IPC HEDDLE_LACKS("CUDA IPC handles; use cuMemExportToShareableHandle") CUresult
HEDDLE_IPC cuIpcGetMemHandle(CUipcMemHandle*, CUdeviceptr);
HEDDLE_IPC cuIpcOpenMemHandle(CUdeviceptr*, CUipcMemHandle, unsigned);
HEDDLE_IPC cuIpcCloseMemHandle(CUdeviceptr);
#undef HEDDLE_IPC

typedef struct CUtexref_st* CUtexref;

HEDDLE_LACKS("texture references in loaded modules; use cuTexObjectCreate")
CUresult cuModuleGetTexRef(CUtexref*, CUmodule, const char*);

typedef struct CUgraphicsResource_st* CUgraphicsResource;

#define HEDDLE_INTEROP HEDDLE_LACKS("graphics interop") CUresult
HEDDLE_INTEROP cuGraphicsMapResources(unsigned, CUgraphicsResource*, CUstream);
HEDDLE_INTEROP cuGraphicsUnmapResources(unsigned, CUgraphicsResource*, CUstream);
HEDDLE_INTEROP cuGraphicsResourceGetMappedPointer(CUdeviceptr*, size_t*, CUgraphicsResource);
HEDDLE_INTEROP cuGraphicsSubResourceGetMappedArray(CUarray*, CUgraphicsResource, unsigned, unsigned);
HEDDLE_INTEROP cuGraphicsUnregisterResource(CUgraphicsResource);
#undef HEDDLE_INTEROP
