// Copies to, from and between arrays, by rectangle or by a run of bytes. cudaMemcpy3D is in api/copies.cpp.
#include "api/copies.h"

#include "entry_points.h"
#include "textures/arrays.h"

namespace heddle {
namespace {

// Where a copy has got to, in memory or in the first slice of an array.
class Cursor {
 public:
  Cursor(const void* memory, size_t pitch = 0) : memory_(static_cast<const char*>(memory)), pitch_(pitch) {}
  Cursor(cudaArray_const_t array, size_t x, size_t y) : array_(find_array(array)), at_{x, y, 0} {}

  Region rectangle(const Box& box) const {
    if (array_) return array_->region(at_, box);
    require(box.height <= 1 || box.width <= pitch_, cudaErrorInvalidPitchValue);
    return pitched(memory_, greater(pitch_, box.width), box.height);
  }

  // The rest is for runs, which go on from the end of one row at the start of the next.

  void require_room(size_t bytes) const {
    if (!array_) return;
    const size_t rows = array_->size().height;
    require(at_.x < row_bytes() && at_.y < rows && bytes <= (rows - at_.y) * row_bytes() - at_.x);
  }

  size_t left_in_row() const { return array_ ? row_bytes() - at_.x : SIZE_MAX; }
  bool has_rows_of(size_t bytes) const { return !array_ || (at_.x == 0 && row_bytes() == bytes); }

  Region take(const Box& box) {
    pitch_ = box.width;
    const Region region = rectangle(box);
    const size_t bytes = box.width * box.height;
    if (array_) {
      at_ = {(at_.x + bytes) % row_bytes(), at_.y + (at_.x + bytes) / row_bytes(), 0};
    } else {
      memory_ += bytes;
    }
    return region;
  }

 private:
  size_t row_bytes() const { return array_->size().width * array_->texel_bytes(); }

  const char* memory_ = nullptr;
  size_t pitch_ = 0;
  std::shared_ptr<ArrayObject> array_;
  cudaPos at_ = {};
};

void copy_rectangle(const Cursor& to, const Cursor& from, const Box& box, cudaMemcpyKind kind,
                    Ordering ordering) {
  copy(to.rectangle(box), from.rectangle(box), box, kind, ordering);
}

void copy_run(Cursor to, Cursor from, size_t bytes, cudaMemcpyKind kind, Ordering ordering) {
  to.require_room(bytes);
  from.require_room(bytes);
  while (bytes) {
    Box box = {lesser(bytes, lesser(to.left_in_row(), from.left_in_row()))};
    if (to.has_rows_of(box.width) && from.has_rows_of(box.width)) box.height = bytes / box.width;
    copy(to.take(box), from.take(box), box, kind, ordering);
    bytes -= box.width * box.height;
  }
}

}  // namespace

void api::cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch,
                              size_t width, size_t height, cudaMemcpyKind kind) {
  copy_rectangle({to, x, y}, {from, pitch}, {width, height}, kind, blocking);
}

void api::cudaMemcpy2DToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch,
                                   size_t width, size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  copy_rectangle({to, x, y}, {from, pitch}, {width, height}, kind, in(stream));
}

void api::cudaMemcpy2DFromArray(void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y,
                                size_t width, size_t height, cudaMemcpyKind kind) {
  copy_rectangle({to, pitch}, {from, x, y}, {width, height}, kind, blocking);
}

void api::cudaMemcpy2DFromArrayAsync(void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y,
                                     size_t width, size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  copy_rectangle({to, pitch}, {from, x, y}, {width, height}, kind, in(stream));
}

void api::cudaMemcpy2DArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from,
                                   size_t from_x, size_t from_y, size_t width, size_t height,
                                   cudaMemcpyKind kind) {
  copy_rectangle({to, to_x, to_y}, {from, from_x, from_y}, {width, height}, kind, blocking);
}

void api::cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t bytes,
                            cudaMemcpyKind kind) {
  copy_run({to, x, y}, from, bytes, kind, blocking);
}

void api::cudaMemcpyToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from, size_t bytes,
                                 cudaMemcpyKind kind, cudaStream_t stream) {
  copy_run({to, x, y}, from, bytes, kind, in(stream));
}

void api::cudaMemcpyFromArray(void* to, cudaArray_const_t from, size_t x, size_t y, size_t bytes,
                              cudaMemcpyKind kind) {
  copy_run(to, {from, x, y}, bytes, kind, blocking);
}

void api::cudaMemcpyFromArrayAsync(void* to, cudaArray_const_t from, size_t x, size_t y, size_t bytes,
                                   cudaMemcpyKind kind, cudaStream_t stream) {
  copy_run(to, {from, x, y}, bytes, kind, in(stream));
}

void api::cudaMemcpyArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from,
                                 size_t from_x, size_t from_y, size_t bytes, cudaMemcpyKind kind) {
  copy_run({to, to_x, to_y}, {from, from_x, from_y}, bytes, kind, blocking);
}

}  // namespace heddle
