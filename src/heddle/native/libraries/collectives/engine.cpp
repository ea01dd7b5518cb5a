#include "engine.h"

#include <stdlib.h>

#include "../common/modules.h"

namespace heddle::collectives {
namespace {

// Logical devices share their memory already.
void reach_peers(const std::vector<int>& devices) {
  const char* logical = getenv("HEDDLE_LOGICAL_DEVICES");
  for (size_t i = 1; i < devices.size() && !(logical && *logical); i++) {
    const cudaError_t error = cudaDeviceEnablePeerAccess(devices[i], 0);
    if (error) cudaGetLastError();
    if (error && error != cudaErrorPeerAccessAlreadyEnabled)
      fail(ncclSystemError, "device %d cannot reach the memory of device %d; give each a process of its own",
           devices[0], devices[i]);
  }
}

}  // namespace

Engine::Engine(Seating given, const std::vector<int>& devices)
    : seating(std::move(given)), shares_host_memory_(current_device_kind() == "cpu") {
  if (seating.launched_ranks.size() > 1) processes_.emplace(seating.launched_ranks);
  reach_peers(devices);
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
}

Engine::~Engine() {
  forgive(cudaStreamDestroy(stream));
  if (partial_results_) forgive(cudaFreeHost(partial_results_));
}

void Engine::copy(char* target, const char* source, size_t bytes) const {
  if (target != source && bytes) check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, stream));
}

void Engine::launch(int64_t type, const Combining& work) const {
  const int64_t blocks = work.target_count ? pieces(work.count, block_threads * elements_per_thread) : 0;
  Module::named("collectives").launch(facts_of(type).kernel, blocks, block_threads, stream, work);
}

void Engine::run_collective(const std::vector<const Operation*>& parts) {
  if (processes_) {
    check(cudaStreamSynchronize(stream));
    processes_->agree(*parts[0]);
  }
  parts[0]->kind < Kind::broadcast ? reduce(parts) : distribute(parts);
}

void Engine::reduce(const std::vector<const Operation*>& parts) {
  const Operation& first = *parts[0];
  const bool scatters = first.kind == Kind::reduce_scatter;
  const int ranks = seating.seats.size();
  Combining inputs = {first.count * (scatters ? ranks : 1),
                      first.op < ncclAvg ? ncclRedOp_t(first.op) : ncclSum};
  inputs.has_factors = first.op == scaled_sum;
  for (const Operation* part : parts)
    inputs.factors[inputs.source_count] = part->factor, inputs.sources[inputs.source_count++] = part->sent;

  // Each output is a stretch of the reduced elements, and the ranks that get it.
  std::vector<Combining> outputs;
  std::vector<size_t> starts;
  for (const Operation* part : parts) {
    if (scatters || outputs.empty()) {
      Combining& output = outputs.emplace_back(inputs);
      output.count = first.count, output.divisor = first.op == ncclAvg ? ranks : 1;
      starts.push_back(scatters ? part->rank * first.count : 0);
    }
    if (first.kind != Kind::reduce || part->rank == first.peer)
      outputs.back().targets[outputs.back().target_count++] = part->received;
  }
  if (processes_) return reduce_with_others(inputs, first, outputs, starts);
  for (size_t i = 0; i < outputs.size(); i++) {
    for (size_t n = 0; n < parts.size(); n++)
      outputs[i].sources[n] = parts[n]->sent + starts[i] * facts_of(first.type).size;
    launch(first.type, outputs[i]);
  }
}

