// Graphs, captured and built by hand, and the pools that they and cudaMallocAsync draw on.
#include <thread>

#include "ordering.h"

__device__ int table[4];

// Capture

CASE(a_capture_runs_nothing_and_keeps_its_arguments) {
  int* number = new_number();
  cudaStream_t stream = new_stream();
  cudaGraph_t graph = capture(stream, [&] {
    for (int digit = 1; digit <= 3; digit++) append_digit<<<1, 1, 0, stream>>>(number, digit);
  });
  EQUAL(value_at(number), 0);
  cudaGraphExec_t executable;
  OK(cudaGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  OK(cudaGraphDestroy(graph));
  OK(cudaGraphLaunch(executable, stream));
  OK(cudaGraphLaunch(executable, stream));
  OK(cudaGraphExecDestroy(executable));
  EQUAL(value_at(number), 123123);
  FAILS(cudaGraphLaunch(executable, stream), cudaErrorInvalidValue);
  FAILS(cudaGraphDestroy(graph), cudaErrorInvalidValue);
}

CASE(pageable_memory_is_read_when_its_node_runs) {
  static int value;
  int *number = new_number(), result = 0;
  cudaStream_t stream = new_stream();
  cudaGraphExec_t executable = instantiate(capture(stream, [&] {
    OK(cudaLaunchHostFunc(stream, [](void*) { usleep(2000), value++; }, nullptr));
    OK(cudaMemcpyAsync(number, &value, sizeof value, cudaMemcpyHostToDevice, stream));
    append_digit<<<1, 1, 0, stream>>>(number, 7);
    OK(cudaMemcpyAsync(&result, number, sizeof result, cudaMemcpyDeviceToHost, stream));
  }));
  run(executable, stream);
  EQUAL(result, 17);
  run(executable, stream);
  EQUAL(result, 27);
}

CASE(a_copy_node_may_change_between_pinned_and_pageable) {
  int *number = new_number(), *pinned, pageable = 2;
  OK(cudaMallocHost(&pinned, sizeof(int)));
  *pinned = 1;
  cudaStream_t stream = new_stream();
  auto from = [&](int* source) {
    return capture(stream, [&] {
      append_digit<<<1, 1, 0, stream>>>(number, 9);
      OK(cudaMemcpyAsync(number, source, sizeof(int), cudaMemcpyHostToDevice, stream));
      append_digit<<<1, 1, 0, stream>>>(number, 7);
    });
  };
  cudaGraphExec_t executable = instantiate(from(pinned));
  cudaGraphExecUpdateResultInfo info;
  for (int* source : {&pageable, pinned}) {
    OK(cudaGraphExecUpdate(executable, from(source), &info));
    *source += 2;
    run(executable, stream);
    EQUAL(take(number), *source * 10 + 7);
  }
}

CASE(events_fork_and_join_a_capture) {
  int* numbers = zeros<int>(2);
  cudaStream_t main = new_stream(), side = new_stream();
  cudaEvent_t event = new_event();
  cudaGraph_t graph = capture(main, [&] {
    OK(cudaMemsetAsync(numbers, 0, 2 * sizeof(int), main));
    OK(cudaEventRecord(event, main));
    OK(cudaStreamWaitEvent(side, event));
    append_digit<<<1, 1, 0, main>>>(numbers, 1);
    append_digit<<<1, 1, 0, side>>>(numbers + 1, 2);
    OK(cudaEventRecord(event, side));
    OK(cudaStreamWaitEvent(main, event));
    append_digit<<<1, 1, 0, main>>>(numbers + 1, 3);

    cudaStreamCaptureStatus status;
    unsigned long long ids[2];
    OK(cudaStreamGetCaptureInfo(main, &status, &ids[0]));
    OK(cudaStreamGetCaptureInfo(side, &status, &ids[1]));
    EXPECT(status == cudaStreamCaptureStatusActive && ids[0] == ids[1]);
  });
  size_t edges, roots;
  OK(cudaGraphGetEdges(graph, nullptr, nullptr, &edges));
  OK(cudaGraphGetRootNodes(graph, nullptr, &roots));
  EXPECT(node_count(graph) == 4 && edges == 4 && roots == 1);
  run(instantiate(graph), side);
  EXPECT(download(numbers, 2) == std::vector<int>({1, 23}));
  FAILS(cudaEventQuery(event), cudaErrorInvalidValue);
}

CASE(calls_that_are_illegal_during_capture) {
  int* number = new_number();
  cudaStream_t stream = new_stream(), other = new_stream(cudaStreamNonBlocking);
  cudaEvent_t event = new_event(), earlier = new_event();
  OK(cudaEventRecord(earlier));
  cudaGraph_t graph;
  void* memory;
#define SPOILS(call, error)                                                        \
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));                 \
  append_digit<<<1, 1, 0, stream>>>(number, 1);                                    \
  OK(cudaEventRecord(event, stream));                                              \
  FAILS(call, error);                                                              \
  FAILS(cudaMemsetAsync(number, 0, 1, stream), cudaErrorStreamCaptureInvalidated); \
  FAILS(cudaStreamEndCapture(stream, &graph), cudaErrorStreamCaptureInvalidated);  \
  EXPECT(!graph)
  SPOILS(cudaMalloc(&memory, 8), cudaErrorStreamCaptureUnsupported);
  SPOILS(cudaFree(number), cudaErrorStreamCaptureUnsupported);
  SPOILS(cudaMallocAsync(&memory, 8, other), cudaErrorStreamCaptureUnsupported);
  SPOILS(cudaDeviceSynchronize(), cudaErrorStreamCaptureUnsupported);
  SPOILS(cudaStreamSynchronize(stream), cudaErrorStreamCaptureUnsupported);
  SPOILS(cudaStreamQuery(other), cudaErrorStreamCaptureUnsupported);
  SPOILS(cudaStreamAddCallback(
             stream, [](cudaStream_t, cudaError_t, void*) {}, nullptr, 0),
         cudaErrorStreamCaptureUnsupported);
  SPOILS(cudaMemset(number, 0, 1), cudaErrorStreamCaptureImplicit);
  SPOILS(cudaEventSynchronize(event), cudaErrorCapturedEvent);
  SPOILS(cudaStreamWaitEvent(stream, earlier), cudaErrorStreamCaptureIsolation);
  SPOILS((cudaStreamWaitEvent(other, event), cudaStreamEndCapture(other, &graph)),
         cudaErrorStreamCaptureUnmatched);
  SPOILS(cudaLaunchKernel(append_digit, 1, 1, nullptr, 0, stream), cudaErrorInvalidValue);

  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  FAILS(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaErrorIllegalState);
  OK(cudaEventRecord(event, stream));
  OK(cudaStreamWaitEvent(other, event));
  append_digit<<<1, 1, 0, other>>>(number, 1);
  FAILS(cudaStreamEndCapture(stream, &graph), cudaErrorStreamCaptureUnjoined);
  FAILS(cudaStreamEndCapture(stream, &graph), cudaErrorIllegalState);
  FAILS(cudaStreamBeginCapture(0, cudaStreamCaptureModeGlobal), cudaErrorStreamCaptureUnsupported);

  append_digit<<<1, 1, 0, stream>>>(number, 5);
  EQUAL(value_at(number), 5);
}

