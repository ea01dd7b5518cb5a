// Every message that the driver sends, and every constant that it passes. docs/metal.md names the sources.
#pragma once

#include <stdint.h>

#include "metal/objc.h"

namespace heddle::metal {

struct MTLSize {
  uint64_t width, height, depth;
};

struct NSRange {
  uint64_t location, length;
};

enum : int64_t {
  MTLGPUFamilyApple7 = 1007,
  MTLGPUFamilyMetal4 = 5002,
  MTLMathModeSafe = 0,
  MTLMathFloatingPointFunctionsPrecise = 1,
  MTLCommandBufferErrorTimeout = 2,
  MTLCommandBufferErrorPageFault = 3,
  MTLCommandBufferErrorOutOfMemory = 8,
};

enum : uint64_t {
  MTLLanguageVersion3_2 = (3 << 16) + 2,
  MTLLanguageVersion4_0 = 4 << 16,
  MTLDataTypeUInt = 33,
  MTLPipelineOptionNone = 0,
  MTLResourceStorageModeShared = 0 << 4,
  MTLResourceHazardTrackingModeUntracked = 1 << 8,
  MTLCommandBufferStatusCompleted = 4,
  MTLCommandBufferStatusError = 5,
};

// The class or protocol, a name for the message, its selector and its type. None returns a structure, which
// on x86-64 would need another entry to the runtime.
// clang-format off
#define HEDDLE_METAL_MESSAGES(X) \
  X(NSObject, create, "new", Id()) \
  X(NSObject, retain, "retain", Id()) \
  X(NSObject, release, "release", void()) \
  X(NSString, stringWithUTF8String, "stringWithUTF8String:", Id(const char*)) \
  X(NSString, UTF8String, "UTF8String", const char*()) \
  X(NSError, code, "code", int64_t()) \
  X(NSError, localizedDescription, "localizedDescription", Id()) \
  \
  X(MTLDevice, name, "name", Id()) \
  X(MTLDevice, registryID, "registryID", uint64_t()) \
  X(MTLDevice, supportsFamily, "supportsFamily:", bool(int64_t)) \
  X(MTLDevice, maxThreadgroupMemoryLength, "maxThreadgroupMemoryLength", uint64_t()) \
  X(MTLDevice, maxBufferLength, "maxBufferLength", uint64_t()) \
  X(MTLDevice, recommendedMaxWorkingSetSize, "recommendedMaxWorkingSetSize", uint64_t()) \
  X(MTLDevice, currentAllocatedSize, "currentAllocatedSize", uint64_t()) \
  X(MTLDevice, newCommandQueue, "newCommandQueueWithMaxCommandBufferCount:", Id(uint64_t)) \
  X(MTLDevice, newFence, "newFence", Id()) \
  X(MTLDevice, newSharedEvent, "newSharedEvent", Id()) \
  X(MTLDevice, newResidencySet, "newResidencySetWithDescriptor:error:", Id(Id, Id*)) \
  X(MTLDevice, newBuffer, "newBufferWithLength:options:", Id(uint64_t, uint64_t)) \
  X(MTLDevice, newBufferNoCopy, "newBufferWithBytesNoCopy:length:options:deallocator:", \
    Id(void*, uint64_t, uint64_t, Id)) \
  X(MTLDevice, newLibrary, "newLibraryWithSource:options:error:", Id(Id, Id, Id*)) \
  X(MTLDevice, newLibraryWithData, "newLibraryWithData:error:", Id(Id, Id*)) \
  X(MTLDevice, newComputePipelineState, "newComputePipelineStateWithDescriptor:options:reflection:error:", \
    Id(Id, uint64_t, Id*, Id*)) \
  \
  X(MTLBuffer, contents, "contents", void*()) \
  X(MTLBuffer, gpuAddress, "gpuAddress", uint64_t()) \
  X(MTLResidencySet, addAllocation, "addAllocation:", void(Id)) \
  X(MTLResidencySet, removeAllocation, "removeAllocation:", void(Id)) \
  X(MTLResidencySet, commit, "commit", void()) \
  X(MTLResidencySet, requestResidency, "requestResidency", void()) \
  \
  X(MTLCompileOptions, setLanguageVersion, "setLanguageVersion:", void(uint64_t)) \
  X(MTLCompileOptions, setMathMode, "setMathMode:", void(int64_t)) \
  X(MTLCompileOptions, setMathFloatingPointFunctions, "setMathFloatingPointFunctions:", void(int64_t)) \
  X(MTLFunctionConstantValues, setConstantValue, "setConstantValue:type:atIndex:", \
    void(const void*, uint64_t, uint64_t)) \
  X(MTLLibrary, newFunction, "newFunctionWithName:constantValues:error:", Id(Id, Id, Id*)) \
  X(MTLComputePipelineDescriptor, setLabel, "setLabel:", void(Id)) \
  X(MTLComputePipelineDescriptor, setComputeFunction, "setComputeFunction:", void(Id)) \
  X(MTLComputePipelineDescriptor, setMaxTotalThreads, "setMaxTotalThreadsPerThreadgroup:", void(uint64_t)) \
  X(MTLComputePipelineDescriptor, setWholeSimdGroups, "setThreadGroupSizeIsMultipleOfThreadExecutionWidth:", \
    void(bool)) \
  X(MTLComputePipelineState, maxTotalThreads, "maxTotalThreadsPerThreadgroup", uint64_t()) \
  X(MTLComputePipelineState, threadExecutionWidth, "threadExecutionWidth", uint64_t()) \
  \
  X(MTLCommandQueue, addResidencySet, "addResidencySet:", void(Id)) \
  X(MTLCommandQueue, commandBuffer, "commandBuffer", Id()) \
  X(MTLCommandBuffer, computeCommandEncoder, "computeCommandEncoder", Id()) \
  X(MTLCommandBuffer, blitCommandEncoder, "blitCommandEncoder", Id()) \
  X(MTLCommandBuffer, encodeSignalEvent, "encodeSignalEvent:value:", void(Id, uint64_t)) \
  X(MTLCommandBuffer, commit, "commit", void()) \
  X(MTLCommandBuffer, waitUntilCompleted, "waitUntilCompleted", void()) \
  X(MTLCommandBuffer, status, "status", uint64_t()) \
  X(MTLCommandBuffer, error, "error", Id()) \
  X(MTLCommandBuffer, GPUEndTime, "GPUEndTime", double()) \
  X(MTLSharedEvent, waitUntilSignaledValue, "waitUntilSignaledValue:timeoutMS:", bool(uint64_t, uint64_t)) \
  \
  X(MTLCommandEncoder, endEncoding, "endEncoding", void()) \
  X(MTLComputeCommandEncoder, waitForFence, "waitForFence:", void(Id)) \
  X(MTLComputeCommandEncoder, updateFence, "updateFence:", void(Id)) \
  X(MTLComputeCommandEncoder, setComputePipelineState, "setComputePipelineState:", void(Id)) \
  X(MTLComputeCommandEncoder, setBytes, "setBytes:length:atIndex:", void(const void*, uint64_t, uint64_t)) \
  X(MTLComputeCommandEncoder, setThreadgroupMemoryLength, "setThreadgroupMemoryLength:atIndex:", \
    void(uint64_t, uint64_t)) \
  X(MTLComputeCommandEncoder, dispatchThreadgroups, "dispatchThreadgroups:threadsPerThreadgroup:", \
    void(MTLSize, MTLSize)) \
  X(MTLBlitCommandEncoder, waitForFence, "waitForFence:", void(Id)) \
  X(MTLBlitCommandEncoder, updateFence, "updateFence:", void(Id)) \
  X(MTLBlitCommandEncoder, copyFromBuffer, "copyFromBuffer:sourceOffset:toBuffer:destinationOffset:size:", \
    void(Id, uint64_t, Id, uint64_t, uint64_t)) \
  X(MTLBlitCommandEncoder, fillBuffer, "fillBuffer:range:value:", void(Id, NSRange, uint8_t))
// clang-format on

#define X(receiver, name, selector, ...)            \
  namespace receiver {                              \
  inline const Message<__VA_ARGS__> name{selector}; \
  }
HEDDLE_METAL_MESSAGES(X)
#undef X

}  // namespace heddle::metal
