/* cuBLAS's calls that exist for several types. The includer defines __HEDDLE_BLAS(name, parameters, body), so
 * there is no guard. A body calls the library's `Routines`. */

/* clang-format off */
#define __HEDDLE_PRODUCTS(P, T, suffix)                                                                        \
  __HEDDLE_BLAS(P##gemm##suffix, (cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb,   \
                int m, int n, int k, const T* alpha, const T* a, int lda, const T* b, int ldb, const T* beta,  \
                T* c, int ldc),                                                                                \
                gemm({transa, transb, m, n, k}, alpha, {a, lda}, {b, ldb}, beta, {c, ldc}))                    \
  __HEDDLE_BLAS(P##gemmBatched, (cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb,    \
                int m, int n, int k, const T* alpha, const T* const a[], int lda, const T* const b[], int ldb, \
                const T* beta, T* const c[], int ldc, int batches),                                            \
                gemm({transa, transb, m, n, k, batches}, alpha, {a, lda}, {b, ldb}, beta, {c, ldc}))           \
  __HEDDLE_BLAS(P##gemmStridedBatched, (cublasHandle_t handle, cublasOperation_t transa,                       \
                cublasOperation_t transb, int m, int n, int k, const T* alpha, const T* a, int lda,            \
                long long a_stride, const T* b, int ldb, long long b_stride, const T* beta, T* c, int ldc,     \
                long long c_stride, int batches),                                                              \
                gemm({transa, transb, m, n, k, batches}, alpha, {a, lda, a_stride}, {b, ldb, b_stride}, beta,  \
                     {c, ldc, c_stride}))

#define __HEDDLE_DOT(name, T, conjugates)                                                                      \
  __HEDDLE_BLAS(name, (cublasHandle_t handle, int n, const T* x, int incx, const T* y, int incy, T* result),   \
                dot(n, {x, incx}, conjugates, {y, incy}, result))

#define __HEDDLE_GER(name, T, conjugates)                                                                      \
  __HEDDLE_BLAS(name, (cublasHandle_t handle, int m, int n, const T* alpha, const T* x, int incx, const T* y,  \
                int incy, T* a, int lda),                                                                      \
                ger(m, n, alpha, {x, incx}, {y, incy}, conjugates, {a, lda}))

#define __HEDDLE_SCAL(name, T, Scale)                                                                          \
  __HEDDLE_BLAS(name, (cublasHandle_t handle, int n, const Scale* alpha, T* x, int incx),                      \
                scal(n, alpha, {x, incx}))