CASE(the_mode_says_which_threads_must_hold_back) {
  cudaStream_t stream = new_stream(cudaStreamNonBlocking);
  auto allows = [&](cudaStreamCaptureMode mode, bool from_another_thread, cudaStreamCaptureMode thread_mode) {
    cudaError_t result;
    auto allocate = [&] {
      void* memory;
      OK(cudaThreadExchangeStreamCaptureMode(&thread_mode));
      result = cudaMalloc(&memory, 8);
      OK(cudaThreadExchangeStreamCaptureMode(&thread_mode));
    };
    OK(cudaStreamBeginCapture(stream, mode));
    from_another_thread ? std::thread(allocate).join() : allocate();
    cudaGraph_t graph;
    EQUAL(cudaStreamEndCapture(stream, &graph), result ? cudaErrorStreamCaptureInvalidated : cudaSuccess);
    return result == cudaSuccess;
  };
  const auto global = cudaStreamCaptureModeGlobal, local = cudaStreamCaptureModeThreadLocal,
             relaxed = cudaStreamCaptureModeRelaxed;
  EXPECT(!allows(global, true, global) && allows(global, true, local) && allows(global, false, relaxed));
  EXPECT(allows(local, true, global) && !allows(local, false, global) && allows(relaxed, false, global));

  OK(cudaStreamBeginCapture(stream, local));
  cudaGraph_t graph;
  std::thread([&] { FAILS(cudaStreamEndCapture(stream, &graph), cudaErrorStreamCaptureWrongThread); }).join();
}

