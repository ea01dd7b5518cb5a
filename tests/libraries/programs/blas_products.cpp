// Products of mixed types, large enough for the library GEMM; cuBLASLt; and what bad arguments return.
// With an argument, it makes only the products of floats and halves in one order, and so needs few GEMMs
// built.
#include <cublasLt.h>
#include <cublasXt.h>

#include "matrices.h"

cublasHandle_t handle;
constexpr cublasOperation_t N = CUBLAS_OP_N, T = CUBLAS_OP_T;

template <class Number>
constexpr cudaDataType type_of = std::is_same_v<Number, float>    ? CUDA_R_32F
                                 : std::is_same_v<Number, double> ? CUDA_R_64F
                                 : std::is_same_v<Number, __half> ? CUDA_R_16F
                                 : std::is_same_v<Number, int8_t> ? CUDA_R_8I
                                 : std::is_same_v<Number, int>    ? CUDA_R_32I
                                                                  : CUDA_R_16BF;

template <class In, class Out, class Scale>
void mixed(cublasComputeType_t compute, cublasOperation_t transa, cublasOperation_t transb, int m = 136) {
  Factors<In, Out> f(transa, transb, m, 72, 48, 2, 4);
  const Scale alpha = 2., beta = -1.;
  const auto multiply = [&](const Scale* alpha, const Scale* beta) {
    OK(cublasGemmStridedBatchedEx(handle, transa, transb, f.m, f.n, f.k, alpha, f.a.data, type_of<In>,
                                  f.a.leading, f.a.stride, f.b.data, type_of<In>, f.b.leading, f.b.stride,
                                  beta, f.c.data, type_of<Out>, f.c.leading, f.c.stride, 2, compute,
                                  CUBLAS_GEMM_DEFAULT));
    f.verify("GemmStridedBatchedEx", 2, -1, 2);
  };
  multiply(&alpha, &beta);
  Matrix<Scale> scales(2, 1);
  scales(0) = 2, scales(1) = -1, scales.upload();
  OK(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
  multiply(scales.data, scales.data + 1);
  OK(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_HOST));
  OK(cublasGemmBatchedEx(handle, transa, transb, f.m, f.n, f.k, &alpha, (void**)f.a.list, type_of<In>,
                         f.a.leading, (void**)f.b.list, type_of<In>, f.b.leading, &beta, (void**)f.c.list,
                         type_of<Out>, f.c.leading, 2, compute, CUBLAS_GEMM_DEFAULT));
  f.verify("GemmBatchedEx", 2, -1, 2);
}

void halves() {
  Factors<__half, __half> f(T, N, 100, 70, 50);
  const __half one = 1., none = 0.;
  OK(cublasHgemm(handle, T, N, f.m, f.n, f.k, &one, f.a.data, f.a.leading, f.b.data, f.b.leading, &none,
                 f.c.data, f.c.leading));
  f.verify("Hgemm", 1, 0);
  Matrix<__half> x(99, 1), y(99, 1);
  const float two = 2;
  __half sum;
  OK(cublasAxpyEx(handle, 99, &two, CUDA_R_32F, x.data, CUDA_R_16F, 1, y.data, CUDA_R_16F, 1, CUDA_R_32F));
  OK(cublasScalEx(handle, 99, &two, CUDA_R_32F, x.data, CUDA_R_16F, 1, CUDA_R_32F));
  OK(cublasDotEx(handle, 99, x.data, CUDA_R_16F, 1, y.data, CUDA_R_16F, 1, &sum, CUDA_R_16F, CUDA_R_32F));
  for (int i = 0; i < 99; i++) y(i) += x(i) *= 2;
  x.verify("ScalEx"), y.verify("AxpyEx");
  expect(widen(sum) == dot_product(99, [&](int i) { return x(i); }, [&](int i) { return y(i); }), "DotEx");
}

template <class Number>
cublasLtMatrixLayout_t layout_of(const Matrix<Number>& matrix, bool by_rows = false) {
  cublasLtMatrixLayout_t layout;
  const int32_t order = by_rows ? CUBLASLT_ORDER_ROW : CUBLASLT_ORDER_COL;
  OK(cublasLtMatrixLayoutCreate(&layout, type_of<Number>, by_rows ? matrix.columns : matrix.rows,
                                by_rows ? matrix.rows : matrix.columns, matrix.leading));
  OK(cublasLtMatrixLayoutSetAttribute(layout, CUBLASLT_MATRIX_LAYOUT_ORDER, &order, sizeof order));
  return layout;
}

