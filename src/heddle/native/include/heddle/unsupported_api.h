// Calls of the runtime API that Heddle does not offer. Part of cuda_runtime_api.h.
//
// They are declared, so that a program that needs one is told what it lacks, by the compiler. A call in code
// that is never emitted, such as an unused inline function of a shared header, does no harm.
#pragma once

#include "lacks.h"

#define CUDA_IPC_HANDLE_SIZE 64
#define cudaIpcMemLazyEnablePeerAccess 0x01

typedef struct cudaIpcMemHandle_st {
  char reserved[CUDA_IPC_HANDLE_SIZE];
} cudaIpcMemHandle_t;

typedef struct cudaIpcEventHandle_st {
  char reserved[CUDA_IPC_HANDLE_SIZE];
} cudaIpcEventHandle_t;

struct cudaMemPoolPtrExportData {
  unsigned char reserved[64];
};

#define HEDDLE_IPC HEDDLE_LACKS("sharing memory or events between processes (CUDA IPC)") cudaError_t
HEDDLE_IPC cudaIpcGetMemHandle(cudaIpcMemHandle_t* handle, void* devPtr);
HEDDLE_IPC cudaIpcOpenMemHandle(void** devPtr, cudaIpcMemHandle_t handle, unsigned int flags);
HEDDLE_IPC cudaIpcCloseMemHandle(void* devPtr);
HEDDLE_IPC cudaIpcGetEventHandle(cudaIpcEventHandle_t* handle, cudaEvent_t event);
HEDDLE_IPC cudaIpcOpenEventHandle(cudaEvent_t* event, cudaIpcEventHandle_t handle);
HEDDLE_IPC cudaMemPoolExportToShareableHandle(void* handle, cudaMemPool_t pool,
                                              enum cudaMemAllocationHandleType type, unsigned int flags);
HEDDLE_IPC cudaMemPoolImportFromShareableHandle(cudaMemPool_t* pool, void* handle,
                                                enum cudaMemAllocationHandleType type, unsigned int flags);
HEDDLE_IPC cudaMemPoolExportPointer(struct cudaMemPoolPtrExportData* data, void* ptr);
HEDDLE_IPC cudaMemPoolImportPointer(void** ptr, cudaMemPool_t pool, struct cudaMemPoolPtrExportData* data);
#undef HEDDLE_IPC

typedef struct cudaGraphicsResource* cudaGraphicsResource_t;
typedef struct CUexternalMemory_st* cudaExternalMemory_t;
typedef struct CUexternalSemaphore_st* cudaExternalSemaphore_t;
struct cudaExternalMemoryHandleDesc;
struct cudaExternalMemoryBufferDesc;
struct cudaExternalSemaphoreHandleDesc;
struct cudaExternalSemaphoreSignalParams;
struct cudaExternalSemaphoreWaitParams;

#define HEDDLE_INTEROP HEDDLE_LACKS("graphics interop") cudaError_t
HEDDLE_INTEROP cudaGraphicsMapResources(int count, cudaGraphicsResource_t* resources,
                                        cudaStream_t stream HEDDLE_DEFAULT(0));
HEDDLE_INTEROP cudaGraphicsUnmapResources(int count, cudaGraphicsResource_t* resources,
                                          cudaStream_t stream HEDDLE_DEFAULT(0));
HEDDLE_INTEROP cudaGraphicsResourceGetMappedPointer(void** devPtr, size_t* size,
                                                    cudaGraphicsResource_t resource);
HEDDLE_INTEROP cudaGraphicsSubResourceGetMappedArray(cudaArray_t* array, cudaGraphicsResource_t resource,
                                                     unsigned int arrayIndex, unsigned int mipLevel);
HEDDLE_INTEROP cudaGraphicsResourceSetMapFlags(cudaGraphicsResource_t resource, unsigned int flags);
HEDDLE_INTEROP cudaGraphicsUnregisterResource(cudaGraphicsResource_t resource);
HEDDLE_INTEROP cudaImportExternalMemory(cudaExternalMemory_t* memory,
                                        const struct cudaExternalMemoryHandleDesc* desc);
HEDDLE_INTEROP cudaExternalMemoryGetMappedBuffer(void** devPtr, cudaExternalMemory_t memory,
                                                 const struct cudaExternalMemoryBufferDesc* desc);
HEDDLE_INTEROP cudaDestroyExternalMemory(cudaExternalMemory_t memory);
HEDDLE_INTEROP cudaImportExternalSemaphore(cudaExternalSemaphore_t* semaphore,
                                           const struct cudaExternalSemaphoreHandleDesc* desc);
HEDDLE_INTEROP cudaSignalExternalSemaphoresAsync(const cudaExternalSemaphore_t* semaphores,
                                                 const struct cudaExternalSemaphoreSignalParams* params,
                                                 unsigned int count, cudaStream_t stream HEDDLE_DEFAULT(0));
HEDDLE_INTEROP cudaWaitExternalSemaphoresAsync(const cudaExternalSemaphore_t* semaphores,
                                               const struct cudaExternalSemaphoreWaitParams* params,
                                               unsigned int count, cudaStream_t stream HEDDLE_DEFAULT(0));
HEDDLE_INTEROP cudaDestroyExternalSemaphore(cudaExternalSemaphore_t semaphore);
#undef HEDDLE_INTEROP
