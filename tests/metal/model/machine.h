// What a kernel that was compiled against the model asks of the GPU that runs it.
#pragma once

namespace model {

enum class Meeting {
  step,  // nothing is exchanged, but lanes go on together
  ballot,
  shuffle,
  product,
  simdgroup_barrier,
  threadgroup_barrier,
};

// A loop that a thread is in.
struct Loop {
  Loop* outer;
  const void* frame;  // of the function that holds it
  const void* site;
  unsigned long rounds;
};
constexpr unsigned long rounds_between_meetings = 256;

// A lane's two elements of each matrix in D = A B + C.
struct Product {
  float* d;
  const float *a, *b, *c;
};

struct Inputs {
  unsigned group[3];
  unsigned rank;
  const void* buffer;  // at index 0, like the threadgroup memory
  void* threadgroup_memory;
};

// A `frame` is that of the caller's own function.
extern "C" {
const Inputs* model_inputs();
unsigned model_function_constant(unsigned index);
void* model_device_memory(unsigned long address, unsigned long bytes);
void model_check_threadgroup_memory(unsigned long address, unsigned long bytes);
unsigned model_meet(const void* frame, Meeting, unsigned value = 0, unsigned lane = 0);
void model_multiply(const void* frame, Product);
void model_enter_loop(const void* frame, Loop&);
void model_linger(const void* frame);
void model_leave_loop(Loop&);
float model_dot(const void* halves, const void* other_halves, int count);
bool model_fails_spuriously();
[[noreturn]] void model_undefined(const char* what);
}

}  // namespace model
