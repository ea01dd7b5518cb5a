# frozen_string_literal: true

# CUDA C++ kernels for Ruby, on the device that HEDDLE_DEVICE chooses. docs/ruby.md is the manual.
module Heddle
  class Error < StandardError; end

  # Its message is the compiler's log.
  class CompileError < Error; end

  # The device failed or refused. `code` is CUDA's name for why.
  class DeviceError < Error
    attr_reader :code

    def initialize(code, detail)
      @code = code
      super("#{code}: #{detail}")
    end
  end

  # `instantiate` names the templates' kernels that are wanted, such as "fill<float>". The options are NVRTC's.
  def self.compile(source, options: [], headers: {}, instantiate: [], name: "source.cu")
    Program.new(*Compiler.compile(source, name, Array(options), headers.to_h, Array(instantiate)))
  end

  # "cpu", "cuda", "vulkan" or "metal".
  def self.device
    Fiddle::Pointer.new(Runtime.fetch(:__heddle_device_kind, Runtime.device)).to_s
  end

  def self.synchronize
    Runtime.call(:cudaDeviceSynchronize)
  end
end

require_relative "heddle/buffer"
require_relative "heddle/compiler"
require_relative "heddle/program"
