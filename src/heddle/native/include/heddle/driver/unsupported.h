// Calls of the driver API that Heddle does not offer. Part of cuda.h.
//
// They are declared, so that the compiler tells a program that needs one what it lacks, while a shared header
// that only mentions one still compiles.
#pragma once

#include "../lacks.h"

HEDDLE_LACKS("im2col tensor maps; use cuTensorMapEncodeTiled")
CUresult cuTensorMapEncodeIm2col(CUtensorMap*, CUtensorMapDataType, cuuint32_t, void*, const cuuint64_t*,
                                 const cuuint64_t*, const int*, const int*, cuuint32_t, cuuint32_t,
                                 const cuuint32_t*, CUtensorMapInterleave, CUtensorMapSwizzle,
                                 CUtensorMapL2promotion, CUtensorMapFloatOOBfill);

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
