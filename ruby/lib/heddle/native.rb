# frozen_string_literal: true

require "fiddle"

module Heddle
  # One of Heddle's two shared libraries. Every parameter of their functions fits a word.
  class Native
    LOCK = Mutex.new

    class << self
      def runtime = libraries[0]
      def compiler = libraries[1]

      # Memory that the collector neither moves nor frees while the pointer lives.
      def memory(bytes)
        Fiddle::Pointer.malloc(bytes.bytesize + 1, Fiddle::RUBY_FREE).tap do |pointer|
          pointer[0, bytes.bytesize + 1] = "#{bytes.b}\0"
        end
      end

      def word = memory("\0" * 8)
      def read_word(pointer) = pointer[0, 8].unpack1("Q")

      private

      def libraries
        LOCK.synchronize { @libraries ||= paths.map { |path| new(path) } }
      end

      def paths
        command = ENV.fetch("HEDDLE_COMMAND", "heddle")
        lines = IO.popen([command, "jit", "1", "libraries"]) { |answer| answer.readlines(chomp: true) }
        lines.size == 2 ? lines : raise(Error, "`#{command}` could not build its libraries; run `heddle doctor`")
      rescue SystemCallError => e
        raise Error, "cannot run `#{command}` (#{e.message}); install Heddle, and put it on PATH or in HEDDLE_COMMAND"
      end
    end

    def initialize(path)
      # Locally, so that NVIDIA's libraries in the same process keep their own symbols.
      @handle = Fiddle::Handle.new(path, Fiddle::Handle::RTLD_NOW)
      @functions = {}
    end

    def address(name) = @handle[name.to_s]

    def call(name, *arguments, result: Fiddle::TYPE_INT)
      @functions[name] ||= Fiddle::Function.new(address(name), [Fiddle::TYPE_VOIDP] * arguments.size, result)
      @functions[name].call(*arguments)
    end

    def text(name, *arguments) = call(name, *arguments, result: Fiddle::TYPE_VOIDP).to_s
  end
  private_constant :Native
end
