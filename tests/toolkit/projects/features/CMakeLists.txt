cmake_minimum_required(VERSION 3.24)
project(features LANGUAGES C CXX)

include(CheckLanguage)
check_language(CUDA)
enable_language(CUDA)
find_package(CUDAToolkit 12.8 REQUIRED)
find_package(OpenMP REQUIRED)
set(CMAKE_CUDA_STANDARD 20)

# One source, built in each way that a project might ask for.
function(add_part name kind architectures)
  add_library(${name} ${kind} ../part.cu)
  target_compile_definitions(${name} PRIVATE NAME=${name} [[GREETING="a, b"]])
  set_target_properties(${name} PROPERTIES CUDA_ARCHITECTURES "${architectures}" ${ARGN})
endfunction()
add_part(listed STATIC "50-real;80")
add_part(native SHARED native CUDA_RUNTIME_LIBRARY Shared CUDA_VISIBILITY_PRESET default)
add_part(every SHARED all-major CUDA_SEPARABLE_COMPILATION ON)
add_part(resolved STATIC 120 CUDA_SEPARABLE_COMPILATION ON CUDA_RESOLVE_DEVICE_SYMBOLS ON)
target_compile_options(listed PRIVATE -Xcompiler=-fopenmp)
target_link_libraries(listed PRIVATE OpenMP::OpenMP_CXX)

add_executable(program main.c)
target_link_libraries(program listed native every resolved CUDA::cudart_static CUDA::cuda_driver)

add_executable(needs_fft EXCLUDE_FROM_ALL main.c)
target_link_libraries(needs_fft listed native every resolved CUDA::cudart CUDA::cufft)
