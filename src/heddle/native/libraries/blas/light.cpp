// cuBLASLt: descriptors, and the product that they describe.
#include <string.h>

#include <algorithm>

#include "cublasLt.h"
#include "launches.h"

using namespace heddle::blas;

namespace {

struct Field {
  template <class T>
  Field(T& value) : place(&value), bytes(sizeof value) {}

  void* place;
  size_t bytes;
};

// A descriptor lies in its opaque struct, which a program may have on its stack.
struct Layout {
  using Opaque = cublasLtMatrixLayoutOpaque_t;

  Field field(int attribute) {
    const Field fields[] = {type, order, rows, columns, leading, batches, batch_step};
    require_valid(unsigned(attribute) < std::size(fields));
    return fields[attribute];
  }

  View view(const void* data, int32_t operation = CUBLAS_OP_N) const {
    require_valid(unsigned(order) <= CUBLASLT_ORDER_ROW && unsigned(operation) <= CUBLAS_OP_C);
    require_valid(leading >= 0 && uint64_t(leading) >= (order == CUBLASLT_ORDER_COL ? rows : columns));
    require_supported(rows <= INT32_MAX && columns <= INT32_MAX);
    const View by_columns = {const_cast<void*>(data), 1, leading, batches > 1 ? batch_step : 0, type, false,
                             operation == CUBLAS_OP_C};
    return (order == CUBLASLT_ORDER_ROW) != (operation != CUBLAS_OP_N) ? transposed(by_columns) : by_columns;
  }

  std::pair<int64_t, int64_t> shape(int32_t operation = CUBLAS_OP_N) const {
    return operation == CUBLAS_OP_N ? std::pair(rows, columns) : std::pair(columns, rows);
  }

  cudaDataType type;
  uint64_t rows, columns;
  int64_t leading, batch_step = 0;
  int32_t order = CUBLASLT_ORDER_COL, batches = 1;
};

struct Description {
  using Opaque = cublasLtMatmulDescOpaque_t;
  static constexpr int32_t as_result = -1;

  Field field(int attribute) {
#define FIELD(NAME, member) \
  if (attribute == CUBLASLT_MATMUL_DESC_##NAME) return member
    FIELD(COMPUTE_TYPE, compute);
    FIELD(SCALE_TYPE, scale_type);
    FIELD(POINTER_MODE, pointer_mode);
    FIELD(TRANSA, transa);
    FIELD(TRANSB, transb);
    FIELD(TRANSC, transc);
    FIELD(EPILOGUE, epilogue);
    FIELD(BIAS_POINTER, bias);
    FIELD(BIAS_BATCH_STRIDE, bias_batch_step);
    FIELD(BIAS_DATA_TYPE, bias_type);
    FIELD(EPILOGUE_AUX_POINTER, aside);
    FIELD(EPILOGUE_AUX_LD, aside_leading);
    FIELD(EPILOGUE_AUX_BATCH_STRIDE, aside_batch_step);
    FIELD(EPILOGUE_AUX_DATA_TYPE, aside_type);
    FIELD(SM_COUNT_TARGET, multiprocessors);
    FIELD(FAST_ACCUM, sums_fast);
#undef FIELD
    throw CUBLAS_STATUS_INVALID_VALUE;
  }

  bool has(cublasLtEpilogue_t part) const { return (epilogue & part) == part; }

  cublasComputeType_t compute;
  cudaDataType scale_type;
  int32_t pointer_mode = CUBLASLT_POINTER_MODE_HOST, transa = CUBLAS_OP_N, transb = CUBLAS_OP_N,
          transc = CUBLAS_OP_N;
  uint32_t epilogue = CUBLASLT_EPILOGUE_DEFAULT;
  void *bias = nullptr, *aside = nullptr;
  int64_t bias_batch_step = 0, aside_leading = 0, aside_batch_step = 0;
  int32_t bias_type = as_result, aside_type = as_result, multiprocessors = 0;
  int8_t sums_fast = 0;
};

// There is one algorithm, which needs no workspace and no alignment, so these are only remembered.
struct Preference {
  using Opaque = cublasLtMatmulPreferenceOpaque_t;

  Field field(int attribute) {
    require_valid(unsigned(attribute) < std::size(words));
    return attribute == CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES ? Field(workspace_bytes)
                                                                 : Field(words[attribute]);
  }

