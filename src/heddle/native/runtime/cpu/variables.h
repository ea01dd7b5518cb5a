// Device variables on the CPU. They are ordinary symbols, and the first device to load a module uses them
// where the linker put them. Each further logical device gets a copy with the same layout, at some
// displacement.
#pragma once

#include <map>

#include "cpu/pages.h"
#include "device.h"
#include "support/threads.h"

namespace heddle::cpu {

// Those of every module that has been loaded.
class Variables {
 public:
  // One device's variables of one module. They start with their initial values, as on a card.
  class Instance {
   public:
    Instance(Variables&, const HeddleModule&);
    ~Instance();

    Allocation locate(const HeddleCpuVariable&) const;
    int64_t displacement() const { return displacement_; }

   private:
    void reserve_copy();

    Variables& all_;
    const HeddleModule& module_;
    Pages copy_;
    int64_t displacement_ = 0;
  };

  // The module's code is being unloaded.
  void forget(const HeddleModule&);
  Allocation find(const void* address);

 private:
  struct Known {
    std::vector<std::vector<char>> initial;  // for each variable; empty for zeros
    std::vector<const Instance*> instances;
  };

  Mutex mutex_;
  std::map<const HeddleModule*, Known> modules_;
};

}  // namespace heddle::cpu
