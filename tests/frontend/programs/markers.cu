// Execution-space markers that differ between declarations, and calls from the wrong side.
#include <string>
#include <vector>

#include "check.cuh"
#include "markers.cuh"

DEFINE_SCALE(twice, 2)
BOTH int negated(int x) { return -x; }
int lane() { return threadIdx.x; }

template <class T>
shapes::Box<T>::Box(T side) : side(side) {}
template <class T>
T shapes::Box<T>::area() const {
  return side * side;
}
template <class T>
__device__ T shapes::Box<T>::perimeter() const {
  return 4 * side;
}

Guard::Guard(int* count) : count(count) { ++*count; }
Guard::~Guard() { *count += 10; }

template <class T>
__device__ T width(T) {
  return 1;
}
template <>
int width<int>(int) {
  return 4;
}

struct Plain {
  __device__ Plain() = default;
  int value = 7;
};

// A function of the program's own that the headers have too.
inline BOTH float fdimf(float a, float b) { return a > b ? a - b : 0; }

int host_calls = 0;
int only_on_host() { return ++host_calls; }
BOTH int either(bool on_host) { return on_host ? only_on_host() + rand() % 1 : 5; }
BOTH int length(const char* text) { return std::string(text).size(); }

// One instantiation's call is to the wrong side, and the other's must survive that.
struct HostSource {
  int next() { return ++host_calls; }
};
struct DeviceSource {
  __device__ int next() { return 9; }
};
template <class Source>
BOTH int draw(Source source, bool really) {
  return really ? source.next() : 0;
}

__global__ void kernel(bool no) {
  CHECK(twice_of(4) == 8 && negated(3) == -3 && lane() == threadIdx.x);
  shapes::Box<int> box(3);
  CHECK(box.area() == 9 && box.perimeter() == 12);
  int count = 0;
  {
    Guard guard(&count);
  }
  CHECK(count == 11);
  CHECK(width(0) == 4 && width(0.f) == 1 && Plain().value == 7 && fdimf(3, 1) == 2);
  CHECK(either(no) == 5 && draw(HostSource(), no) == 0 && draw(DeviceSource(), !no) == 9);
}

int main() {
  kernel<<<1, 2>>>(false);
  CHECK(twice_of(4) == 8 && negated(3) == -3 && shapes::Box<int>(2).side == 2);
  Plain plain;
  decltype(DeviceSource().next()) nine = 9;
  CHECK(sizeof(width(1.0)) == 8 && nine == 9);
  CHECK(plain.value == 7 && fdimf(3, 1) == 2 && length("four") == 4);
  CHECK(either(true) == 1 && draw(HostSource(), true) == 2);
  return finish();
}
