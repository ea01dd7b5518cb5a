// What checked kernels and the checker agree on. backend/cpu/checks/abi.py mirrors it, and a test holds the
// two together. Objects that users keep depend on this layout: append, and raise the version.
#pragma once

#include "abi.h"

extern "C" {

enum { HEDDLE_CHECK_VERSION = 1 };

enum HeddleSiteFlags : uint32_t {
  HEDDLE_SITE_WRITES = 1,
  HEDDLE_SITE_READS = 2,
  HEDDLE_SITE_ORDERED = 4,     // atomic or volatile: other threads may be watching
  HEDDLE_SITE_VOLATILE = 8,    // but only volatile, and not polled
  HEDDLE_SITE_ACQUIRES = 16,   // what it reads may tell the thread of others' work
  HEDDLE_SITE_RELEASES = 32,   // it has a fence of its own
  HEDDLE_SITE_POLLS = 64,      // a loop waits for it
  HEDDLE_SITE_IN_BLOCK = 128,  // its fence reaches only the block
  HEDDLE_SITE_SHARED = 256,    // it is meant for shared memory, wherever it points
  HEDDLE_SITE_PRIVATE = 512,   // it has been shown to stay inside a local or constant object
  // Of barriers and warp operations:
  HEDDLE_SITE_WANTS_ALL = 1024,      // no thread may pass it by, unless it returns
  HEDDLE_SITE_ORDERS_MEMORY = 2048,  // as __syncwarp does, and a shuffle does not
  HEDDLE_SITE_WAITS = 4096,
  HEDDLE_SITE_MERGES = 8192,  // a read only to keep some bits while the rest are written
};

// One kind of event, on one line of the source.
struct HeddleCheckSite {
  const char* file;
  uint32_t line, column;
  uint32_t index;  // in its module's table; below 2^16
  uint32_t flags;
  uint32_t bytes;  // 0 if they vary
  uint32_t align;
};

enum HeddleSpace : uint32_t { HEDDLE_GLOBAL, HEDDLE_CONSTANT, HEDDLE_SHARED, HEDDLE_LOCAL };

// A variable. `name` and `file` may be empty.
struct HeddleCheckObject {
  const char* name;
  const char* file;
  uint32_t line;
  HeddleSpace space;
  uint64_t bytes;
};

struct HeddleCheckVariable {
  const HeddleCheckObject* object;
  char* address;
  uint64_t flags;  // HeddleVariableFlags
};

struct HeddleCheckModule {
  uint32_t version;
  uint32_t variable_count;
  const char* folder;  // where relative file names start
  const HeddleCheckSite* sites;
  const HeddleCheckVariable* variables;  // all that are global or constant
};

void __heddle_check_begin(const HeddleThread*, const HeddleCheckModule*);
void __heddle_check_early_return(const HeddleThread*);
void __heddle_check_end(const HeddleThread*);
// Tells where a shared variable lies, or a local one that a pointer of unknown origin may reach.
void __heddle_check_declare(const HeddleThread*, const HeddleCheckObject*, char* address, uint64_t bytes);

// Device addresses are not real, so these give the address to use. After a fault, that is a harmless one,
// which the other functions let pass. `value` is what a plain store stores.
char* __heddle_check_outside(const HeddleThread*, const HeddleCheckSite*, const HeddleCheckObject*,
                             int64_t offset, uint64_t bytes);
char* __heddle_check_access(const HeddleThread*, const HeddleCheckSite*, char* address, uint64_t value);
// An ordered access is prepared, since other threads may get a turn before it, and then reported.
char* __heddle_check_prepare(const HeddleThread*, const HeddleCheckSite*, char* address);
void __heddle_check_ordered(const HeddleThread*, const HeddleCheckSite*, char* address, uint32_t has_written,
                            uint32_t has_changed);
void __heddle_check_fence(const HeddleThread*, const HeddleCheckSite*);

// These do the work too. Each pointer follows its site.
void __heddle_check_copy(const HeddleThread*, const HeddleCheckSite*, char* to, const HeddleCheckSite*,
                         char* from, uint64_t bytes);
void __heddle_check_fill(const HeddleThread*, const HeddleCheckSite*, char* to, uint32_t byte,
                         uint64_t bytes);
void __heddle_check_copy_async(const HeddleThread*, const HeddleCheckSite*, char* to, const HeddleCheckSite*,
                               char* from, uint64_t present_bytes);
void __heddle_check_commit_copies(const HeddleThread*);
void __heddle_check_wait_copies(const HeddleThread*, uint32_t pending_groups);
void __heddle_check_copy_bulk(const HeddleThread*, const HeddleCheckSite*, char* to, const HeddleCheckSite*,
                              char* from, uint32_t bytes, HeddleBulkOperation, HeddleElement);
uint32_t __heddle_check_copy_tensor(const HeddleThread*, const HeddleCheckSite* writing,
                                    const HeddleCheckSite* reading, char* tensor_map, char* box,
                                    HeddleBulkOperation, uint32_t rank, int32_t x, int32_t y, int32_t z,
                                    int32_t w, int32_t v);
void* __heddle_check_malloc(const HeddleThread*, const HeddleCheckSite*, uint64_t bytes);
void __heddle_check_free(const HeddleThread*, const HeddleCheckSite*, char* address);
int __heddle_check_vprintf(const HeddleThread*, const HeddleCheckSite*, const char* format,
                           const void* arguments);

// A thread arrives before it waits, and leaves after. `barrier` is the block's, by number, or one of these.
enum HeddleWideBarrier : uint32_t { HEDDLE_CLUSTER_BARRIER = 256, HEDDLE_GRID_BARRIER };
void __heddle_check_arrive(const HeddleThread*, const HeddleCheckSite*, uint32_t barrier, uint32_t threads);
void __heddle_check_wait(const HeddleThread*, const HeddleCheckSite*);
void __heddle_check_leave(const HeddleThread*, uint32_t barrier);
void __heddle_check_warp_arrive(const HeddleThread*, const HeddleCheckSite*, uint32_t members,
                                uint32_t source_lane);
void __heddle_check_warp_leave(const HeddleThread*);
void __heddle_check_spin(const HeddleThread*, const HeddleCheckSite*);
void __heddle_check_clock(const HeddleThread*);

// For `heddle explain --run`. Lanes that give one `instance` would run together on a card. `value` is an
// address, or what a branch goes by.
void __heddle_check_trace(const HeddleThread*, const HeddleCheckSite*, uint64_t instance, uint64_t value);

// For a host that is not C++, and may touch device memory. `locate` writes "line file" for the calling
// thread.
void __heddle_check_embed(void (*locate)(char* text, uint64_t bytes));
}
