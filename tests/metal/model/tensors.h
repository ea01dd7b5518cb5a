// Tensors of two dimensions in threadgroup memory (section 2.22.2.7).
#pragma once

#if __cplusplus < 202002L
#error "tensors need version 4.0 of the language"
#endif

namespace metal {

template <class T, int length>
struct array {
  T elements[length];
};

template <class Index, int rank>
struct dextents {
  static_assert(rank == 2);
  explicit dextents(Index first, Index second) : sizes{first, second} {}

  Index sizes[2];
};

struct tensor_inline;
struct execution_simdgroup;

template <class Element, class Extents, class Descriptor>
class tensor;

template <class Element>
class tensor<Element, dextents<int, 2>, tensor_inline> {
 public:
  tensor(Element* data, const dextents<int, 2>& extents, const array<int, 2>& strides)
      : data_(data), extents_(extents), pitch_(strides.elements[1]) {
    if (strides.elements[0] != 1) model::model_undefined("a tensor's first stride is not 1");
    model::model_check_threadgroup_memory(ulong(model_line(extents.sizes[1] - 1) + extents.sizes[0] - 1),
                                          sizeof(Element));
  }

  Element* model_line(int index) const { return data_ + index * pitch_; }

  void model_expect(int length, int lines) const {
    if (extents_.sizes[0] != length || extents_.sizes[1] != lines)
      model::model_undefined("a tensor's extents are not those of the product");
  }

 private:
  Element* data_;
  dextents<int, 2> extents_;
  int pitch_;
};

}  // namespace metal