// By hand

struct Digit {
  Digit(int* number, int digit) : number(number), digit(digit) {}
  const cudaKernelNodeParams* parameters() {
    arguments[0] = &number, arguments[1] = &digit;
    storage = {(void*)append_digit, 1, 1, 0, arguments, nullptr};
    return &storage;
  }
  cudaGraphNode_t add_to(cudaGraph_t graph, std::vector<cudaGraphNode_t> after = {}) {
    cudaGraphNode_t node;
    OK(cudaGraphAddKernelNode(&node, graph, after.data(), after.size(), parameters()));
    return node;
  }
  int* number;
  int digit;
  void* arguments[2];
  cudaKernelNodeParams storage;
};

static cudaGraph_t new_graph() {
  cudaGraph_t graph;
  OK(cudaGraphCreate(&graph, 0));
  return graph;
}

CASE(edges_decide_the_order) {
  int* number = new_number();
  cudaGraph_t graph = new_graph();
  cudaGraphNode_t one = Digit(number, 1).add_to(graph), two = Digit(number, 2).add_to(graph),
                  three = Digit(number, 3).add_to(graph, {one});
  OK(cudaGraphAddDependencies(graph, &two, &one, 1));
  FAILS(cudaGraphAddDependencies(graph, &two, &one, 1), cudaErrorInvalidValue);
  FAILS(cudaGraphAddDependencies(graph, &two, &two, 1), cudaErrorInvalidValue);
  FAILS(cudaGraphAddDependencies(new_graph(), &three, &two, 1), cudaErrorInvalidValue);
  run(instantiate(graph));
  EQUAL(take(number), 213);

  cudaGraphNode_t found[3];
  size_t count = 3;
  OK(cudaGraphNodeGetDependentNodes(one, found, &count));
  EXPECT(count == 1 && found[0] == three && !found[2]);

  cudaGraphExec_t executable;
  OK(cudaGraphAddDependencies(graph, &three, &two, 1));
  FAILS(cudaGraphInstantiate(&executable, graph), cudaErrorInvalidValue);
  OK(cudaGraphDestroyNode(one));
  FAILS(cudaGraphDestroyNode(one), cudaErrorInvalidValue);
  run(instantiate(graph));
  EQUAL(take(number), 32);
  OK(cudaGraphRemoveDependencies(graph, &three, &two, 1));
  FAILS(cudaGraphRemoveDependencies(graph, &three, &two, 1), cudaErrorInvalidValue);
}

CASE(a_node_joins_a_capture) {
  int* number = new_number();
  cudaStream_t stream = new_stream();
  run(instantiate(capture(stream, [&] {
    append_digit<<<1, 1, 0, stream>>>(number, 1);
    cudaStreamCaptureStatus status;
    cudaGraph_t graph;
    const cudaGraphNode_t* tail;
    size_t count;
    OK(cudaStreamGetCaptureInfo_v2(stream, &status, nullptr, &graph, &tail, &count));
    cudaGraphNode_t node = Digit(number, 2).add_to(graph, {tail, tail + count});
    OK(cudaStreamUpdateCaptureDependencies(stream, &node, 1, cudaStreamSetCaptureDependencies));
    append_digit<<<1, 1, 0, stream>>>(number, 3);
  })));
  EQUAL(value_at(number), 123);
}

