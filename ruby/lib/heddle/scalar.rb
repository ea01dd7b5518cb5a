# frozen_string_literal: true

module Heddle
  # A type of number: Ruby's name for it, the compiler's, and how it is packed.
  Scalar = Struct.new(:name, :compilers_name, :code, :bytes, :range) do
    def self.named(name)
      SCALARS.find { |scalar| scalar.name == name } ||
        raise(ArgumentError, "unknown type #{name.inspect}; choose from #{SCALARS.map(&:name).join(', ')}")
    end

    def bytes_of(values)
      return values if values.is_a?(String)
      raise ArgumentError, "#{values.inspect} is neither numbers nor a string" unless values.is_a?(Enumerable)

      pack(values.to_a)
    end

    # Array#pack would wrap or truncate a number that does not fit.
    def pack(values)
      values.each do |value|
        fits = range ? value.is_a?(Integer) && range.cover?(value) : value.is_a?(Numeric) && value.real?
        raise ArgumentError, "#{value.inspect} does not fit #{name}" unless fits
      end
      values.pack("#{code}*")
    end
  end

  SCALARS = [
    *{ 8 => "c", 16 => "s", 32 => "l", 64 => "q" }.flat_map do |bits, code|
      [Scalar.new(:"int#{bits}", "i#{bits}", code, bits / 8, -(2**(bits - 1))...(2**(bits - 1))),
       Scalar.new(:"uint#{bits}", "u#{bits}", code.upcase, bits / 8, 0...(2**bits))]
    end,
    Scalar.new(:float32, "f32", "f", 4, nil),
    Scalar.new(:float64, "f64", "d", 8, nil)
  ].freeze
  private_constant :Scalar, :SCALARS
end
