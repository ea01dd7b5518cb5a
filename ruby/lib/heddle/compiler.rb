# frozen_string_literal: true

require "json"
require_relative "native"

module Heddle
  # NVRTC.
  module Compiler
    class << self
      # Gives the fat binary, the kernels' signatures and the warnings.
      def compile(source, name, options, headers, expressions)
        handle = Native.word
        with_texts(headers.values, headers.keys) do |texts, names|
          check(:nvrtcCreateProgram, handle, text(source), text(name), headers.size, texts, names)
        end
        build(Native.read_word(handle), options, expressions)
      ensure
        Native.compiler.call(:nvrtcDestroyProgram, handle) unless Native.read_word(handle).zero?
      end

      private

      def build(program, options, expressions)
        expressions.each { |expression| check(:nvrtcAddNameExpression, program, text(expression)) }
        result = with_texts(options) { |list| Native.compiler.call(:nvrtcCompileProgram, program, options.size, list) }
        log = part(:nvrtcGetProgramLog, program).chop.force_encoding(Encoding::UTF_8).scrub
        raise CompileError, log.rstrip unless result.zero?

        kernels = JSON.parse(part(:heddleGetKernels, program).chop, symbolize_names: true)
        [part(:nvrtcGetCUBIN, program), kernels, log]
      end

      def part(getter, program)
        size = Native.word
        check(:"#{getter}Size", program, size)
        content = Native.memory("\0" * Native.read_word(size))
        check(getter, program, content)
        content[0, Native.read_word(size)]
      end

      def text(value)
        string = String.try_convert(value) or raise ArgumentError, "#{value.inspect} is no string"
        raise ArgumentError, "a text for the compiler holds a null byte" if string.b.include?("\0")

        Native.memory(string)
      end

      def with_texts(*lists)
        kept = lists.map { |list| list.map { |each| text(each) } }
        yield(*kept.map { |pointers| Native.memory(pointers.map(&:to_i).pack("Q*")) })
      end

      def check(name, *arguments)
        result = Native.compiler.call(name, *arguments)
        raise Error, "#{name}: #{Native.compiler.text(:nvrtcGetErrorString, result)}" unless result.zero?
      end
    end
  end
  private_constant :Compiler
end
