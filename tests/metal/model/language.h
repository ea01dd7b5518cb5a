// Where Metal is not C++: casts, loops, attributes, and what it lacks. Macros stand in for its compiler.
#pragma once

#include "threads.h"

namespace model {

// A cast from an integer is where the GPU's address becomes the host's, so a pointer made so is good for one
// element. No cast changes an address space.
template <class Pointer>
struct Cast;

template <class T>
struct Cast<device T*> {
  static device T* from(ulong address) { return (device T*)ulong(model_device_memory(address, sizeof(T))); }
};

template <class T>
struct Cast<MODEL_THREADGROUP T*> {
  template <class U>
  static MODEL_THREADGROUP T* from(MODEL_THREADGROUP U* pointer) {
    model_check_threadgroup_memory(ulong(pointer), sizeof(T));
    return (MODEL_THREADGROUP T*)pointer;
  }
};

template <class T>
struct Cast<T*> {
  template <class U>
  static T* from(U* pointer) {
    return static_cast<T*>(static_cast<void*>(pointer));
  }
};

template <class T>
constexpr bool is_volatile(T*) {
  return __is_volatile(T);
}

// Lanes are in step wherever one could see what another does.
template <class Pointer, class From>
Pointer cast(From from) {
  const Pointer pointer = Cast<Pointer>::from(from);
  if (is_volatile(pointer)) MODEL_MEET(step);
  return pointer;
}

// It converts to false, to be declared in an `if` that has the loop as its `else`.
struct Rounds : Loop {
  Rounds() { model_enter_loop(__builtin_frame_address(0), *this); }
  ~Rounds() { model_leave_loop(*this); }
  explicit operator bool() const { return false; }
  void count() {
    if (++rounds % rounds_between_meetings == 0) model_linger(__builtin_frame_address(0));
  }
};

// What each attribute gives, as a table.
template <class Result, Result (*entry)(unsigned)>
struct Table {
  Result operator[](unsigned index) const { return entry(index); }
};

inline ulong bound(const void* memory, unsigned index) {
  if (index || !memory) model_undefined("nothing is bound to one of the kernel's arguments");
  return ulong(memory);
}

struct Buffer {
  template <class T>
  operator constant T*() const {
    return (constant T*)address;
  }
  ulong address;
};

struct ThreadgroupMemory {
  template <class T>
  operator MODEL_THREADGROUP T*() const {
    return (MODEL_THREADGROUP T*)address;
  }
  ulong address;
};

inline unsigned same(unsigned index) { return index; }
inline Buffer buffer_at(unsigned index) { return {bound(model_inputs()->buffer, index)}; }
inline ThreadgroupMemory memory_at(unsigned index) {
  return {bound(model_inputs()->threadgroup_memory, index)};
}
inline uint3 group(unsigned) {
  return {model_inputs()->group[0], model_inputs()->group[1], model_inputs()->group[2]};
}
inline uint simdgroup(unsigned) { return model_inputs()->rank / 32; }
inline uint lane(unsigned) { return model_inputs()->rank % 32; }

}  // namespace model

#pragma clang diagnostic ignored "-Wkeyword-macro"
// clang-format off
#define reinterpret_cast ::model::cast
#define MODEL_LOOP(head) if (::model::Rounds model_rounds{}) {} else head if (model_rounds.count(), false) {} else
#define while(...) MODEL_LOOP(while (__VA_ARGS__))
#define for(...) MODEL_LOOP(for (__VA_ARGS__))

// `T name [[attribute]]` becomes `T name [[]] = table[same[index]]`: an initialiser, or a default argument.
#define MODEL_TABLE(entry) ::model::Table<decltype(::model::entry(0)), ::model::entry>()
#define MODEL_ATTRIBUTE(entry, index) ]] = MODEL_TABLE(entry)[MODEL_TABLE(same)[index
#define function_constant(index) MODEL_ATTRIBUTE(model_function_constant, index)
#define buffer(index) MODEL_ATTRIBUTE(buffer_at, index)
#define threadgroup_position_in_grid MODEL_ATTRIBUTE(group, 0)
#define simdgroup_index_in_threadgroup MODEL_ATTRIBUTE(simdgroup, 0)
#define thread_index_in_simdgroup MODEL_ATTRIBUTE(lane, 0)

// `threadgroup` is both a qualifier and an attribute. clang ignores Microsoft's `__w64` in a type, and here it is
// a macro only where an index follows.
#define threadgroup MODEL_THREADGROUP __w64
#define __w64(index) MODEL_ATTRIBUTE(memory_at, index)

#define kernel static
#define MODEL_ENTRY(name) extern "C" __attribute__((visibility("default"))) void model_entry_##name() { name(); }
// clang-format on

// Section 1.5.4, and words that are Metal's own. A `do` loop would escape the macros above.
#pragma GCC poison double goto new delete virtual try throw noexcept register thread_local dynamic_cast typeid
#pragma GCC poison vertex fragment main do