CASE(fills_copies_and_host_nodes) {
  unsigned* image = zeros<unsigned>(3 * 128);
  static unsigned rows[2][3];
  static int source[2] = {8, 9}, seen;
  cudaGraph_t graph = new_graph();
  cudaGraphNode_t fill, copy, host, to_symbol;
  cudaMemsetParams filled = {image + 1, 512, 0x01020304, 4, 2, 2};
  OK(cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &filled));
  cudaMemcpy3DParms copied = {};
  copied.srcPtr = make_cudaPitchedPtr(image, 512, 12, 3);
  copied.dstPtr = make_cudaPitchedPtr(rows, 12, 12, 2);
  copied.srcPos.y = 1;
  copied.extent = make_cudaExtent(12, 2, 1);
  copied.kind = cudaMemcpyDeviceToHost;
  OK(cudaGraphAddMemcpyNode(&copy, graph, &fill, 1, &copied));
  cudaHostNodeParams called = {[](void* out) { *static_cast<int*>(out) = rows[0][2]; }, &seen};
  OK(cudaGraphAddHostNode(&host, graph, &copy, 1, &called));
  OK(cudaGraphAddMemcpyNodeToSymbol(&to_symbol, graph, nullptr, 0, table, source, 8, 4,
                                    cudaMemcpyHostToDevice));
  cudaGraphExec_t executable = instantiate(graph);
  run(executable);
  EXPECT(seen == 0x01020304 && rows[0][0] == 0 && rows[1][1] == 0);
  int variable[4];
  OK(cudaMemcpyFromSymbol(variable, table, sizeof variable));
  EXPECT(variable[0] == 0 && variable[1] == 8 && variable[2] == 9);

  OK(cudaGraphMemsetNodeGetParams(fill, &filled));
  EXPECT(filled.dst == image + 1 && filled.width == 2 && filled.elementSize == 4);
  filled.value = 0xabcd, filled.elementSize = 2, filled.width = 4;
  OK(cudaGraphExecMemsetNodeSetParams(executable, fill, &filled));
  run(executable);
  EQUAL(unsigned(seen), 0xabcdabcd);

  FAILS(cudaGraphMemsetNodeGetParams(copy, &filled), cudaErrorInvalidValue);
  FAILS(cudaGraphAddMemcpyNode1D(&copy, graph, nullptr, 0, image, source, 1 << 20, cudaMemcpyHostToDevice),
        cudaErrorInvalidValue);
  filled.elementSize = 3;
  FAILS(cudaGraphMemsetNodeSetParams(fill, &filled), cudaErrorInvalidValue);
}

CASE(clones_children_and_executables_are_snapshots) {
  int* number = new_number();
  cudaGraph_t inner = new_graph(), outer = new_graph(), clone, embedded;
  cudaGraphNode_t digit = Digit(number, 1).add_to(inner), child, twin;
  OK(cudaGraphAddChildGraphNode(&child, outer, nullptr, 0, inner));
  Digit(number, 2).add_to(outer, {child});
  OK(cudaGraphClone(&clone, inner));
  cudaGraphExec_t executable = instantiate(outer);

  OK(cudaGraphKernelNodeSetParams(digit, Digit(number, 3).parameters()));
  run(executable), run(instantiate(outer)), run(instantiate(clone)), run(instantiate(inner));
  EQUAL(take(number), 121213);

  OK(cudaGraphExecChildGraphNodeSetParams(executable, child, inner));
  run(executable);
  EQUAL(take(number), 32);

  cudaKernelNodeParams parameters;
  OK(cudaGraphNodeFindInClone(&twin, digit, clone));
  OK(cudaGraphKernelNodeGetParams(twin, &parameters));
  EXPECT(parameters.func == (void*)append_digit && *static_cast<int*>(parameters.kernelParams[1]) == 1);
  OK(cudaGraphChildGraphNodeGetGraph(child, &embedded));
  EQUAL(node_count(embedded), 1);
  FAILS(cudaGraphDestroy(embedded), cudaErrorInvalidValue);
}

