# frozen_string_literal: true

Gem::Specification.new do |gem|
  gem.name = "heddle"
  gem.version = "0.1.0"
  gem.summary = "Compiles CUDA C++ and launches its kernels, on a CPU or a GPU"
  gem.authors = ["The Heddle authors"]
  gem.license = "Apache-2.0"
  gem.files = Dir.glob("lib/**/*.rb", base: __dir__)
  gem.required_ruby_version = ">= 3.1"
  gem.requirements = ["Heddle, with its `heddle` command on PATH"]
  gem.add_dependency "fiddle", "~> 1.1"
end
