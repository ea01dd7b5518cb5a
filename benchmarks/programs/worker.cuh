// The CUDA side of the protocol in worker.py: runs any kernel on arguments that it is told about.
#pragma once

#include <chrono>
#include <cmath>
#include <fstream>
#include <initializer_list>
#include <iostream>
#include <string>
#include <vector>

#include "check.cuh"

namespace worker {

struct Kernel {
  const char* name;
  const void* function;
};

struct Argument {
  void* buffer = nullptr;
  size_t bytes = 0;
  unsigned long long scalar = 0;  // Little-endian, so a narrower value is its first bytes.
};

[[noreturn]] inline void fail(const std::string& message) {
  std::cerr << message << '\n';
  std::exit(1);
}

inline Argument read_argument(std::istream& request) {
  Argument argument;
  std::string kind, path;
  request >> kind >> argument.bytes;
  if (kind == "scalar") {
    request >> argument.scalar;
    return argument;
  }
  check(cudaMalloc(&argument.buffer, argument.bytes));
  if (kind == "output") {
    check(cudaMemset(argument.buffer, 0, argument.bytes));
    return argument;
  }
  request >> path;
  std::vector<char> data(argument.bytes);
  if (!std::ifstream(path, std::ios::binary).read(data.data(), data.size())) fail("cannot read " + path);
  check(cudaMemcpy(argument.buffer, data.data(), data.size(), cudaMemcpyHostToDevice));
  return argument;
}

class Launch {
 public:
  void load(const void* function, std::istream& request) {
    for (Argument& argument : arguments_) check(cudaFree(argument.buffer));
    function_ = function;
    size_t count = 0;
    request >> launches_ >> grid_.x >> grid_.y >> grid_.z >> block_.x >> block_.y >> block_.z >> count;
    arguments_.resize(count);
    addresses_.clear();
    for (Argument& argument : arguments_) {
      argument = read_argument(request);
      addresses_.push_back(argument.buffer ? static_cast<void*>(&argument.buffer) : &argument.scalar);
    }
    check(cudaDeviceSynchronize());
  }

  double wall_milliseconds() {
    auto start = std::chrono::steady_clock::now();
    launch();
    check(cudaDeviceSynchronize());
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  }

  double event_milliseconds() {
    cudaEvent_t start, stop;
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&stop));
    launch();  // Keeps the card busy while the timed launch is queued, so that the host's share is left out.
    check(cudaEventRecord(start));
    launch();
    check(cudaEventRecord(stop));
    check(cudaEventSynchronize(stop));
    float elapsed = 0;
    check(cudaEventElapsedTime(&elapsed, start, stop));
    check(cudaEventDestroy(start));
    check(cudaEventDestroy(stop));
    return elapsed;
  }

  void save(size_t position, const std::string& path) const {
    const Argument& argument = arguments_.at(position);
    std::vector<char> data(argument.bytes);
    check(cudaMemcpy(data.data(), argument.buffer, data.size(), cudaMemcpyDeviceToHost));
    if (!std::ofstream(path, std::ios::binary).write(data.data(), data.size())) fail("cannot write " + path);
  }

 private:
  void launch() {
    for (int step = 0; step < launches_; step++) {
      if (launches_ > 1) arguments_.back().scalar = step;
      check(cudaLaunchKernel(function_, grid_, block_, addresses_.data(), 0, nullptr));
    }
  }

  const void* function_ = nullptr;
  int launches_ = 1;
  dim3 grid_, block_;
  std::vector<Argument> arguments_;
  std::vector<void*> addresses_;
};

inline const void* find(std::initializer_list<Kernel> kernels, const std::string& name) {
  for (const Kernel& kernel : kernels)
    if (name == kernel.name) return kernel.function;
  fail("built without the kernel " + name);
}

inline void serve(std::initializer_list<Kernel> kernels) {
  Launch launch;
  for (std::string command, word; std::cin >> command; std::cout << std::endl) {
    if (command == "describe") {
      cudaDeviceProp properties;
      check(cudaGetDeviceProperties(&properties, 0));
      std::cout << properties.name;
    } else if (command == "load") {
      std::cin >> word;
      launch.load(find(kernels, word), std::cin);
    } else if (command == "time") {
      std::cin >> word;
      std::cout << (word == "events" ? launch.event_milliseconds() : launch.wall_milliseconds());
    } else if (command == "save") {
      size_t position = 0;
      std::cin >> position >> word;
      launch.save(position, word);
    } else {
      fail("unknown command " + command);
    }
  }
}

}  // namespace worker
