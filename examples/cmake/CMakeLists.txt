# Separable compilation: a kernel in one library calls a device function, and reads a constant, of another.
#
#   eval "$(heddle env)"
#   cmake -S examples/cmake -B build/orbit && cmake --build build/orbit && build/orbit/orbit
cmake_minimum_required(VERSION 3.20)
project(orbit LANGUAGES CXX CUDA)

find_package(CUDAToolkit REQUIRED)
set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)

add_library(gravity STATIC gravity.cu)

add_library(integrator STATIC integrator.cu)
target_link_libraries(integrator PRIVATE gravity)

add_executable(orbit main.cpp)
target_link_libraries(orbit PRIVATE integrator gravity CUDA::cudart)
