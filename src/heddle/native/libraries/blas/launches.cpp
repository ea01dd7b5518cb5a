#include "launches.h"

#include <stdio.h>
#include <string.h>

#include <algorithm>
#include <atomic>

namespace heddle::blas {
namespace {

struct TypeFacts {
  cudaDataType type;
  int size;
  const char *name, *module;
};

constexpr TypeFacts type_facts[] = {
    {CUDA_R_32F, 4, "f32", "blas-f32"},   {CUDA_R_64F, 8, "f64", "blas-f64"},
    {CUDA_C_32F, 8, "c32", "blas-c32"},   {CUDA_C_64F, 16, "c64", "blas-c64"},
    {CUDA_R_16F, 2, "f16", "blas-mixed"}, {CUDA_R_16BF, 2, "bf16", "blas-mixed"},
    {CUDA_R_8I, 1, "i8", "blas-mixed"},   {CUDA_R_32I, 4, "i32", "blas-i32"},
};
// Below this many terms in all, waiting for the library GEMM to be built would never pay.
constexpr double least_planned_terms = 1 << 18;

TypeFacts facts_of(cudaDataType type) {
  for (const TypeFacts& facts : type_facts) {
    if (facts.type == type) return facts;
  }
  return {};
}

bool is_complex(cudaDataType type) { return type == CUDA_C_32F || type == CUDA_C_64F; }
bool is_16_bit(cudaDataType type) { return type == CUDA_R_16F || type == CUDA_R_16BF; }
bool has_epilogue(const Ending& ending) { return ending.bias.data || ending.activation != Activation::none; }

bool is_same(const View& a, const View& b) {
  return a.data == b.data && a.type == b.type && a.row_step == b.row_step && a.column_step == b.column_step &&
         a.batch_step == b.batch_step;
}

void require_present(const Product& product, const View& operand) {
  const Ending& ending = product.ending;
  const bool is_read = ending.alpha.real || ending.alpha.imaginary;
  require_valid(!ending.rows || !ending.columns || (ending.out.data && (operand.data || !is_read)));
}

int64_t bits_of(double scale, cudaDataType sum_type) {
  const float narrow = scale;
  int64_t bits = 0;
  if (sum_type == CUDA_R_32I) return int64_t(scale);
  sum_type == CUDA_R_64F ? memcpy(&bits, &scale, sizeof scale) : memcpy(&bits, &narrow, sizeof narrow);
  return bits;
}

void warn_of_slow_product(const std::string& types) {
  static std::atomic<bool> has_warned;
  if (has_warned.exchange(true)) return;
  fprintf(stderr,
          "heddle: warning: cuBLAS is using a slow kernel, since no installed Heddle could build the fast "
          "one; to "
          "carry that in the program, link it with HEDDLE_CUBLAS_GEMMS=%s\n",
          types.c_str());
}

}  // namespace

int size_of(cudaDataType type) { return facts_of(type).size; }

View transposed(View view) {
  std::swap(view.row_step, view.column_step);
  return view;
}

Scale scale_at(const void* place, cudaDataType type, bool is_on_device) {
  require_valid(place);
  if (is_on_device) return {0, 0, place, type};
  const auto* floats = static_cast<const float*>(place);
  const auto* doubles = static_cast<const double*>(place);
  if (type == CUDA_R_16F) return {float(*static_cast<const __half*>(place))};
  if (type == CUDA_R_32I) return {double(*static_cast<const int*>(place))};
  if (type == CUDA_R_32F || type == CUDA_C_32F) return {floats[0], is_complex(type) ? floats[1] : 0};
  return {doubles[0], is_complex(type) ? doubles[1] : 0};
}

cudaDataType scale_type_of(cublasComputeType_t compute, cudaDataType a, cudaDataType b, cudaDataType c) {
  require_supported(a == b);
  switch (compute) {
    case CUBLAS_COMPUTE_16F:
    case CUBLAS_COMPUTE_16F_PEDANTIC:
      require_supported(a == CUDA_R_16F && c == a);
      return a;
    case CUBLAS_COMPUTE_32I:
    case CUBLAS_COMPUTE_32I_PEDANTIC:
      require_supported(a == CUDA_R_8I && c == CUDA_R_32I);
      return c;
    case CUBLAS_COMPUTE_64F:
    case CUBLAS_COMPUTE_64F_PEDANTIC:
      require_supported((a == CUDA_R_64F || a == CUDA_C_64F) && c == a);
      return a;
    default:
      require_supported(compute == CUBLAS_COMPUTE_32F || compute == CUBLAS_COMPUTE_32F_PEDANTIC ||
                        allows_tf32(compute));
      if (a == CUDA_C_32F && c == a) return a;
      require_supported(c == CUDA_R_32F ? a == c || a == CUDA_R_8I || is_16_bit(a) : a == c && is_16_bit(a));
      return CUDA_R_32F;
  }
}

// It is at least as precise as either of the others that a program may allow.
bool allows_tf32(cublasComputeType_t compute) {
  return compute == CUBLAS_COMPUTE_32F_FAST_16F || compute == CUBLAS_COMPUTE_32F_FAST_16BF ||
         compute == CUBLAS_COMPUTE_32F_FAST_TF32;
}

Module& Launcher::module_for(cudaDataType type) { return Module::named(facts_of(type).module); }

void Launcher::finish(const char* kernel, const Product& product, int tile_rows, int tile_columns) const {
  const Ending& ending = product.ending;
  const bool is_mixed =
      ending.out.type == CUDA_R_32F && (product.a.type != CUDA_R_32F || has_epilogue(ending));
  const int64_t tiles = pieces(ending.rows, tile_rows) * pieces(ending.columns, tile_columns);
  require_supported(!ending.batches || tiles <= INT32_MAX / ending.batches);
  launch(kernel, is_mixed ? CUDA_R_16F : ending.out.type, tiles * ending.batches, product);
}

void Launcher::combine(const Product& product) const {
  require_present(product, product.a);
  const Ending& ending = product.ending;
  bool is_dense = true;
  for (const View* view :
       {&product.a, &product.b, &ending.addend, &ending.out, &ending.bias, &ending.before_activation})
    is_dense &= !view->data || view->row_step == 1;
  finish(is_dense ? "combine_dense" : "combine", product, block_threads * elements_per_thread, 1);
}

void Launcher::multiply_vector(const Product& product) const {
  if (product.depth) require_present(product, product.a), require_present(product, product.b);
  finish("multiply_vector", product, vector_tile, 1);
}

void Launcher::multiply(const Product& product, bool allows_tf32) const {
  if (product.depth) require_present(product, product.a), require_present(product, product.b);
  if (!multiply_by_plan(product, allows_tf32))
    finish("multiply_matrices", product, product_tile, product_tile);
}

bool Launcher::multiply_by_plan(const Product& product, bool allows_tf32) const {
  const auto& [a, b, depth, ending] = product;
  if (double(ending.rows) * ending.columns * depth * ending.batches < least_planned_terms) return false;
  for (const View* view : {&a, &b}) {
    if (view->lists_batches || view->stored != Half::neither || view->batch_step < 0 ||
        is_complex(view->type))
      return false;
  }
  // The checker would report the GEMM's own reads of stale scratch memory.
  const std::string device = current_device_kind();
  if (device == "check" || (!ending.alpha.pointer && !ending.alpha.real) ||
      (a.type == CUDA_R_8I && ending.out.type != CUDA_R_32I))
    return false;

  // The plan scales and stores by itself, or else leaves its sums in scratch memory for `combine`.
  const View& out = ending.out;
  const int64_t elements = ending.rows * ending.columns;
  const bool is_apart =
      ending.batches == 1 || out.batch_step >= (ending.columns - 1) * out.column_step + ending.rows;
  const bool is_direct = !ending.alpha.pointer && !ending.beta.pointer &&
                         (!ending.beta.real || is_same(ending.addend, out)) && !has_epilogue(ending) &&
                         ending.written == Half::neither && out.row_step == 1 && is_apart;
  const cudaDataType sum_type = is_16_bit(out.type) ? CUDA_R_32F : out.type,
                     result = is_direct ? out.type : sum_type;

  std::string types =
      a.type == CUDA_R_32F && allows_tf32 && device == "cuda" ? "tf32" : facts_of(a.type).name;
  if (result != a.type) types += std::string("-") + facts_of(result).name;
  // The plan's matrices lie row by row, so it makes the transposed result, from B's transpose and A's.
  const bool b_is_turned = b.row_step != 1, a_is_turned = a.row_step != 1;
  Module* module = Module::find("gemm-" + types + (b_is_turned ? "-t" : "-n") + (a_is_turned ? "t" : "n"));
  if (!module) return warn_of_slow_product(types), false;

  const auto run = [&](const View& target, double alpha, double beta) {
    const auto leading = [](const View& view) {
      return view.row_step != 1 ? view.row_step : view.column_step;
    };
    const auto between = [&](const View& view) { return product.ending.batches > 1 ? view.batch_step : 0; };
    const int64_t arguments[] = {0,
                                 product.ending.columns,
                                 product.ending.rows,
                                 product.depth,
                                 product.ending.batches,
                                 intptr_t(product.b.data),
                                 leading(product.b),
                                 between(product.b),
                                 intptr_t(product.a.data),
                                 leading(product.a),
                                 between(product.a),
                                 intptr_t(target.data),
                                 target.column_step,
                                 between(target),
                                 bits_of(alpha, sum_type),
                                 bits_of(beta, sum_type)};
    check(heddleRunPlan(module->plan("gemm"), arguments, std::size(arguments), stream_));
  };
  if (is_direct) return run(out, ending.alpha.real, ending.beta.real), true;
  const auto memory = scratch_.borrow(elements * ending.batches * size_of(sum_type), stream_);
  const View sums = {memory.get(), 1, ending.rows, elements, sum_type};
  run(sums, 1, 0);
  combine({sums, {}, 0, ending});
  return true;
}

void Launcher::reduce(Reducing reducing, bool is_for_host) const {
  const cudaDataType type = reducing.x.type;
  const auto memory = scratch_.borrow((most_partial_results + 2) * partial_result_bytes, stream_);
  void* const result = reducing.result.data;
  if (is_for_host)
    reducing.result.data = memory.get<char>() + (most_partial_results + 1) * partial_result_bytes;
  reducing.partial_results = memory.get();
  reducing.blocks = std::min<int64_t>(pieces(reducing.count, 16 * block_threads), most_partial_results);
  const auto run = [&](Reduction reduction) {
    Reducing pass = reducing;
    pass.reduction = reduction;
    launch("reduce_parts", type, pass.blocks, pass);
    launch("reduce_whole", type, 1, pass);
  };
  if (reducing.reduction == Reduction::norm) run(Reduction::extent);
  run(reducing.reduction);
  if (!is_for_host) return;
  check(cudaMemcpyAsync(result, reducing.result.data, size_of(reducing.result.type), cudaMemcpyDeviceToHost,
                        stream_));
  check(cudaStreamSynchronize(stream_));
}

}  // namespace heddle::blas
