cmake_minimum_required(VERSION 3.25)
set(CMAKE_BUILD_TYPE Release CACHE STRING "")
set(CMAKE_CUDA_ARCHITECTURES 80 CACHE STRING "")
project(qwen LANGUAGES CXX CUDA)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_package(Threads REQUIRED)

add_custom_command(
  OUTPUT unicode_tables.inc
  COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/text/unicode_tables.py unicode_tables.inc
  DEPENDS text/unicode_tables.py
  VERBATIM)

add_executable(qwen main.cpp config.cpp checkpoint.cpp model.cu weights.cu unicode_tables.inc)
target_compile_features(qwen PRIVATE cxx_std_17 cuda_std_17)
target_compile_options(qwen PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra>)
target_include_directories(qwen PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(qwen PRIVATE Threads::Threads)