void Engine::reduce_with_others(Combining inputs, const Signature& call,
                                const std::vector<Combining>& outputs, const std::vector<size_t>& starts) {
  const TypeFacts facts = facts_of(call.type);
  const bool is_as_mpi_wants = shares_host_memory_ && facts.size == facts.wide_size;
  const bool reads_directly = is_as_mpi_wants && inputs.source_count == 1 && !inputs.has_factors;
  const bool writes_directly = is_as_mpi_wants && outputs[0].count == inputs.count &&
                               outputs[0].target_count == 1 && outputs[0].divisor == 1;
  if (const size_t bytes = inputs.count * facts.wide_size;
      !(reads_directly && writes_directly) && bytes > partial_bytes_) {
    check(cudaFreeHost(partial_results_));
    partial_results_ = nullptr, partial_bytes_ = 0;
    check(cudaMallocHost(&partial_results_, bytes));
    partial_bytes_ = bytes;
  }
  if (!reads_directly) {
    inputs.writes_wide = true, inputs.targets[inputs.target_count++] = partial_results_;
    launch(call.type, inputs);
    check(cudaStreamSynchronize(stream));
  }
  processes_->all_reduce(reads_directly ? inputs.sources[0] : partial_results_,
                         writes_directly ? outputs[0].targets[0] : partial_results_, inputs.count,
                         ncclDataType_t(call.type), inputs.op);
  for (size_t i = 0; i < outputs.size() && !writes_directly; i++) {
    Combining output = outputs[i];
    output.has_factors = false, output.reads_wide = true, output.source_count = 1;
    output.sources[0] = static_cast<char*>(partial_results_) + starts[i] * facts.wide_size;
    launch(call.type, output);
  }
}

// Each other process is sent one copy, for its first rank, and passes that on.
void Engine::distribute(const std::vector<const Operation*>& parts) const {
  const Operation& first = *parts[0];
  const int ranks = seating.seats.size();
  const bool gathers = first.kind == Kind::all_gather;
  const int first_source = gathers ? 0 : first.peer, last_source = gathers ? ranks - 1 : first.peer;
  const size_t bytes = first.bytes();
  const auto place = [&](const Operation& part, int source) {
    return part.received + (gathers ? source * bytes : 0);
  };
  const auto origin = [&](int source) {
    return seating.is_local(source) ? parts[seating.seats[source].index]->sent : place(first, source);
  };
  if (processes_) {
    Transfers transfers(*this);
    for (int source = first_source; source <= last_source; source++) {
      if (!seating.is_local(source)) transfers.receive(place(first, source), bytes, source, first.rank, true);
      for (int target = 0; target < ranks && seating.is_local(source); target++) {
        if (!seating.is_local(target) && !seating.seats[target].index)
          transfers.send(origin(source), bytes, source, target, true);
      }
    }
    transfers.finish();
  }
  for (int source = first_source; source <= last_source; source++) {
    for (const Operation* part : parts) copy(place(*part, source), origin(source), bytes);
  }
}

int Engine::Transfers::tag(int from, int to, bool is_collective) const {
  const std::vector<Seat>& seats = engine_.seating.seats;
  return (seats[from].index * most_local_ranks + seats[to].index) * 2 + is_collective;
}

char* Engine::Transfers::stage(size_t bytes, char* target) {
  return staged_.emplace_back(Staged{std::unique_ptr<char[]>(new char[bytes]), bytes, target}).bytes.get();
}

void Engine::Transfers::send(const char* data, size_t bytes, int from, int to, bool is_collective) {
  if (!engine_.shares_host_memory_) {
    char* const copy = stage(bytes, nullptr);
    engine_.copy(copy, data, bytes);
    check(cudaStreamSynchronize(engine_.stream));
    data = copy;
  }
  exchange_.send(data, bytes, engine_.seating.seats[to].process, tag(from, to, is_collective));
}

void Engine::Transfers::receive(char* data, size_t bytes, int from, int to, bool is_collective) {
  exchange_.receive(engine_.shares_host_memory_ ? data : stage(bytes, data), bytes,
                    engine_.seating.seats[from].process, tag(from, to, is_collective));
}

void Engine::Transfers::finish() {
  try {
    exchange_.finish();
  } catch (...) {
    for (Staged& each : staged_) static_cast<void>(each.bytes.release());  // MPI may yet touch them.
    throw;
  }
  for (const Staged& each : staged_) {
    if (each.target) engine_.copy(each.target, each.bytes.get(), each.size);
  }
  check(cudaStreamSynchronize(engine_.stream));
}

}  // namespace heddle::collectives
