// Stream capture and graphs, which are the runtime's own.
#include "driver_api/contexts.h"
#include "driver_api/copies.h"

namespace heddle {
namespace {

cudaKernelNodeParams translate(const CUDA_KERNEL_NODE_PARAMS& p) {
  void* kernel = p.func ? static_cast<void*>(p.func) : p.kern;
  return {kernel,
          {p.gridDimX, p.gridDimY, p.gridDimZ},
          {p.blockDimX, p.blockDimY, p.blockDimZ},
          p.sharedMemBytes,
          p.kernelParams,
          p.extra};
}

// Makes a node's context the current one, until the end of the scope.
class InContext {
 public:
  explicit InContext(CUcontext or_current) : pushed_(or_current) {
    pushed_ ? api::cuCtxPushCurrent(or_current) : void(bound_context());
  }
  ~InContext() {
    if (pushed_) api::cuCtxPopCurrent(nullptr);
  }

 private:
  const bool pushed_;
};

// Calls `function` with the runtime's form of a kernel node's parameters last.
template <class Function, class... Leading>
void with_kernel(const CUDA_KERNEL_NODE_PARAMS* given, Function function, Leading... leading) {
  const cudaKernelNodeParams parameters = translate(required(given));
  const InContext scope(given->func ? nullptr : given->ctx);
  function(leading..., &parameters);
}

}  // namespace

// Capture

void api::cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  api::cudaStreamBeginCapture(usable(stream), cudaStreamCaptureMode(mode));
}
void api::cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  api::cudaStreamEndCapture(usable(stream), graph);
}

void api::cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  api::cuStreamGetCaptureInfo(stream, status, nullptr, nullptr, nullptr, nullptr);
}

void api::cuStreamGetCaptureInfo(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id,
                                 CUgraph* graph, const CUgraphNode** nodes, size_t* count) {
  cudaStreamCaptureStatus found;
  unsigned long long number = 0;
  api::cudaStreamGetCaptureInfo(usable(stream), &found, &number, graph, nodes, count);
  required(status) = CUstreamCaptureStatus(found);
  if (id) *id = number;
}

void api::cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  cudaStreamCaptureMode exchanged = cudaStreamCaptureMode(required(mode));
  api::cudaThreadExchangeStreamCaptureMode(&exchanged);
  *mode = CUstreamCaptureMode(exchanged);
}

// Structure

void api::cuGraphCreate(CUgraph* graph, unsigned flags) { api::cudaGraphCreate(graph, flags); }
void api::cuGraphDestroy(CUgraph graph) { api::cudaGraphDestroy(graph); }
void api::cuGraphClone(CUgraph* clone, CUgraph graph) { api::cudaGraphClone(clone, graph); }
void api::cuGraphDestroyNode(CUgraphNode node) { api::cudaGraphDestroyNode(node); }
void api::cuGraphGetNodes(CUgraph graph, CUgraphNode* nodes, size_t* count) {
  api::cudaGraphGetNodes(graph, nodes, count);
}
void api::cuGraphGetRootNodes(CUgraph graph, CUgraphNode* nodes, size_t* count) {
  api::cudaGraphGetRootNodes(graph, nodes, count);
}
void api::cuGraphAddDependencies(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to,
                                 size_t count) {
  api::cudaGraphAddDependencies(graph, from, to, count);
}

// Nodes

#define NEW_NODE CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count

void api::cuGraphAddEmptyNode(NEW_NODE) { api::cudaGraphAddEmptyNode(node, graph, after, count); }
void api::cuGraphAddChildGraphNode(NEW_NODE, CUgraph child) {
  api::cudaGraphAddChildGraphNode(node, graph, after, count, child);
}

void api::cuGraphAddHostNode(NEW_NODE, const CUDA_HOST_NODE_PARAMS* given) {
  const cudaHostNodeParams parameters = {required(given).fn, given->userData};
  api::cudaGraphAddHostNode(node, graph, after, count, &parameters);
}

void api::cuGraphAddMemcpyNode(NEW_NODE, const CUDA_MEMCPY3D* given, CUcontext context) {
  const InContext scope(context);
  const cudaMemcpy3DParms parameters = as_runtime_copy(required(given));
  api::cudaGraphAddMemcpyNode(node, graph, after, count, &parameters);
}

void api::cuGraphAddMemsetNode(NEW_NODE, const CUDA_MEMSET_NODE_PARAMS* given, CUcontext context) {
  const InContext scope(context);
  const auto& [to, pitch, value, element_bytes, width, height] = required(given);
  const cudaMemsetParams parameters = {as_pointer(to), pitch, value, element_bytes, width, height};
  api::cudaGraphAddMemsetNode(node, graph, after, count, &parameters);
}

void api::cuGraphAddKernelNode(NEW_NODE, const CUDA_KERNEL_NODE_PARAMS* given) {
  with_kernel(given, api::cudaGraphAddKernelNode, node, graph, after, count);
}
void api::cuGraphKernelNodeSetParams(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* given) {
  with_kernel(given, api::cudaGraphKernelNodeSetParams, node);
}
void api::cuGraphExecKernelNodeSetParams(CUgraphExec graph, CUgraphNode node,
                                         const CUDA_KERNEL_NODE_PARAMS* given) {
  with_kernel(given, api::cudaGraphExecKernelNodeSetParams, graph, node);
}

// Executable graphs

void api::cuGraphInstantiate(CUgraphExec* result, CUgraph graph, unsigned long long flags) {
  bound_context();
  api::cudaGraphInstantiateWithFlags(result, graph, flags);
}

void api::cuGraphInstantiateWithFlags(CUgraphExec* result, CUgraph graph, unsigned long long flags) {
  api::cuGraphInstantiate(result, graph, flags);
}
void api::cuGraphExecDestroy(CUgraphExec graph) { api::cudaGraphExecDestroy(graph); }
void api::cuGraphUpload(CUgraphExec graph, CUstream stream) { api::cudaGraphUpload(graph, usable(stream)); }
void api::cuGraphLaunch(CUgraphExec graph, CUstream stream) { api::cudaGraphLaunch(graph, usable(stream)); }

}  // namespace heddle
