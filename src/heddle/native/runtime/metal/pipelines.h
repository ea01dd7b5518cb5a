// From a kernel's source to a pipeline for one shape of block.
#pragma once

#include "metal/objc.h"
#include "shader/driver.h"
#include "support/threads.h"

namespace heddle::metal {

struct Pipeline final : shader::Pipeline {
  Owned state;
  uint32_t threads;
  uint32_t threadgroup_bytes;
};

// Each source is compiled once in a process, however many shapes it is launched with. Between processes, the
// system's own shader cache keeps the result.
class Compiler {
 public:
  explicit Compiler(Id device) : device_(device) {}

  std::unique_ptr<Pipeline> compile(const shader::PipelineSource&);

 private:
  struct Library {
    std::vector<unsigned char> source;
    Owned handle;
  };

  Id library_for(const shader::PipelineSource&);

  const Id device_;
  Mutex mutex_;
  std::vector<Library> libraries_;
};

}  // namespace heddle::metal