  uint64_t workspace_bytes = 0;
  uint32_t words[CUBLASLT_MATMUL_PREF_MAX_WAVES_COUNT + 1] = {};
};

template <class Descriptor>
Descriptor& inside(typename Descriptor::Opaque* opaque) {
  static_assert(sizeof(Descriptor) <= sizeof *opaque);
  return *std::launder(reinterpret_cast<Descriptor*>(&given(opaque)));
}

template <class Descriptor>
cublasStatus_t initialise(typename Descriptor::Opaque* opaque, Descriptor value) {
  return status_of([&] { new (&given(opaque)) Descriptor(value); });
}

template <class Descriptor>
cublasStatus_t create(typename Descriptor::Opaque** result, Descriptor value) {
  return status_of([&] {
    require_valid(result);
    initialise(*result = new typename Descriptor::Opaque, value);
  });
}

// With null data, this only checks that the descriptors fit together.
Product described(const Description& description, const Layout& a, const Layout& b, const Layout& c,
                  const Layout& d, const void* const (&data)[4]) {
  require_supported(scale_type_of(description.compute, a.type, b.type, d.type) == description.scale_type &&
                    c.type == d.type);
  require_supported(description.transc == CUBLAS_OP_N &&
                    unsigned(description.pointer_mode) <= CUBLASLT_POINTER_MODE_DEVICE);
  const auto [rows, columns] = d.shape();
  const int64_t depth = a.shape(description.transa).second;
  require_valid(a.shape(description.transa).first == rows &&
                b.shape(description.transb) == std::pair(depth, columns) && c.shape() == d.shape());
  for (const Layout* layout : {&a, &b, &c})
    require_valid(d.batches > 0 && (layout->batches == d.batches || layout->batches == 1));
  Ending ending = {rows, columns, d.batches, {}, {}, c.view(data[2]), d.view(data[3])};

  const uint32_t activation = description.epilogue & ~CUBLASLT_EPILOGUE_BIAS;
  const bool is_plain = description.epilogue == CUBLASLT_EPILOGUE_DEFAULT;
  require_supported(is_plain || description.epilogue == CUBLASLT_EPILOGUE_BIAS ||
                    activation == CUBLASLT_EPILOGUE_RELU || activation == CUBLASLT_EPILOGUE_GELU ||
                    activation == CUBLASLT_EPILOGUE_GELU_AUX);
  const auto float_type = [&](int32_t chosen) {
    const cudaDataType type = chosen == Description::as_result ? d.type : cudaDataType(chosen);
    require_supported(type == CUDA_R_32F || type == CUDA_R_16F || type == CUDA_R_16BF);
    return type;
  };
  if (!is_plain) float_type(d.type);
  if (description.has(CUBLASLT_EPILOGUE_BIAS))
    ending.bias = {description.bias, 1, 0, description.bias_batch_step, float_type(description.bias_type)};
  if (description.has(CUBLASLT_EPILOGUE_GELU_AUX)) {
    require_valid(description.aside_leading >= rows);
    ending.before_activation = {description.aside, 1, description.aside_leading, description.aside_batch_step,
                                float_type(description.aside_type)};
  }
  if (description.has(CUBLASLT_EPILOGUE_RELU)) ending.activation = Activation::relu;
  if (description.has(CUBLASLT_EPILOGUE_GELU)) ending.activation = Activation::gelu;
  return {a.view(data[0], description.transa), b.view(data[1], description.transb), depth, ending};
}

// The fastest kernels write dense columns.
Product with_dense_columns(Product product) {
  Ending& ending = product.ending;
  if (ending.out.row_step == 1) return product;
  std::swap(product.a, product.b), std::swap(ending.rows, ending.columns);
  for (View* view :
       {&product.a, &product.b, &ending.addend, &ending.out, &ending.bias, &ending.before_activation})
    *view = transposed(*view);
  return product;
}

cublasHandle_t as_plain(cublasLtHandle_t handle) { return reinterpret_cast<cublasHandle_t>(handle); }

}  // namespace

cublasStatus_t cublasLtCreate(cublasLtHandle_t* handle) {
  return cublasCreate(reinterpret_cast<cublasHandle_t*>(handle));
}
cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) { return cublasDestroy(as_plain(handle)); }
size_t cublasLtGetVersion() { return CUBLAS_VERSION; }
size_t cublasLtGetCudartVersion() { return CUDART_VERSION; }
const char* cublasLtGetStatusName(cublasStatus_t status) { return cublasGetStatusName(status); }
const char* cublasLtGetStatusString(cublasStatus_t status) { return cublasGetStatusString(status); }

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t* layout, cudaDataType type, uint64_t rows,
                                          uint64_t columns, int64_t leading) {
  return create(layout, Layout{type, rows, columns, leading});
}
cublasStatus_t cublasLtMatrixLayoutInit(cublasLtMatrixLayout_t layout, cudaDataType type, uint64_t rows,
                                        uint64_t columns, int64_t leading) {
  return initialise(layout, Layout{type, rows, columns, leading});
}
cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t* product, cublasComputeType_t compute,
                                        cudaDataType scale_type) {
  return create(product, Description{compute, scale_type});
}
cublasStatus_t cublasLtMatmulDescInit(cublasLtMatmulDesc_t product, cublasComputeType_t compute,
                                      cudaDataType scale_type) {
  return initialise(product, Description{compute, scale_type});
}
cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t* preference) {
  return create(preference, Preference{});
}
cublasStatus_t cublasLtMatmulPreferenceInit(cublasLtMatmulPreference_t preference) {
  return initialise(preference, Preference{});
}

