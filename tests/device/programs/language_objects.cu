// Calls, classes and the heap in device code.
#include <nvfunctional>

#include "language.h"

BOTH bool is_odd(unsigned n);
BOTH bool is_even(unsigned n) { return n == 0 || (is_odd(n - 1) && n); }
BOTH bool is_odd(unsigned n) { return n != 0 && is_even(n - 1); }
BOTH int ackermann(int m, int n) { return !m ? n + 1 : ackermann(m - 1, n ? ackermann(m, n - 1) : 1); }

CASE(recursion) { return is_even(t % 9) + 2 * ackermann(t % 3, t % 2); }

struct Shape {
  int sides;
  BOTH Shape(int sides) : sides(sides) {}
  BOTH virtual ~Shape() {}
  BOTH virtual float3 extent(float scale) const = 0;
  BOTH virtual Shape* self() { return this; }
};
struct Counted {
  int* counter;
  BOTH virtual int count() const { return *counter; }
  BOTH virtual ~Counted() { *counter += 100; }
};
struct Square : virtual Shape {
  BOTH Square() : Shape(4) {}
  BOTH float3 extent(float scale) const override { return {scale, scale, 0}; }
};
struct Prism : Counted, virtual Shape {
  BOTH Prism(int* count) : Shape(5) { counter = count; }
  BOTH float3 extent(float scale) const override { return {1, 2, scale * count()}; }
  BOTH Prism* self() override { return this; }
};

CASE(virtual_calls) {
  int count = t;
  Shape* shape = t % 3 ? (Shape*)new Prism(&count) : new Square;
  float3 extent = shape->self()->extent(2);
  int sides = shape->sides;
  delete shape;
  return extent.x + extent.z + sides + count;
}

struct Account {
  int low, high;
  BOTH int sum(int x) const { return low + high + x; }
  BOTH virtual int product(int x) const { return low * high * x; }
  BOTH Account(int low, int high) : low(low), high(high) {}
};

CASE(pointers_to_members) {
  Account account(t, 3);
  int Account::* field = t & 1 ? &Account::low : &Account::high;
  int (Account::* methods[])(int) const = {&Account::sum, &Account::product};
  return (account.*methods[t % 3 == 0])(account.*field);
}

struct Tracked {
  int* log = nullptr;
  int id = 7;
  BOTH ~Tracked() { *log = *log * 3 + id; }
};

CASE(arrays_on_the_heap) {
  int log = 0, count = t % 5;
  Tracked* all = new Tracked[count];
  for (int i = 0; i < count; i++) all[i].log = &log, all[i].id += i;
  delete[] all;
  double* zeros = new double[t + 1]();
  double last = zeros[t];
  delete[] zeros;
  alignas(Account) char room[sizeof(Account)];
  Account* placed = new (room) Account(t, 2);
  int* modest = new int(4);
  last += placed->product(*modest);
  delete modest;
  return log + last;
}

struct alignas(256) Page {
  int first = 3;
};

CASE(overaligned_objects) {
  Page *one = new Page, *several = new Page[t % 3 + 1], local;
  Page* volatile escaped = &local;
  double result =
      size_t(one) % 256 + size_t(several) % 256 + size_t(escaped) % 256 + one->first + several[t % 3].first;
  delete one;
  delete[] several;
  return result;
}

__device__ float doubled(float x) { return 2 * x; }
__device__ float squared(float x) { return x * x; }
__device__ float (*const in_global[])(float) = {doubled, squared, floorf, fabsf};
__constant__ float (*in_constant)(float) = squared;

DEVICE_CASE(function_pointers, (t % 4 == 0 ? 2 * t : t % 4 == 1 ? t * t : t) + 9 + (t % 4 == 1) + 2) {
  float (*chosen)(float) = in_global[t % 4];
  double (*library)(double) = t < 1000 ? (double (*)(double))cbrt : (double (*)(double))erf;
  return chosen(t) + in_constant(3) + (chosen == in_constant) + rint(library(8));
}

CASE(lambdas) {
  int total = 0;
  auto add = [&total, step = t](auto x) mutable { total += x * step++; };
  add(2), add(3.0);
  auto factorial = [](auto self, int n) -> int { return n < 2 ? 1 : n * self(self, n - 1); };
  int (*plain)(int) = t & 1 ? +[](int x) { return x + 1; } : +[](int x) { return -x; };
  return total + factorial(factorial, t % 6) + plain(t);
}

void lambda_traits(int captured) {
  auto device = [=] __device__(int x, float&) { return x + captured; };
  auto changing = [=] __device__() mutable { captured++; };
  auto both = [] __host__ __device__(const double& x) { return x; };
  static_assert(__nv_is_extended_device_lambda_closure_type(decltype(device)), "");
  static_assert(__nv_is_extended_device_lambda_closure_type(decltype(changing)), "");
  static_assert(!__nv_is_extended_device_lambda_closure_type(decltype(both)), "");
  static_assert(!__nv_is_extended_device_lambda_closure_type(Account), "");
  static_assert(__nv_is_extended_host_device_lambda_closure_type(decltype(both)), "");
  static_assert(!__nv_is_extended_host_device_lambda_closure_type(decltype(device)), "");
  static_assert(!__nv_is_extended_host_device_lambda_closure_type(std::vector<decltype(both)>), "");
  static_assert(!__nv_is_extended_host_device_lambda_closure_type(int), "");
}

BOTH int negated(int x) { return -x; }

CASE(wrapped_functions) {
  double large[9] = {1, 2, 3, 4, 5, 6, 7, 8, double(t)};
  nvstd::function<int(int)> empty, chosen = negated, spare = [=](int x) { return int(large[x % 9]); };
  if (t % 3 == 1) chosen = [t](short x) { return x * t; };
  if (t % 3 == 2) chosen.swap(spare);
  nvstd::function<int(int)> copy = chosen, moved = static_cast<nvstd::function<int(int)>&&>(spare);
  nvstd::function<void(int&)> discards = [](int& x) { return ++x; };
  chosen = nullptr;
  discards(t);
  return copy(t) + moved(8) + !empty + (chosen == nullptr) + (copy != nullptr);
}