CASE(an_executable_can_be_changed) {
  int* number = new_number();
  cudaStream_t stream = new_stream();
  cudaGraph_t graph = new_graph();
  cudaGraphNode_t first = Digit(number, 1).add_to(graph), second = Digit(number, 2).add_to(graph, {first});
  cudaGraphExec_t executable = instantiate(graph);
  Gate gate(stream);
  OK(cudaGraphLaunch(executable, stream));
  OK(cudaGraphExecKernelNodeSetParams(executable, second, Digit(number, 3).parameters()));
  gate.is_open = true;
  OK(cudaGraphLaunch(executable, stream));
  OK(cudaGraphNodeSetEnabled(executable, first, 0));
  run(executable, stream);
  EQUAL(take(number), 12133);
  OK(cudaGraphNodeSetEnabled(executable, first, 1));

  cudaGraphExecUpdateResultInfo info;
  auto update = [&](auto body) { return cudaGraphExecUpdate(executable, capture(stream, body), &info); };
  OK(update([&] { append_digit<<<1, 1, 0, stream>>>(number, 4), add<<<1, 1, 0, stream>>>(number, 100); }));
  FAILS(update([&] { add<<<1, 1, 0, stream>>>(number, 1); }), cudaErrorGraphExecUpdateFailure);
  EQUAL(info.result, cudaGraphExecUpdateErrorTopologyChanged);
  FAILS(update([&] { add<<<1, 1, 0, stream>>>(number, 1), cudaMemsetAsync(number, 0, 1, stream); }),
        cudaErrorGraphExecUpdateFailure);
  EQUAL(info.result, cudaGraphExecUpdateErrorNodeTypeChanged);
  OK(cudaGraphUpload(executable, stream));
  run(executable, stream);
  EQUAL(take(number), 104);
}

CASE(launches_of_one_executable_never_overlap) {
  int* number = new_number();
  cudaStream_t first = new_stream(cudaStreamNonBlocking), second = new_stream(cudaStreamNonBlocking);
  cudaGraph_t graph = new_graph();
  Digit(number, 2).add_to(graph);
  cudaGraphExec_t executable = instantiate(graph);
  Gate gate(first);
  append_digit<<<1, 1, 0, first>>>(number, 1);
  OK(cudaGraphLaunch(executable, first));
  OK(cudaGraphLaunch(executable, second));
  usleep(5000);
  gate.is_open = true;
  OK(cudaDeviceSynchronize());
  EQUAL(value_at(number), 122);
}

CASE(event_nodes_reach_outside_the_graph) {
  int* number = new_number();
  cudaStream_t outside = new_stream(cudaStreamNonBlocking), stream = new_stream(cudaStreamNonBlocking);
  cudaEvent_t before = new_event(), after = new_event();
  cudaGraphExec_t executable = instantiate(capture(stream, [&] {
    OK(cudaStreamWaitEvent(stream, before, cudaEventWaitExternal));
    append_digit<<<1, 1, 0, stream>>>(number, 2);
    OK(cudaEventRecordWithFlags(after, stream, cudaEventRecordExternal));
  }));
  Gate gate(outside);
  append_digit<<<1, 1, 0, outside>>>(number, 1);
  OK(cudaEventRecord(before, outside));
  OK(cudaGraphLaunch(executable, stream));
  EQUAL(cudaEventQuery(after), cudaErrorNotReady);
  gate.is_open = true;
  OK(cudaEventSynchronize(after));
  EQUAL(value_at(number), 12);
}

CASE(graphs_allocate_and_free) {
  int *scratch[2], *result;
  cudaStream_t stream = new_stream();
  cudaGraph_t graph = capture(stream,
                              [&] {
                                OK(cudaMallocAsync(&result, sizeof(int), stream));
                                for (int*& memory : scratch) {
                                  OK(cudaMallocAsync(&memory, 1 << 20, stream));
                                  OK(cudaMemsetAsync(memory, 1, 1 << 20, stream));
                                  OK(cudaMemcpyAsync(result, memory + 1000, sizeof(int),
                                                     cudaMemcpyDeviceToDevice, stream));
                                  OK(cudaFreeAsync(memory, stream));
                                }
                              }),
              clone;
  EXPECT(scratch[0] == scratch[1]);
  FAILS(cudaGraphClone(&clone, graph), cudaErrorNotSupported);
  cudaGraphExec_t executable = instantiate(graph), second;
  FAILS(cudaGraphInstantiate(&second, graph), cudaErrorNotSupported);
  FAILS(cudaFree(result), cudaErrorInvalidValue);
  run(executable, stream);
  FAILS(cudaGraphLaunch(executable, stream), cudaErrorInvalidValue);
  run(instantiate(capture(stream, [&] { OK(cudaFreeAsync(result, stream)); })), stream);
  FAILS(cudaFreeAsync(result, stream), cudaErrorInvalidValue);

  OK(cudaGraphExecDestroy(executable));
  executable = instantiate(graph, cudaGraphInstantiateFlagAutoFreeOnLaunch);
  run(executable, stream), run(executable, stream);
  OK(cudaGraphExecDestroy(executable));
  OK(cudaGraphDestroy(graph));
  EQUAL(value_at(result), 0x01010101);
  OK(cudaFree(result));
  OK(cudaDeviceGraphMemTrim(0));
  size_t reserved;
  OK(cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttrReservedMemCurrent, &reserved));
  EQUAL(reserved, 0);
}