#define DESCRIPTOR(Name, Descriptor, Attribute)                                                              \
  cublasStatus_t Name##Destroy(Name##_t opaque) { return delete opaque, CUBLAS_STATUS_SUCCESS; }             \
  cublasStatus_t Name##SetAttribute(Name##_t opaque, Attribute attribute, const void* value, size_t bytes) { \
    return status_of([&] {                                                                                   \
      const Field field = inside<Descriptor>(opaque).field(attribute);                                       \
      require_valid(value && bytes == field.bytes);                                                          \
      memcpy(field.place, value, bytes);                                                                     \
    });                                                                                                      \
  }                                                                                                          \
  cublasStatus_t Name##GetAttribute(Name##_t opaque, Attribute attribute, void* value, size_t bytes,         \
                                    size_t* written) {                                                       \
    return status_of([&] {                                                                                   \
      const Field field = inside<Descriptor>(opaque).field(attribute);                                       \
      require_valid(bytes ? value && bytes == field.bytes : written != nullptr);                             \
      if (bytes) memcpy(value, field.place, bytes);                                                          \
      if (written) *written = field.bytes;                                                                   \
    });                                                                                                      \
  }
DESCRIPTOR(cublasLtMatrixLayout, Layout, cublasLtMatrixLayoutAttribute_t)
DESCRIPTOR(cublasLtMatmulDesc, Description, cublasLtMatmulDescAttributes_t)
DESCRIPTOR(cublasLtMatmulPreference, Preference, cublasLtMatmulPreferenceAttributes_t)
#undef DESCRIPTOR

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t handle, cublasLtMatmulDesc_t description,
                                              cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                              cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                              cublasLtMatmulPreference_t preference, int wanted,
                                              cublasLtMatmulHeuristicResult_t results[], int* found) {
  return status_of([&] {
    context_of(as_plain(handle));
    given(found) = 0;
    require_valid(preference && wanted > 0);
    described(inside<Description>(description), inside<Layout>(a), inside<Layout>(b), inside<Layout>(c),
              inside<Layout>(d), {});
    given(results) = {{}, 0, CUBLAS_STATUS_SUCCESS, 1, {}};
    *found = 1;
  });
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t opaque, const void* alpha,
                              const void* a, cublasLtMatrixLayout_t a_layout, const void* b,
                              cublasLtMatrixLayout_t b_layout, const void* beta, const void* c,
                              cublasLtMatrixLayout_t c_layout, void* d, cublasLtMatrixLayout_t d_layout,
                              const cublasLtMatmulAlgo_t*, void*, size_t, cudaStream_t stream) {
  return status_of([&] {
    const Launcher launcher(context_of(as_plain(handle)), stream);
    const Description& description = inside<Description>(opaque);
    Product product =
        described(description, inside<Layout>(a_layout), inside<Layout>(b_layout),
                  inside<Layout>(c_layout ? c_layout : d_layout), inside<Layout>(d_layout), {a, b, c, d});
    Ending& ending = product.ending;
    const bool is_on_device = description.pointer_mode == CUBLASLT_POINTER_MODE_DEVICE;
    ending.alpha = scale_at(alpha, description.scale_type, is_on_device);
    ending.beta = scale_at(beta, description.scale_type, is_on_device);
    if (!ending.rows || !ending.columns) return;
    require_valid(d && (c || !ending.beta.real) && ((a && b) || !product.depth));
    require_valid((ending.bias.data || !description.has(CUBLASLT_EPILOGUE_BIAS)) &&
                  (ending.before_activation.data || !description.has(CUBLASLT_EPILOGUE_GELU_AUX)));
    launcher.multiply(with_dense_columns(product), allows_tf32(description.compute));
  });
}
