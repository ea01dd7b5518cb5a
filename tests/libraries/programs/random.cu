// Prints draws of each kind. Integers must equal those of random.out, and floats be close. That is what
// this printed with the cuRAND of CUDA 13.0, on an H200.
#include <curand_kernel.h>

#include <cstdio>
#include <initializer_list>
#include <vector>

using u64 = unsigned long long;

struct Draws {
  __device__ void add(double value) { values[count++] = value; }
  template <class Pair>
  __device__ void add_two(Pair pair) {
    add(pair.x), add(pair.y);
  }
  template <class Four>
  __device__ void add_four(Four four) {
    add_two(four), add(four.z), add(four.w);
  }

  int count;
  double values[80];
};

template <class State>
__device__ void draw_any(State* state, Draws& out) {
  out.add(curand(state) % (1ull << 50)), out.add(curand_uniform(state)),
      out.add(curand_uniform_double(state));
  skipahead(12345, state), out.add(curand(state) % (1ull << 50));
}

template <class State>
__global__ void pseudorandom(u64 seed, u64 sequence, u64 offset, Draws* out) {
  State state;
  curand_init(seed, sequence, offset, &state);
  draw_any(&state, *out);
#pragma unroll 1
  for (int i = 0; i < 3; i++) out->add(curand_normal(&state)), out->add(curand_normal_double(&state));
#pragma unroll 1
  for (int i = 0; i < 3; i++)
    out->add(curand_log_normal(&state, i, 0.5f)), out->add(curand_log_normal_double(&state, i, 0.5));
  out->add_two(curand_normal2(&state)), out->add_two(curand_normal2_double(&state)),
      out->add_two(curand_log_normal2(&state, 1, 0.5f));
  skipahead_sequence(1ull << 40 | 5, &state), out->add(curand(&state));
  if constexpr (sizeof(State) == sizeof(curandStatePhilox4_32_10_t)) {
    out->add_four(curand4(&state)), out->add_four(curand_uniform4(&state)),
        out->add_four(curand_normal4(&state));
    out->add_two(curand_uniform2_double(&state)), out->add_four(curand_log_normal4(&state, 1, 0.5f));
  }
}

template <class State, class Word>
__global__ void quasirandom(Word* directions, Draws* out) {
  State state;
  curand_init(directions, 1000, &state);
  draw_any(&state, *out);
}

Draws* draws;

void show(const char* name) {
  cudaDeviceSynchronize();
  std::printf("%s", name);
  for (int i = 0; i < draws->count; i++)
    std::printf(draws->values[i] == u64(draws->values[i]) ? " %.0f" : " %#.9g", draws->values[i]);
  std::puts(""), draws->count = 0;
}

template <class T, class... Scales>
void sample(curandGenerator_t generator, bool on_host,
            curandStatus_t (*generate)(curandGenerator_t, T*, size_t, Scales...), size_t count) {
  std::vector<T> values(count);
  T* out = values.data();
  if (!on_host) cudaMalloc(&out, count * sizeof(T));
  const curandStatus_t status = generate(generator, out, count, Scales(0.5)...);
  if (!on_host) cudaMemcpy(values.data(), out, count * sizeof(T), cudaMemcpyDeviceToHost), cudaFree(out);
  draws->values[draws->count++] = status;
  for (size_t i : {size_t(1), count / 2, count - 1}) {
    if (!status) draws->values[draws->count++] = T(0.5) ? double(values[i]) : u64(values[i]) % (1ull << 50);
  }
}

int main() {
  cudaMallocManaged(&draws, sizeof *draws);
  draws->count = 0;
  for (u64 large : {0ull, 0x9e3779b97f4a7c15ull}) {
    pseudorandom<curandState><<<1, 1>>>(large, large >> 1, large >> 2, draws), show("xorwow");
    pseudorandom<curandStatePhilox4_32_10_t><<<1, 1>>>(large, large >> 1, large >> 2, draws), show("philox");
  }
  curandDirectionVectors32_t* narrow;
  curandDirectionVectors64_t* wide;
  curandGetDirectionVectors32(&narrow, CURAND_DIRECTION_VECTORS_32_JOEKUO6);
  curandGetDirectionVectors64(&wide, CURAND_DIRECTION_VECTORS_64_JOEKUO6);
  void* directions;
  cudaMalloc(&directions, sizeof *wide);
  cudaMemcpy(directions, narrow[19999], sizeof *narrow, cudaMemcpyHostToDevice);
  quasirandom<curandStateSobol32><<<1, 1>>>(static_cast<unsigned*>(directions), draws), show("sobol32");
  cudaMemcpy(directions, wide[77], sizeof *wide, cudaMemcpyHostToDevice);
  quasirandom<curandStateSobol64><<<1, 1>>>(static_cast<u64*>(directions), draws), show("sobol64");

  for (auto type : {CURAND_RNG_PSEUDO_DEFAULT, CURAND_RNG_PSEUDO_PHILOX4_32_10, CURAND_RNG_QUASI_SOBOL32,
                    CURAND_RNG_QUASI_SOBOL64}) {
    for (bool on_host : {false, true}) {
      curandGenerator_t generator;
      (on_host ? curandCreateGeneratorHost : curandCreateGenerator)(&generator, type);
      draws->values[draws->count++] = curandSetPseudoRandomGeneratorSeed(generator, 0x123456789a);
      draws->values[draws->count++] = curandSetQuasiRandomGeneratorDimensions(generator, 6);
      curandSetGeneratorOffset(generator, 70002);
      sample(generator, on_host, curandGenerate, 9000),
          sample(generator, on_host, curandGenerateLongLong, 12);
      sample(generator, on_host, curandGenerateUniform, 300006),
          sample(generator, on_host, curandGenerateUniformDouble, 6000);
      sample(generator, on_host, curandGenerateNormal, 7),
          sample(generator, on_host, curandGenerateNormal, 9000);
      sample(generator, on_host, curandGenerateNormalDouble, 600),
          sample(generator, on_host, curandGenerateLogNormal, 18);
      sample(generator, on_host, curandGenerateLogNormalDouble, 18);
      curandDestroyGenerator(generator);
      show(on_host ? "host" : "device");
    }
  }
}