__global__ void decide(cudaGraphConditionalHandle handle, const int* number, int below) {
  cudaGraphSetConditional(handle, *number < below);
}

CASE(conditional_nodes) {
  int* number = new_number();
  cudaStream_t stream = new_stream();
  auto build = [&](cudaGraphConditionalNodeType type, unsigned bodies, unsigned initial) {
    cudaGraph_t graph = new_graph();
    cudaGraphNodeParams node = {cudaGraphNodeTypeConditional};
    OK(cudaGraphConditionalHandleCreate(&node.conditional.handle, graph, initial,
                                        cudaGraphCondAssignDefault));
    node.conditional.type = type;
    node.conditional.size = bodies;
    cudaGraphNode_t added;
    OK(cudaGraphAddNode(&added, graph, nullptr, 0, &node));
    for (unsigned body = 0; body < bodies; body++) {
      OK(cudaStreamBeginCaptureToGraph(stream, node.conditional.phGraph_out[body], nullptr, nullptr, 0,
                                       cudaStreamCaptureModeRelaxed));
      append_digit<<<1, 1, 0, stream>>>(number, body + 1);
      decide<<<1, 1, 0, stream>>>(node.conditional.handle, number, 100);
      OK(cudaStreamEndCapture(stream, nullptr));
    }
    return instantiate(graph);
  };
  cudaGraphExec_t loop = build(cudaGraphCondTypeWhile, 1, 1);
  run(loop), run(loop);
  EQUAL(take(number), 1111);
  run(build(cudaGraphCondTypeIf, 1, 0)), run(build(cudaGraphCondTypeIf, 2, 0)),
      run(build(cudaGraphCondTypeIf, 2, 5));
  run(build(cudaGraphCondTypeSwitch, 3, 2)), run(build(cudaGraphCondTypeSwitch, 3, 3));
  EQUAL(take(number), 213);
}

CASE(a_user_object_lives_until_the_last_launch_ends) {
  static std::atomic<int> destroyed;
  cudaUserObject_t object;
  OK(cudaUserObjectCreate(&object, nullptr, [](void*) { destroyed++; }, 1, cudaUserObjectNoDestructorSync));
  cudaGraph_t graph = new_graph();
  Digit(new_number(), 1).add_to(graph);
  OK(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove));
  cudaGraphExec_t executable = instantiate(graph);
  cudaStream_t stream = new_stream();
  Gate gate(stream);
  OK(cudaGraphLaunch(executable, stream));
  OK(cudaGraphDestroy(graph));
  OK(cudaGraphExecDestroy(executable));
  EQUAL(destroyed, 0);
  gate.is_open = true;
  OK(cudaStreamSynchronize(stream));
  EQUAL(destroyed, 1);
}

CASE(a_graph_prints_as_dot) {
  int* number = new_number();
  cudaGraph_t graph = new_graph();
  Digit(number, 2).add_to(graph, {Digit(number, 1).add_to(graph)});
  char path[] = "/tmp/graph-XXXXXX", text[1000] = "";
  const int file = mkstemp(path);
  OK(cudaGraphDebugDotPrint(graph, path, cudaGraphDebugDotFlagsVerbose));
  EXPECT(read(file, text, sizeof text - 1) > 0);
  unlink(path);
  EXPECT(strstr(text, "digraph") == text && strstr(text, "append_digit") && strstr(text, " -> "));
  FAILS(cudaGraphDebugDotPrint(graph, "/", 0), cudaErrorOperatingSystem);
}