template <class Number>
void with_epilogue(cublasLtEpilogue_t epilogue, int m) {
  Factors<Number, Number> f(T, N, m, 72, 48, 1, 8);
  Matrix<Number> d(m, f.n, 1, 16), aside(m, f.n, 1, 8), bias(m, 1);
  const bool has_aside = (epilogue & CUBLASLT_EPILOGUE_GELU_AUX) == CUBLASLT_EPILOGUE_GELU_AUX;
  const int64_t aside_leading = aside.leading;
  cublasLtHandle_t light;
  cublasLtMatmulDesc_t product;
  cublasLtMatmulPreference_t preference;
  OK(cublasLtCreate(&light));
  OK(cublasLtMatmulDescCreate(&product, CUBLAS_COMPUTE_32F, CUDA_R_32F));
  OK(cublasLtMatmulPreferenceCreate(&preference));
  OK(cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_TRANSA, &T, sizeof T));
  OK(cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue, sizeof epilogue));
  // NVIDIA's refuses a pointer that the epilogue has no use for.
  const void *biases = epilogue & CUBLASLT_EPILOGUE_BIAS ? bias.data : nullptr,
             *kept = has_aside ? aside.data : nullptr;
  OK(cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_BIAS_POINTER, &biases, sizeof biases));
  OK(cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, &kept, sizeof kept));
  OK(cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, &aside_leading,
                                    sizeof aside_leading));
  const cublasLtMatrixLayout_t layouts[] = {layout_of(f.a), layout_of(f.b), layout_of(f.c), layout_of(d)};
  cublasLtMatmulHeuristicResult_t choice;
  int found = 0;
  OK(cublasLtMatmulAlgoGetHeuristic(light, product, layouts[0], layouts[1], layouts[2], layouts[3],
                                    preference, 1, &choice, &found));
  const float alpha = 0.125, beta = 1;
  OK(cublasLtMatmul(light, product, &alpha, f.a.data, layouts[0], f.b.data, layouts[1], &beta, f.c.data,
                    layouts[2], d.data, layouts[3], &choice.algo, nullptr, 0, nullptr));
  for_each_element(m, f.n, 1, [&](int row, int column, int) {
    double x = (0.125 * f.product(row, column, 0) + f.c(row, column) +
                (epilogue & CUBLASLT_EPILOGUE_BIAS ? bias(row) : 0))
                   .real();
    if (has_aside) aside(row, column) = x;
    if (epilogue & CUBLASLT_EPILOGUE_RELU) x = std::max(x, 0.);
    if (epilogue & CUBLASLT_EPILOGUE_GELU)
      x *= (1 + std::tanh(std::sqrt(2 / M_PI) * (x + 0.044715 * x * x * x))) / 2;
    d(row, column) = x;
  });
  d.verify("an epilogue", epilogue & CUBLASLT_EPILOGUE_GELU ? 2e-3 : 0),
      aside.verify("the value before GELU");
  for (cublasLtMatrixLayout_t layout : layouts) OK(cublasLtMatrixLayoutDestroy(layout));
  OK(cublasLtMatmulPreferenceDestroy(preference));
  OK(cublasLtMatmulDescDestroy(product));
  OK(cublasLtDestroy(light));
}

// By rows, each matrix is its own transpose, and so this is (B^T A^T)^T.
void by_rows() {
  Factors<float, float> f(T, N, 90, 70, 60);
  cublasLtMatmulDescOpaque_t product;
  OK(cublasLtMatmulDescInit(&product, CUBLAS_COMPUTE_32F, CUDA_R_32F));
  OK(cublasLtMatmulDescSetAttribute(&product, CUBLASLT_MATMUL_DESC_TRANSB, &T, sizeof T));
  const float alpha = 1, beta = 2;
  const cublasLtMatrixLayout_t a = layout_of(f.a, true), b = layout_of(f.b, true), c = layout_of(f.c, true);
  const auto light = reinterpret_cast<cublasLtHandle_t>(handle);
  OK(cublasLtMatmul(light, &product, &alpha, f.b.data, b, f.a.data, a, &beta, f.c.data, c, f.c.data, c,
                    nullptr, nullptr, 0, nullptr));
  f.verify("matrices by rows", 1, 2);
  RETURNS(INVALID_VALUE, cublasLtMatmul(light, &product, &alpha, f.a.data, a, f.a.data, a, &beta, f.c.data, c,
                                        f.c.data, c, nullptr, nullptr, 0, nullptr));
  RETURNS(INVALID_VALUE, cublasLtMatmulDescSetAttribute(&product, CUBLASLT_MATMUL_DESC_TRANSB, &T, 1));
}

void in_a_graph() {
  Factors<float, float> f(T, N, 90, 70, 60);
  Matrix<float> scales(3, 1);
  scales(0) = scales(1) = 1, scales.upload();
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t runnable;
  cudaStreamCreate(&stream);
  OK(cublasSetStream(handle, stream));
  OK(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  OK(cublasSgemm(handle, T, N, f.m, f.n, f.k, scales.data, f.a.data, f.a.leading, f.b.data, f.b.leading,
                 scales.data + 1, f.c.data, f.c.leading));
  OK(cublasSdot(handle, 60, f.a.data, 1, f.b.data, 1, scales.data + 2));
  expect(!cudaStreamEndCapture(stream, &graph) && !cudaGraphInstantiate(&runnable, graph, 0), "capture");
  for (int i = 0; i < 3; i++) cudaGraphLaunch(runnable, stream);
  scales(2) = f.product(0, 0, 0);
  f.verify("a captured product", 3, 1), scales.verify("a captured dot product");
  OK(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_HOST));
  OK(cublasSetStream(handle, nullptr));
}