/* R is the prefix of calls that give a Real. */
#define __HEDDLE_ANY(P, p, T, R, Real)                                                                         \
  __HEDDLE_PRODUCTS(P, T, _v2)                                                                                 \
  __HEDDLE_SCAL(P##scal_v2, T, T)                                                                              \
  __HEDDLE_BLAS(I##p##amax_v2, (cublasHandle_t handle, int n, const T* x, int incx, int* result),              \
                reduce(Reduction::largest, n, {x, incx}, result))                                              \
  __HEDDLE_BLAS(I##p##amin_v2, (cublasHandle_t handle, int n, const T* x, int incx, int* result),              \
                reduce(Reduction::smallest, n, {x, incx}, result))                                             \
  __HEDDLE_BLAS(R##asum_v2, (cublasHandle_t handle, int n, const T* x, int incx, Real* result),                \
                reduce(Reduction::magnitudes, n, {x, incx}, result))                                           \
  __HEDDLE_BLAS(R##nrm2_v2, (cublasHandle_t handle, int n, const T* x, int incx, Real* result),                \
                reduce(Reduction::norm, n, {x, incx}, result))                                                 \
  __HEDDLE_BLAS(P##axpy_v2, (cublasHandle_t handle, int n, const T* alpha, const T* x, int incx, T* y,         \
                int incy),                                                                                     \
                axpy(n, alpha, {x, incx}, {y, incy}))                                                          \
  __HEDDLE_BLAS(P##copy_v2, (cublasHandle_t handle, int n, const T* x, int incx, T* y, int incy),              \
                copy(n, {x, incx}, {y, incy}))                                                                 \
  __HEDDLE_BLAS(P##swap_v2, (cublasHandle_t handle, int n, T* x, int incx, T* y, int incy),                    \
                swap(n, {x, incx}, {y, incy}))                                                                 \
  __HEDDLE_BLAS(P##gemv_v2, (cublasHandle_t handle, cublasOperation_t trans, int m, int n, const T* alpha,     \
                const T* a, int lda, const T* x, int incx, const T* beta, T* y, int incy),                     \
                gemv(trans, m, n, 1, alpha, {a, lda}, {x, incx}, beta, {y, incy}))                             \
  __HEDDLE_BLAS(P##gemvBatched, (cublasHandle_t handle, cublasOperation_t trans, int m, int n, const T* alpha, \
                const T* const a[], int lda, const T* const x[], int incx, const T* beta, T* const y[],        \
                int incy, int batches),                                                                        \
                gemv(trans, m, n, batches, alpha, {a, lda}, {x, incx}, beta, {y, incy}))                       \
  __HEDDLE_BLAS(P##gemvStridedBatched, (cublasHandle_t handle, cublasOperation_t trans, int m, int n,          \
                const T* alpha, const T* a, int lda, long long a_stride, const T* x, int incx,                 \
                long long x_stride, const T* beta, T* y, int incy, long long y_stride, int batches),           \
                gemv(trans, m, n, batches, alpha, {a, lda, a_stride}, {x, incx, x_stride}, beta,               \
                     {y, incy, y_stride}))                                                                     \
  __HEDDLE_BLAS(P##trsv_v2, (cublasHandle_t handle, cublasFillMode_t fill, cublasOperation_t trans,            \
                cublasDiagType_t diagonal, int n, const T* a, int lda, T* x, int incx),                        \
                trsv({fill, trans, diagonal}, n, {a, lda}, {x, incx}))                                         \
  __HEDDLE_BLAS(P##symm_v2, (cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t fill, int m,       \
                int n, const T* alpha, const T* a, int lda, const T* b, int ldb, const T* beta, T* c,          \
                int ldc),                                                                                      \
                symm(side, fill, m, n, alpha, {a, lda}, {b, ldb}, beta, {c, ldc}))                             \
  __HEDDLE_BLAS(P##syrk_v2, (cublasHandle_t handle, cublasFillMode_t fill, cublasOperation_t trans, int n,     \
                int k, const T* alpha, const T* a, int lda, const T* beta, T* c, int ldc),                     \
                syrk(fill, trans, n, k, alpha, {a, lda}, beta, {c, ldc}))                                      \
  __HEDDLE_BLAS(P##trsm_v2, (cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t fill,              \
                cublasOperation_t trans, cublasDiagType_t diagonal, int m, int n, const T* alpha, const T* a,  \
                int lda, T* b, int ldb),                                                                       \
                trsm(side, {fill, trans, diagonal}, m, n, 1, alpha, {a, lda}, {b, ldb}))                       \
  __HEDDLE_BLAS(P##trsmBatched, (cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t fill,          \
                cublasOperation_t trans, cublasDiagType_t diagonal, int m, int n, const T* alpha,              \
                const T* const a[], int lda, T* const b[], int ldb, int batches),                              \
                trsm(side, {fill, trans, diagonal}, m, n, batches, alpha, {a, lda}, {b, ldb}))                 \
  __HEDDLE_BLAS(P##geam, (cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, int m,    \
                int n, const T* alpha, const T* a, int lda, const T* beta, const T* b, int ldb, T* c,          \
                int ldc),                                                                                      \
                geam(transa, transb, m, n, alpha, {a, lda}, beta, {b, ldb}, {c, ldc}))                         \
  __HEDDLE_BLAS(P##dgmm, (cublasHandle_t handle, cublasSideMode_t side, int m, int n, const T* a, int lda,     \
                const T* x, int incx, T* c, int ldc),                                                          \
                dgmm(side, m, n, {a, lda}, {x, incx}, {c, ldc}))                                               \
  __HEDDLE_BLAS(P##getrsBatched, (cublasHandle_t handle, cublasOperation_t trans, int n, int columns,          \
                const T* const a[], int lda, const int* pivots, T* const b[], int ldb, int* info,              \
                int batches),                                                                                  \
                getrs(trans, n, columns, batches, {a, lda}, pivots, {b, ldb}), given(info) = 0)                \
  __HEDDLE_BLAS(P##getriBatched, (cublasHandle_t handle, int n, const T* const a[], int lda,                   \
                const int* pivots, T* const c[], int ldc, int* singular, int batches),                         \
                getrs(CUBLAS_OP_N, n, n, batches, {a, lda}, pivots, {c, ldc}, &given(singular)))               \
  __HEDDLE_BLAS(P##getrfBatched, (cublasHandle_t handle, int n, T* const a[], int lda, int* pivots,            \
                int* singular, int batches),                                                                   \
                getrf(n, batches, {a, lda}, pivots, singular))

