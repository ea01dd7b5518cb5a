# frozen_string_literal: true

require_relative "native"

module Heddle
  # CUDA's runtime, through the interface for host APIs (native/runtime/embedding.h).
  module Runtime
    NO_DEVICE = -1
    REPORT_BYTES = 2048

    class << self
      def device
        @device ||= Native.word.then do |ordinal|
          call(:__heddle_open_device, ordinal, Native.word, 0, 0, on: NO_DEVICE)
          Native.read_word(ordinal)
        end
      end

      def call(name, *arguments, on: device)
        check(attempt(name, arguments, on))
      end

      # For a function whose first parameter receives its result.
      def fetch(name, *arguments)
        result = Native.word
        call(name, result, *arguments)
        Native.read_word(result)
      end

      # Gives a block that frees the handle, once, and never in a forked process.
      def releaser(name, handle)
        owner = Process.pid
        proc do
          attempt(name, [handle], device) if owner == Process.pid
          owner = nil
        end
      end

      def launch(packed)
        check(Native.runtime.call(:__heddle_launch_packed, Native.memory(packed)))
      end

      private

      def attempt(name, arguments, on)
        words = Native.memory(Array.new(6) { |index| arguments[index].to_i }.pack("Q*"))
        library.call(:__heddle_call_on, on, library.address(name), words)
      end

      # A finaliser may not take a lock.
      def library = @library ||= Native.runtime

      def check(error)
        return if error.zero?

        report = Native.memory("\0" * REPORT_BYTES)
        library.call(:__heddle_take_report, report, REPORT_BYTES)
        detail = report.to_s.empty? ? library.text(:cudaGetErrorString, error) : report.to_s
        attempt(:__heddle_recover, [], @device) if @device
        raise DeviceError.new(library.text(:cudaGetErrorName, error), detail)
      end
    end
  end
  private_constant :Runtime
end