CASE(a_reset_ends_captures_and_graphs) {
  int *number = new_number(), *memory;
  cudaStream_t stream = new_stream();
  cudaGraph_t graph = capture(stream, [&] {
    OK(cudaMallocAsync(&memory, 100, stream));
    append_digit<<<1, 1, 0, stream>>>(number, 1);
  });
  cudaGraphExec_t executable = instantiate(graph);
  run(executable, stream);
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  OK(cudaDeviceReset());
  FAILS(cudaGraphLaunch(executable, 0), cudaErrorInvalidValue);
  FAILS(cudaGraphDestroy(graph), cudaErrorInvalidValue);
  FAILS(cudaFree(memory), cudaErrorInvalidValue);
  EQUAL(value_at(new_number()), 0);
}

// Pools

static uint64_t bytes_of(cudaMemPool_t pool, cudaMemPoolAttr attribute) {
  uint64_t value;
  OK(cudaMemPoolGetAttribute(pool, attribute, &value));
  return value;
}

CASE(freed_memory_is_reused_in_stream_order) {
  int *result = new_number(), *first, *again, *elsewhere;
  cudaStream_t stream = new_stream(cudaStreamNonBlocking), other = new_stream(cudaStreamNonBlocking);
  OK(cudaMallocAsync(&first, 4000, stream));
  Gate gate(stream);
  OK(cudaMemsetAsync(first, 1, 4000, stream));
  OK(cudaMemcpyAsync(result, first, sizeof(int), cudaMemcpyDeviceToDevice, stream));
  OK(cudaFreeAsync(first, stream));
  FAILS(cudaFreeAsync(first, stream), cudaErrorInvalidValue);
  OK(cudaMallocAsync(&elsewhere, 4000, other));
  OK(cudaMallocAsync(&again, 4000, stream));
  EXPECT(again == first && elsewhere != first);
  gate.is_open = true;
  OK(cudaStreamSynchronize(stream));
  EQUAL(value_at(result), 0x01010101);
  OK(cudaFree(again));
  OK(cudaFreeAsync(result, stream));
  OK(cudaFreeAsync(nullptr, stream));
  FAILS(cudaMallocAsync(&again, size_t(1) << 50, stream), cudaErrorMemoryAllocation);
}

CASE(a_pool_keeps_memory_up_to_its_threshold) {
  cudaMemPoolProps properties = {
      cudaMemAllocationTypePinned, cudaMemHandleTypeNone, {cudaMemLocationTypeDevice, 0}};
  cudaMemPool_t pool, standard, current;
  OK(cudaMemPoolCreate(&pool, &properties));
  OK(cudaDeviceSetMemPool(0, pool));
  auto use = [&] {
    char* memory;
    OK(cudaMallocAsync(&memory, 1 << 20, 0));
    EQUAL(bytes_of(pool, cudaMemPoolAttrUsedMemCurrent), 1 << 20);
    OK(cudaFreeAsync(memory, 0));
    OK(cudaStreamSynchronize(0));
    return bytes_of(pool, cudaMemPoolAttrReservedMemCurrent);
  };
  EQUAL(use(), 0);
  uint64_t threshold = UINT64_MAX;
  OK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold));
  EXPECT(use() >= 1 << 20);
  OK(cudaMemPoolTrimTo(pool, 0));
  EXPECT(bytes_of(pool, cudaMemPoolAttrReservedMemCurrent) == 0 &&
         bytes_of(pool, cudaMemPoolAttrUsedMemHigh) == 1 << 20);

  int* survivor;
  OK(cudaMallocAsync(&survivor, sizeof(int), pool, 0));
  OK(cudaMemPoolDestroy(pool));
  FAILS(cudaMemPoolTrimTo(pool, 0), cudaErrorInvalidValue);
  OK(cudaMemset(survivor, 2, sizeof(int)));
  EQUAL(value_at(survivor), 0x02020202);
  OK(cudaFreeAsync(survivor, 0));
  OK(cudaDeviceGetDefaultMemPool(&standard, 0));
  OK(cudaDeviceGetMemPool(&current, 0));
  EXPECT(current == standard);
  FAILS(cudaMemPoolDestroy(standard), cudaErrorInvalidValue);
}
