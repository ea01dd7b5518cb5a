# frozen_string_literal: true

require_relative "kernel"

module Heddle
  # Compiled source, loaded on the device.
  class Program
    # The compiler's warnings.
    attr_reader :log

    def initialize(image, signatures, log)
      @log = log
      handle = Runtime.fetch(:__heddle_load_module, Native.memory(image), image.bytesize)
      ObjectSpace.define_finalizer(self, Runtime.releaser(:__heddle_unload_module, handle))
      names = signatures.map { |signature| signature[:name] }
      @kernels = signatures.to_h do |signature|
        name = signature[names.count(signature[:name]) == 1 ? :name : :symbol]
        [name, Kernel.new(self, handle, signature)]
      end
    end

    # Overloads go by their mangled names.
    def kernel_names = @kernels.keys

    def [](name)
      known = kernel_names.find { |each| each.delete(" ") == name.to_s.delete(" ") }
      @kernels.fetch(known) { raise KeyError, "there is no kernel #{name}; there are #{kernel_names}" }
    end

    def inspect = "#<#{self.class} of #{kernel_names.join(', ')}>"
  end
end