void with_the_hosts_memory() {
  const float a[] = {1, 2, -9, 3, 4, -9}, one = 1;
  float c[] = {1, 1, 1, 1}, back[4] = {};
  int device = 0;
  cublasXtHandle_t whole;
  OK(cublasXtCreate(&whole));
  OK(cublasXtDeviceSelect(whole, 1, &device));
  OK(cublasXtSgemm(whole, N, T, 2, 2, 2, &one, a, 3, a, 3, &one, c, 2));
  expect(c[0] == 11 && c[1] == 15 && c[2] == 15 && c[3] == 21, "XtSgemm");
  OK(cublasXtDestroy(whole));

  Matrix<float> m(2, 2);
  OK(cublasSetMatrix(2, 2, 4, a, 3, m.data, m.leading));
  OK(cublasGetVector(2, 4, m.data + 1, m.leading, back, 3));
  m(0, 0) = 1, m(1, 0) = 2, m(0, 1) = 3, m(1, 1) = 4;
  m.verify("SetMatrix"), expect(back[0] == 2 && back[1] == 0 && back[3] == 4, "GetVector");
}

void bad_arguments() {
  Factors<float, float> f(N, N, 4, 5, 6);
  const float one = 1, two = 2;
  const auto gemm = [&](cublasHandle_t handle, int operation, int m, int k, int lda, int ldc) {
    return cublasSgemm(handle, cublasOperation_t(operation), N, m, 5, k, &one, f.a.data, lda, f.b.data, 9,
                       &two, f.c.data, ldc);
  };
  RETURNS(NOT_INITIALIZED, gemm(nullptr, N, 4, 6, 7, 7));
  RETURNS(INVALID_VALUE, gemm(handle, 7, 4, 6, 7, 7));
  RETURNS(INVALID_VALUE, gemm(handle, N, -1, 6, 7, 7));
  RETURNS(INVALID_VALUE, gemm(handle, N, 4, 6, 3, 7));
  RETURNS(INVALID_VALUE, gemm(handle, N, 4, 6, 7, 3));
  OK(gemm(handle, N, 0, 6, 7, 7));
  OK(gemm(handle, N, 4, 0, 7, 7));
  f.verify("a product of no depth", 0, 2);
  RETURNS(INVALID_VALUE, cublasSgemv(handle, N, 4, 6, &one, f.a.data, 3, f.b.data, 1, &one, f.c.data, 1));
  RETURNS(NOT_SUPPORTED,
          cublasGemmEx(handle, N, N, 4, 5, 6, &one, f.a.data, CUDA_R_16F, 7, f.b.data, CUDA_R_32F, 9, &one,
                       f.c.data, CUDA_R_32F, 7, CUDA_R_32F, CUBLAS_GEMM_DEFAULT));
  RETURNS(INVALID_VALUE, cublasSetPointerMode(handle, cublasPointerMode_t(5)));
  RETURNS(INVALID_VALUE, cublasSetVector(1, 4, &one, 0, f.a.data, 1));
}

int main(int count, char**) {
  OK(cublasCreate(&handle));
  mixed<float, float, float>(CUBLAS_COMPUTE_32F, T, N);
  mixed<__half, __half, float>(CUBLAS_COMPUTE_32F, T, N);
  mixed<__nv_bfloat16, __nv_bfloat16, float>(CUBLAS_COMPUTE_32F, N, T, 8);
  mixed<int8_t, int, int>(CUBLAS_COMPUTE_32I, T, N, 8);
  mixed<int8_t, float, float>(CUBLAS_COMPUTE_32F, T, N);
  if (count == 1) {
    for (cublasOperation_t transa : {N, T})
      for (cublasOperation_t transb : {N, T})
        mixed<float, float, float>(CUBLAS_COMPUTE_32F, transa, transb),
            mixed<__half, __half, __half>(CUBLAS_COMPUTE_16F, transa, transb);
    mixed<float, float, float>(CUBLAS_COMPUTE_32F_FAST_TF32, N, N);
    mixed<double, double, double>(CUBLAS_COMPUTE_64F, N, T);
    mixed<__nv_bfloat16, float, float>(CUBLAS_COMPUTE_32F, T, N);
    mixed<int8_t, int, int>(CUBLAS_COMPUTE_32I, T, N);
  }
  halves();
  for (auto epilogue : {CUBLASLT_EPILOGUE_DEFAULT, CUBLASLT_EPILOGUE_BIAS, CUBLASLT_EPILOGUE_RELU_BIAS,
                        CUBLASLT_EPILOGUE_GELU, CUBLASLT_EPILOGUE_GELU_AUX_BIAS})
    with_epilogue<float>(epilogue, 136), with_epilogue<__half>(epilogue, 136),
        with_epilogue<__half>(epilogue, 8);
  by_rows(), in_a_graph(), with_the_hosts_memory(), bad_arguments();
  OK(cublasDestroy(handle));
  return finish();
}
