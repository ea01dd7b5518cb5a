cmake_minimum_required(VERSION 3.10)
project(legacy C CXX)

find_package(CUDA 12 REQUIRED)
set(CUDA_SEPARABLE_COMPILATION ON)
list(APPEND CUDA_NVCC_FLAGS -gencode arch=compute_35,code=sm_35 -DNAME=part [[-DGREETING=\"text\"]])
cuda_add_executable(program ../part.cu main.cpp)
