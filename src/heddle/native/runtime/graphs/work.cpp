#include "graphs/work.h"

#include "api/kernels.h"

namespace heddle {

// Keeps its storage if it can: programs change a node by way of the pointers that it gave them, again and
// again.
void Arguments::assign(const KernelInfo& info, void* const* values) {
  std::vector<char> packed(info.parameter_bytes);
  info.pack(values, packed.data());
  bytes_.assign(packed.begin(), packed.end());
  pointers_.resize(info.parameters.size());
  for (size_t i = 0; i < pointers_.size(); i++) pointers_[i] = bytes_.data() + info.parameters[i].offset;
}

KernelWork::KernelWork(Context& context, const Launch& asked) : Work(kind, &context), launch(asked) {
  arguments.assign(asked.info, asked.arguments);
  launch.arguments = arguments.pointers();
}

SharedWork with_attributes(const KernelWork& work, bool cooperative, dim3 cluster) {
  const Launch& launch = work.launch;
  Context& context = *work.context;
  const LaunchShape shape = {launch.grid, launch.block, launch.dynamic_shared_bytes, cooperative, cluster};
  return std::make_shared<KernelWork>(
      context, checked_launch(context, find_kernel(context, launch.handle), shape, launch.arguments));
}

SharedWork in_place_of(const Work& old, SharedWork work) {
  if (work->type != cudaGraphNodeTypeKernel) return work;
  const Launch& before = old.as<KernelWork>().launch;
  if (!before.cooperative && !before.cluster.x) return work;
  return with_attributes(work->as<KernelWork>(), before.cooperative, before.cluster);
}

void HostWork::submit(Stream& stream) const {
  call_in_stream(stream, [call = call](cudaError_t status) {
    if (status == cudaSuccess) call.fn(call.userData);
  });
}

void EventWork::submit(Stream& stream) const {
  if (type == cudaGraphNodeTypeEventRecord) {
    event->record(stream);
  } else {
    stream.wait(*event->event);
  }
}

void Recorder::launch(const Launch& launch) { add(std::make_shared<KernelWork>(context_, launch)); }
void Recorder::copy(const Copy& copy) { add(std::make_shared<CopyWork>(context_, copy)); }
void Recorder::fill(const Region& region, const Box& box, Pattern pattern) {
  add(std::make_shared<FillWork>(context_, region, box, pattern));
}

}  // namespace heddle
