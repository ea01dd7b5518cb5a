// Hopper's bulk and tensor copies (PTX ISA, "cp.async.bulk" and "Tensors"), with the faults that a card
// raises.
#include <algorithm>

#include "cpu/elements.h"
#include "cpu/tensor_map.h"
#include "cpu/worker.h"
#include "entry_points.h"

namespace heddle::cpu {
namespace {

// Reductions

uint64_t combine_floats(uint64_t old, uint64_t given, HeddleBulkOperation operation, HeddleElement type) {
  if (type == HEDDLE_F64) return bit_cast<uint64_t>(bit_cast<double>(old) + bit_cast<double>(given));
  const double a = decode(old, type).value, b = decode(given, type).value;
  if (operation == HEDDLE_BULK_ADD) return encode(a + b, type, true);
  return encode(operation == HEDDLE_BULK_MIN ? fmin(a, b) : fmax(a, b), type, true);
}

uint64_t combine(uint64_t old, uint64_t given, HeddleBulkOperation operation, HeddleElement type) {
  const Format format = format_of(type);
  if (format.exponent_bits && operation <= HEDDLE_BULK_MAX)
    return combine_floats(old, given, operation, type);
  const uint64_t flip = format.is_signed ? format.sign() : 0;
  switch (operation) {
    case HEDDLE_BULK_ADD:
      return old + given;
    case HEDDLE_BULK_MIN:
      return (given ^ flip) < (old ^ flip) ? given : old;
    case HEDDLE_BULK_MAX:
      return (given ^ flip) > (old ^ flip) ? given : old;
    case HEDDLE_BULK_INC:
      return old >= given ? 0 : old + 1;
    case HEDDLE_BULK_DEC:
      return old == 0 || old > given ? given : old - 1;
    case HEDDLE_BULK_AND:
      return old & given;
    case HEDDLE_BULK_OR:
      return old | given;
    default:
      return old ^ given;
  }
}

// Each element is atomic by itself.
template <class Word>
void reduce(char* to, const char* from, size_t bytes, HeddleBulkOperation operation, HeddleElement type) {
  for (size_t at = 0; at < bytes; at += sizeof(Word)) {
    Word* const place = reinterpret_cast<Word*>(to + at);
    Word old = __atomic_load_n(place, __ATOMIC_RELAXED), given;
    memcpy(&given, from + at, sizeof given);
    while (!__atomic_compare_exchange_n(place, &old, Word(combine(old, given, operation, type)), true,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
  }
}

void move(char* to, const char* from, size_t bytes, HeddleBulkOperation operation, HeddleElement type) {
  if (operation <= HEDDLE_BULK_STORE) return void(memmove(to, from, bytes));
  const unsigned size = format_of(type).bytes;
  (size == 2   ? reduce<uint16_t>
   : size == 4 ? reduce<uint32_t>
               : reduce<uint64_t>)(to, from, bytes, operation, type);
}

bool can_reduce(HeddleElement type, HeddleBulkOperation operation) {
  const Format format = format_of(type);
  if (operation == HEDDLE_BULK_INC || operation == HEDDLE_BULK_DEC) return type == HEDDLE_U32;
  if (!format.exponent_bits) return format.bytes >= 4;
  return operation == HEDDLE_BULK_ADD || (operation <= HEDDLE_BULK_MAX && format.bytes == 2);
}

// Tensors

void round_to_tf32(char* chunk) {
  constexpr uint32_t dropped = (1 << 13) - 1;
  for (unsigned at = 0; at < chunk_bytes; at += sizeof(uint32_t)) {
    uint32_t bits;
    memcpy(&bits, chunk + at, sizeof bits);
    bits = (isnan(bit_cast<float>(bits)) ? INT32_MAX : bits + dropped / 2 + (bits >> 13 & 1)) & ~dropped;
    memcpy(chunk + at, &bits, sizeof bits);
  }
}

// One box of a tensor, which moves a row at a time.
class TensorBox {
 public:
  TensorBox(const TensorMap& map, const int32_t* corner)
      : map_(map), corner_(corner), row_bytes_(map.row_bytes()), pitch_(map.row_pitch()), rows_(map.rows()) {}

  uint32_t bytes() const { return rows_ * row_bytes_; }
  uint32_t extent() const { return (rows_ - 1) * pitch_ + row_bytes_; }

  void copy(char* shared, HeddleBulkOperation operation) const {
    const int64_t width = (map_.last_index[0] + int64_t(1)) * map_.strides[0];
    const int64_t left = corner_[0] * int64_t(map_.strides[0]);
    for (unsigned row = 0; row < rows_; row++) {
      char* const in_tensor = map_.find_row(corner_, row);
      for (unsigned at = 0; at < row_bytes_; at += chunk_bytes) {
        char* const chunk =
            reinterpret_cast<char*>(swizzled(uintptr_t(shared) + row * pitch_ + at, map_.swizzle_span));
        const int64_t x = left + at;
        const unsigned inside = in_tensor && x >= 0 ? std::clamp<int64_t>(width - x, 0, chunk_bytes) : 0;
        if (operation == HEDDLE_BULK_LOAD) {
          load(chunk, inside ? in_tensor + x : nullptr, inside);
        } else if (inside) {
          // A card writes the whole chunk, even where the row ends inside it.
          move(in_tensor + x, chunk, chunk_bytes, operation, map_.type);
        }
      }
    }
  }

 private:
  void load(char* chunk, const char* from, unsigned inside) const {
    if (inside) memcpy(chunk, from, inside);
    if (map_.type == HEDDLE_TF32 || map_.type == HEDDLE_TF32_FTZ) round_to_tf32(chunk);
    // 0x7ff7, repeated, is a NaN in every format.
    for (unsigned at = inside; at < chunk_bytes; at++)
      chunk[at] = !map_.fills_with_nan ? 0 : at % 2 ? 0x7f : 0xf7;
  }

  const TensorMap& map_;
  const int32_t* const corner_;
  const unsigned row_bytes_, pitch_, rows_;
};

}  // namespace
}  // namespace heddle::cpu

namespace heddle {

using cpu::Block, cpu::chunk_bytes;

void api::__heddle_cpu_copy_bulk(const HeddleThread* thread, char* to, const char* from, uint32_t bytes,
                                 HeddleBulkOperation operation, HeddleElement type) {
  const Block& block = Block::of(thread);
  if ((uintptr_t(to) | uintptr_t(from)) % chunk_bytes)
    block.owner.abandon(cudaErrorMisalignedAddress,
                        "made a bulk copy whose addresses are not multiples of 16");
  if (bytes % chunk_bytes)
    block.owner.abandon(cudaErrorIllegalInstruction, "made a bulk copy whose size is not a multiple of 16");
  if (!block.is_shared(operation == HEDDLE_BULK_LOAD ? to : from, bytes))
    block.owner.abandon(cudaErrorIllegalAddress, "made a bulk copy that overruns its shared memory");
  cpu::move(to, from, bytes, operation, type);
}

uint32_t api::__heddle_cpu_copy_tensor(const HeddleThread* thread, const void* tensor_map, char* shared,
                                       HeddleBulkOperation operation, uint32_t rank, int32_t x, int32_t y,
                                       int32_t z, int32_t w, int32_t v) {
  const Block& block = Block::of(thread);
  const auto demand = [&](bool condition, const char* what, cudaError_t code = cudaErrorIllegalInstruction) {
    if (!condition) block.owner.abandon(code, what);
  };
  const auto& map = *static_cast<const cpu::TensorMap*>(tensor_map);
  demand(map.mark == map.signature, "used a tensor map that cuTensorMapEncodeTiled did not make");
  demand(map.rank == rank, "made a tensor copy whose dimensions are not those of its map");
  demand(uintptr_t(shared) % cpu::line_bytes == 0,
         "made a tensor copy whose shared address is not a multiple of 128", cudaErrorMisalignedAddress);
  demand(x * map.strides[0] % chunk_bytes == 0,
         "made a tensor copy whose rows do not start at a multiple of 16 bytes");
  demand(operation == HEDDLE_BULK_LOAD || (x | y | z | w | v) >= 0,
         "stored to a tensor at a negative coordinate");
  demand(operation <= HEDDLE_BULK_STORE || cpu::can_reduce(map.type, operation),
         "reduced into a tensor whose type lacks that operation");
  const int32_t corner[] = {x, y, z, w, v};
  const cpu::TensorBox box(map, corner);
  demand(block.is_shared(shared, box.extent()), "made a tensor copy that overruns its shared memory",
         cudaErrorIllegalAddress);
  box.copy(shared, operation);
  return box.bytes();
}

}  // namespace heddle
