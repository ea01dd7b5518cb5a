# frozen_string_literal: true

require_relative "runtime"
require_relative "scalar"

module Heddle
  # Numbers of one type, in the device's memory.
  class Buffer
    ANY_DIRECTION = 4
    LARGEST_BYTES = 2**56
    private_constant :ANY_DIRECTION, :LARGEST_BYTES

    attr_reader :size

    # From an array of numbers, or a string of their bytes.
    def self.from(values, type)
      scalar = Scalar.named(type)
      bytes = scalar.bytes_of(values)
      new(bytes.bytesize / scalar.bytes, type).write(bytes)
    end

    # It is filled with zeros.
    def initialize(size, type)
      @scalar = Scalar.named(type)
      raise ArgumentError, "#{size.inspect} is no size" unless size.is_a?(Integer) && (0...LARGEST_BYTES).cover?(size)

      @size = size
      @address = Runtime.fetch(:cudaMalloc, bytesize)
      ObjectSpace.define_finalizer(self, @release = Runtime.releaser(:cudaFree, @address))
      Runtime.call(:cudaMemset, @address, 0, bytesize)
    end

    def type = @scalar.name
    def bytesize = size * @scalar.bytes
    def address = @address || raise(Error, "this buffer has been freed")
    def inspect = "#<#{self.class} of #{size} #{type}>"

    def write(values)
      bytes = @scalar.bytes_of(values)
      raise ArgumentError, "#{inspect} takes #{bytesize} bytes, not #{bytes.bytesize}" if bytes.bytesize != bytesize

      Runtime.call(:cudaMemcpy, address, Native.memory(bytes), bytesize, ANY_DIRECTION)
      self
    end

    # Both wait for the kernels that have been launched.
    def to_a = bytes.unpack("#{@scalar.code}*")

    def bytes
      copy = Fiddle::Pointer.malloc(bytesize + 1, Fiddle::RUBY_FREE)
      Runtime.call(:cudaMemcpy, copy, address, bytesize, ANY_DIRECTION)
      copy[0, bytesize]
    end

    # The collector does this too, but does not know how large the buffer is.
    def free
      @address = nil
      @release.call
    end

    def dup = self.class.from(bytes, type)
    alias clone dup
  end
end
