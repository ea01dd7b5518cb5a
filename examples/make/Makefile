# A CUDA object and a C++ object, with dependency files, linked by the host compiler.
#
#   eval "$(heddle env)"
#   make -C examples/make && examples/make/build/letters < README.md

CUDA_HOME ?= /usr/local/cuda
NVCC ?= nvcc
NVCCFLAGS ?= -O2 -arch=sm_70
CXXFLAGS ?= -O2 -Wall

build/letters: build/main.o build/histogram.o
	$(CXX) $^ -L$(CUDA_HOME)/lib64 -lcudart -o $@

build/%.o: %.cu | build
	$(NVCC) $(NVCCFLAGS) -MMD -MP -c $< -o $@

build/%.o: %.cpp | build
	$(CXX) $(CXXFLAGS) -I$(CUDA_HOME)/include -MMD -MP -c $< -o $@

build:
	mkdir $@

.PHONY: clean
clean:
	rm -rf build

-include build/*.d
