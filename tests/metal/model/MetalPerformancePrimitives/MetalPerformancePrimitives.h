// matmul2d (section 7.2.1) of halves by one SIMD group, into a cooperative tensor (2.22.3) of floats.
#pragma once

#include <metal_tensor>

namespace model {

template <class Element>
using Matrix = metal::tensor<Element, metal::dextents<int, 2>, metal::tensor_inline>;
using Halves = Matrix<MODEL_THREADGROUP half>;

// Which lane has which element is the device's secret, and not every place need hold one.
template <int rows, int columns>
class CooperativeTensor {
 public:
  ushort get_capacity() const { return count + 1; }
  bool is_valid_element(ushort index) const { return index < count; }

  float& operator[](ushort index) {
    if (!is_valid_element(index)) model_undefined("an invalid element of a cooperative tensor is used");
    return elements_[index];
  }

  void store(Matrix<MODEL_THREADGROUP float>& to) const {
    MODEL_MEET(simdgroup_barrier);
    to.model_expect(columns, rows);
    const int first = first_place();
    for (int index = 0; index < count; index++)
      to.model_line((first + index) % rows)[(first + index) / rows] = elements_[index];
  }

  void model_add(const Halves& left, const Halves& right, int depth, bool accumulates) {
    const int first = first_place();
    for (int index = 0; index < count; index++) {
      const ulong row = ulong(left.model_line((first + index) % rows));
      const ulong column = ulong(right.model_line((first + index) / rows));
      elements_[index] = (accumulates ? elements_[index] : 0) + model_dot((void*)row, (void*)column, depth);
    }
  }

 private:
  static constexpr int count = rows * columns / 32;
  static int first_place() { return (model_inputs()->rank % 32 ^ 21) * count; }

  float elements_[count];
};

}  // namespace model

namespace mpp::tensor_ops {

struct matmul2d_descriptor {
  enum class mode { multiply, multiply_accumulate };

  constexpr matmul2d_descriptor(int m, int n, int k, bool transpose_left = false,
                                bool transpose_right = false, bool relaxed_precision = false,
                                mode matmul_mode = mode::multiply)
      : m(m),
        n(n),
        k(k),
        is_modelled(!transpose_left && transpose_right && !relaxed_precision),
        matmul_mode(matmul_mode) {}

  int m, n, k;
  bool is_modelled;
  mode matmul_mode;
};

template <matmul2d_descriptor descriptor, class Scope>
class matmul2d {
  static_assert(descriptor.is_modelled && __is_same(Scope, metal::execution_simdgroup));
  using Destination = model::CooperativeTensor<descriptor.m, descriptor.n>;

 public:
  template <class Left, class Right, class Element>
  Destination get_destination_cooperative_tensor() const {
    static_assert(__is_same(Left, model::Halves) && __is_same(Right, model::Halves) &&
                  __is_same(Element, float));
    Destination undefined;
    return undefined;
  }

  void run(model::Halves& left, model::Halves& right, Destination& destination) {
    MODEL_MEET(simdgroup_barrier);
    left.model_expect(descriptor.k, descriptor.m);
    right.model_expect(descriptor.k, descriptor.n);
    const bool accumulates = descriptor.matmul_mode == matmul2d_descriptor::mode::multiply_accumulate;
    destination.model_add(left, right, descriptor.k, accumulates);
  }
};

}  // namespace mpp::tensor_ops
