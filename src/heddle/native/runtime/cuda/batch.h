// A Batch on a card is one of the driver's own graphs, which it starts for about the cost of one launch.
#pragma once

#include "cuda/primary_context.h"
#include "device.h"

namespace heddle::cuda {

class CudaBatch final : public Batch {
 public:
  explicit CudaBatch(PrimaryContext& context) : context_(context) {}
  ~CudaBatch() override;

  void define(const std::vector<Item>&) override;
  void launch(StreamHandle stream) { check(context_->cuGraphLaunch(executable_, stream)); }

 private:
  PrimaryContext& context_;
  ExecutableHandle executable_ = nullptr;
};

// The kernel is a card's.
FunctionHandle function_of(Kernel&);

}  // namespace heddle::cuda