#define __HEDDLE_REAL(P, p, T)                                                                                 \
  __HEDDLE_ANY(P, p, T, P, T)                                                                                  \
  __HEDDLE_DOT(P##dot_v2, T, false)                                                                            \
  __HEDDLE_GER(P##ger_v2, T, false)                                                                            \
  __HEDDLE_BLAS(P##rot_v2, (cublasHandle_t handle, int n, T* x, int incx, T* y, int incy, const T* cosine,     \
                const T* sine),                                                                                \
                rot(n, {x, incx}, {y, incy}, cosine, sine))                                                    \
  __HEDDLE_BLAS(P##symv_v2, (cublasHandle_t handle, cublasFillMode_t fill, int n, const T* alpha, const T* a,  \
                int lda, const T* x, int incx, const T* beta, T* y, int incy),                                 \
                symv(fill, n, alpha, {a, lda}, {x, incx}, beta, {y, incy}))                                    \
  __HEDDLE_BLAS(P##syr_v2, (cublasHandle_t handle, cublasFillMode_t fill, int n, const T* alpha, const T* x,   \
                int incx, T* a, int lda),                                                                      \
                ger(n, n, alpha, {x, incx}, {x, incx}, false, {a, lda}, half_of(fill)))

#define __HEDDLE_COMPLEX_CALLS(P, p, T, R, r, Real)                                                            \
  __HEDDLE_ANY(P, p, T, R##p, Real)                                                                            \
  __HEDDLE_DOT(P##dotu_v2, T, false)                                                                           \
  __HEDDLE_DOT(P##dotc_v2, T, true)                                                                            \
  __HEDDLE_GER(P##geru_v2, T, false)                                                                           \
  __HEDDLE_GER(P##gerc_v2, T, true)                                                                            \
  __HEDDLE_SCAL(P##r##scal_v2, T, Real)
/* clang-format on */

__HEDDLE_REAL(S, s, float)
__HEDDLE_REAL(D, d, double)
__HEDDLE_COMPLEX_CALLS(C, c, cuComplex, S, s, float)
__HEDDLE_COMPLEX_CALLS(Z, z, cuDoubleComplex, D, d, double)
#ifdef __cplusplus
__HEDDLE_PRODUCTS(H, __half, )
#endif

#undef __HEDDLE_COMPLEX_CALLS
#undef __HEDDLE_REAL
#undef __HEDDLE_ANY
#undef __HEDDLE_SCAL
#undef __HEDDLE_GER
#undef __HEDDLE_DOT
#undef __HEDDLE_PRODUCTS
