# frozen_string_literal: true

require_relative "buffer"

module Heddle
  # One `__global__` function. Arguments are checked against its parameters' types.
  class Kernel
    EXTENTS = (0...(2**31)).freeze
    private_constant :EXTENTS

    attr_reader :name

    def initialize(program, loaded, signature)
      @program = program # which must outlive it
      @name, @parameters = signature.values_at(:name, :parameters)
      @handle = Runtime.fetch(:__heddle_module_kernel, loaded, Native.memory(signature[:symbol]))
      @offsets = @parameters.each_index.map do |index|
        offset = Native.word
        Runtime.call(:cudaFuncGetParamInfo, @handle, index, offset, Native.word)
        Native.read_word(offset)
      end
    end

    # `grid` and `block` are a number, or up to three. It does not wait for the kernel.
    def launch(*arguments, grid:, block:, shared_bytes: 0)
      raise ArgumentError, "#{name} takes #{@parameters.size} arguments, not #{arguments.size}" if arguments.size != @parameters.size

      packed = arguments.zip(@parameters, @offsets).reduce("".b) do |earlier, (argument, parameter, offset)|
        earlier.ljust(offset, "\0") + pack(argument, parameter)
      end
      shape = [*extents(grid, 3), *extents(block, 3), *extents(shared_bytes, 1)]
      Runtime.launch([*shape, 0, @handle, 0, Runtime.device, packed.bytesize].pack("L8Q2L2") + packed)
    end

    def inspect = "#<#{self.class} #{name}>"

    private

    def extents(given, count)
      sizes = Array(given)
      is_valid = (1..count).cover?(sizes.size) && sizes.all? { |size| size.is_a?(Integer) && EXTENTS.cover?(size) }
      is_valid ? sizes + ([1] * (count - sizes.size)) : raise(ArgumentError, "#{given.inspect} is no size for a launch")
    end

    def pack(argument, parameter)
      scalar = SCALARS.find { |each| each.compilers_name == parameter[:scalar] }
      return pack_pointer(argument, scalar) if parameter[:is_pointer]

      bytes = pack_value(argument, parameter, scalar)
      bytes.bytesize == parameter[:size] ? bytes : raise(ArgumentError, "it takes #{parameter[:size]} bytes")
    rescue ArgumentError => e
      raise ArgumentError, "#{name}'s `#{parameter[:name]}` (#{parameter[:spelling]}): #{e.message}"
    end

    # A buffer of any type serves a pointer to what Ruby has no type for.
    def pack_pointer(argument, scalar)
      return [0].pack("Q") if argument.nil?
      raise ArgumentError, "it takes a buffer or nil, not #{argument.class}" unless argument.is_a?(Buffer)
      raise ArgumentError, "it points to #{scalar.name}, not #{argument.type}" if scalar && scalar.name != argument.type

      [argument.address].pack("Q")
    end

    def pack_value(argument, parameter, scalar)
      return argument.b if argument.is_a?(String) && (!scalar || parameter[:is_vector])
      return [argument ? 1 : 0].pack("C") if parameter[:scalar] == "bool" && [true, false].include?(argument)
      raise ArgumentError, "it takes #{parameter[:scalar] == 'bool' ? 'true or false' : 'a string of its bytes'}" unless scalar

      scalar.pack(parameter[:is_vector] ? Array(argument) : [argument])
    end
  end
end
