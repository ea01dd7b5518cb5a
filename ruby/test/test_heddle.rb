# frozen_string_literal: true

require "heddle"
require "minitest/autorun"

class TestHeddle < Minitest::Test
  PROGRAM = Heddle.compile(<<~CUDA, options: ["-DSTEP=3"], headers: { "pair.h" => "struct Pair { char a; int b; };" }, instantiate: ["count<short>"])
    #include "pair.h"
    __global__ void saxpy(int n, float a, const float* x, float* y) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) y[i] += a * x[i];
    }
    template <class T> __global__ void count(T* out) { out[threadIdx.y * blockDim.x + threadIdx.x] = STEP * threadIdx.y; }
    namespace odd {
    __global__ void sum(bool flag, double real, Pair pair, int2 two, unsigned long long large, double* out, int* none) {
      extern __shared__ double held[];
      held[9000] = flag + real + pair.b + two.y + (large >> 63) + !none;
      *out = held[9000];
    }
    }
    extern "C" __global__ void fail() { __trap(); }
  CUDA

  def test_a_kernel_updates_a_buffer
    x = Heddle::Buffer.from(1..1000, :float32)
    y = x.dup
    PROGRAM[:saxpy].launch(1000, 2, x, y, grid: 4, block: 256)
    assert_equal (1..1000).map { |i| 3.0 * i }, y.to_a
    assert_equal ENV.fetch("HEDDLE_DEVICE"), Heddle.device
  end

  def test_a_template_runs_in_a_block_of_two_dimensions
    out = Heddle::Buffer.new(5, :int16)
    PROGRAM["count< short >"].launch(out, grid: 1, block: [2, 2])
    assert_equal [0, 0, 3, 3, 0], out.to_a
  end

  def test_arguments_of_every_kind_arrive
    out = Heddle::Buffer.new(1, :float64)
    PROGRAM["odd::sum"].launch(true, 0.5, [1, 10].pack("cx3l"), [7, 100], 2**63, out, nil, grid: 1, block: 1, shared_bytes: 80_000)
    assert_equal [113.5], out.to_a
  end

  def test_a_program_may_take_names_that_the_hosts_headers_have
    program = Heddle.compile(<<~CUDA, headers: { "../up/own.h" => "typedef unsigned long long uint64_t, size_t;" })
      #include "../up/own.h"
      #include <cooperative_groups.h>
      namespace std { template <class A, class B> struct is_same { enum { value = 4 }; }; }
      __constant__ int time = 3;
      extern "C" __global__ void div(uint64_t* out) { *out = time + std::is_same<int, int>::value; }
      __global__ void select(size_t* out) { *out += 10; }
    CUDA
    out = Heddle::Buffer.new(1, :uint64)
    %i[div select].each { |name| program[name].launch(out, grid: 1, block: 1) }
    assert_equal [17], out.to_a
  end

  def test_a_compile_error_has_the_log
    error = assert_raises(Heddle::CompileError) { Heddle.compile("\n__global__ void k() { é = 1; }", name: "mine.cu") }
    assert_match(/mine.cu:2:\d+: error: .*é/, error.message)
  end

  def test_wrong_arguments_are_refused_before_a_launch
    floats = Heddle::Buffer.new(4, :float32)
    launch = ->(*arguments, block: 4) { PROGRAM[:saxpy].launch(*arguments, grid: 1, block:) }
    assert_match(/takes 4 arguments/, assert_raises(ArgumentError) { launch.call(4) }.message)
    assert_match(/`n`.*1.5 does not fit/, assert_raises(ArgumentError) { launch.call(1.5, 1, floats, floats) }.message)
    assert_raises(ArgumentError) { launch.call(2**31, 1, floats, floats) }
    assert_raises(ArgumentError) { launch.call(4, 1, [1.0], floats) }
    assert_raises(ArgumentError) { launch.call(4, 1, Heddle::Buffer.new(4, :int32), floats) }
    assert_raises(ArgumentError) { launch.call(4, 1, floats, floats, block: -1) }
    assert_raises(Heddle::DeviceError) { launch.call(4, 1, floats, floats, block: 2000) }
    assert_raises(KeyError) { PROGRAM[:absent] }
    2.times { floats.free }
    assert_raises(Heddle::Error) { launch.call(4, 1, floats, floats) }
  end

  def test_buffers_refuse_what_does_not_fit
    assert_raises(ArgumentError) { Heddle::Buffer.from(nil, :uint8) }
    assert_raises(ArgumentError) { Heddle::Buffer.from([256], :uint8) }
    assert_raises(ArgumentError) { Heddle::Buffer.from("abcde", :int32) }
    assert_raises(ArgumentError) { Heddle::Buffer.new(1, :float) }
    assert_equal "cudaErrorMemoryAllocation", assert_raises(Heddle::DeviceError) { Heddle::Buffer.new(2**50, :int8) }.code
    assert_empty Heddle::Buffer.new(0, :int8).to_a
  end

  def test_threads_and_the_collector_lose_nothing
    sums = Array.new(3) do
      Thread.new { Array.new(200) { |i| (GC.start if (i % 50).zero?) || Heddle::Buffer.from([i], :int64).to_a[0] }.sum }
    end
    assert_equal [19_900] * 3, sums.map(&:value)
  end

  def test_a_kernels_fault_is_an_exception
    skip "a card's fault is sticky" unless Heddle.device == "cpu"
    PROGRAM[:fail].launch(grid: 1, block: 1)
    assert_raises(Heddle::DeviceError) { Heddle.synchronize }
    assert_equal [1], Heddle::Buffer.from([1], :int8).to_a
  end
end
