// wgmma, against the PTX manual's layouts and a model of the card's sums. The inputs are the same in every
// run.
#include <algorithm>

#include "hopper.cuh"
#include "sums.cuh"

constexpr unsigned image_bytes = 40960, a_start = 32768;

struct Operands {
  uint64_t a_descriptor, b_descriptor;  // counted from the image
  unsigned accumulates;
  uint32_t a[128][4], sums[128][128];
  alignas(16) unsigned char image[image_bytes];
};

struct Form {
  void (*kernel)(Operands*);
  int n;
  std::string d, a, b;
  bool a_in_registers, transposes_a, transposes_b, saturates;
  int sign;
  const char* text;
};

std::vector<Form> forms;

template <int count, class Multiply>
__device__ void run(Operands* operands, Multiply multiply) {
  char* const shared = aligned_shared();
  for (unsigned at = 16 * threadIdx.x; at < image_bytes; at += 16 * 128)
    *(int4*)(shared + at) = *(int4*)(operands->image + at);
  publish_to_copies();
  __syncthreads();
  uint32_t a[4], sums[count];
  for (int i = 0; i < 4; i++) a[i] = operands->a[threadIdx.x][i];
#pragma unroll
  for (int i = 0; i < count; i++) sums[i] = operands->sums[threadIdx.x][i];
  const unsigned base = shared_address(shared) / 16;
  multiply(operands->a_descriptor + base, operands->b_descriptor + base, operands->accumulates, a, sums);
#pragma unroll
  for (int i = 0; i < count; i++) operands->sums[threadIdx.x][i] = sums[i];
}

#define SHARED "%0"
#define REGISTERS "{%3, %4, %5, %6}"
#define FORM(name, n, k, count, d_type, a_type, b_type, modifier, source, ending, transposes_a,          \
             transposes_b, sign)                                                                         \
  __global__ void __launch_bounds__(128) name(Operands* operands) {                                      \
    run<count>(operands, [](uint64_t x, uint64_t y, unsigned accumulates, uint32_t* a, uint32_t* sums) { \
      asm volatile(                                                                                      \
          "{ .reg .pred p; setp.ne.u32 p, %2, 0; wgmma.fence.sync.aligned;"                              \
          "wgmma.mma_async.sync.aligned.m64n" #n "k" #k modifier "." #d_type "." #a_type "." #b_type     \
          " {" SUMS_##count "}, " source ", %1, p" ending                                                \
                            ";"                                                                          \
                            "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; }"        \
          : "+l"(x), "+l"(y), "+r"(accumulates), TIED_4("+r", a), TIED_##count("+r", sums)::"memory");   \
    });                                                                                                  \
  }                                                                                                      \
  const bool has_##name = (forms.push_back({name, n, #d_type, #a_type, #b_type, source[0] == '{',        \
                                            transposes_a, transposes_b, modifier[0] != 0, sign, #name}), \
                           true)

FORM(probe, 128, 16, 64, f32, f16, f16, "", REGISTERS, ", 1, 1, 0", 0, 0, 1);
FORM(probe_transposed, 128, 16, 64, f32, f16, f16, "", REGISTERS, ", 1, 1, 1", 0, 1, 1);
FORM(widest, 256, 16, 128, f32, bf16, bf16, "", SHARED, ", 1, 1, 0, 0", 0, 0, 1);
FORM(both_transposed, 24, 16, 12, f32, bf16, bf16, "", SHARED, ", -1, 1, 1, 1", 1, 1, -1);
FORM(a_transposed, 8, 16, 4, f32, f16, f16, "", SHARED, ", -1, -1, 1, 0", 1, 0, 1);
FORM(half_sums, 16, 16, 4, f16, f16, f16, "", REGISTERS, ", 1, -1, 0", 0, 0, -1);
FORM(tf32_shared, 16, 8, 8, f32, tf32, tf32, "", SHARED, ", 1, 1", 0, 0, 1);
FORM(tf32_registers, 8, 8, 4, f32, tf32, tf32, "", REGISTERS, ", -1, 1", 0, 0, -1);
FORM(e4m3_shared, 16, 32, 8, f32, e4m3, e4m3, "", SHARED, ", 1, 1", 0, 0, 1);
FORM(mixed_fp8, 8, 32, 4, f32, e5m2, e4m3, "", REGISTERS, ", 1, -1", 0, 0, -1);
FORM(fp8_to_half, 8, 32, 2, f16, e4m3, e5m2, "", SHARED, ", 1, 1", 0, 0, 1);
FORM(s8_shared, 24, 32, 12, s32, s8, s8, "", SHARED, "", 0, 0, 1);
FORM(saturating, 8, 32, 4, s32, u8, s8, ".satfinite", REGISTERS, "", 0, 0, 1);
FORM(wrapping, 8, 32, 4, s32, s8, u8, "", SHARED, "", 0, 0, 1);

// Numbers

enum Inputs { whole, moderate, wide, special };

struct Format {
  explicit Format(const std::string& name)
      : name(name),
        bits(name[0] == 'e' ? 8 : std::stoi(name.substr(name.find_first_of("138")))),
        exponent_bits(name == "e4m3"                    ? 4
                      : name == "e5m2" || name == "f16" ? 5
                      : name.find('f') != name.npos     ? 8
                                                        : 0),
        fraction_bits(bits - 1 - exponent_bits),
        bias((1 << exponent_bits) / 2 - 1) {}

  int field(uint32_t code) const { return code >> fraction_bits & ((1 << exponent_bits) - 1); }
  int exponent(uint32_t code) const { return std::max(field(code), 1) - bias; }

  double value(uint32_t code) const {
    if (!exponent_bits) return name == "s8" ? double(int8_t(code)) : double(int32_t(code));
    if (name == "tf32") code &= ~0x1fff;
    const uint32_t fraction = code & ((1 << fraction_bits) - 1);
    double size =
        std::ldexp(fraction + (field(code) ? 1 << fraction_bits : 0), exponent(code) - fraction_bits);
    if (field(code) == 2 * bias + 1 && (name != "e4m3" || fraction == 7)) size = fraction ? NAN : INFINITY;
    return code >> (bits - 1) ? -size : size;
  }

  // Halves round to the nearest, and the rest towards zero.
  uint32_t code(double value) const {
    const uint32_t sign = 1u << (bits - 1), infinity = sign - (1 << fraction_bits);
    if (std::isnan(value)) return sign - 1;
    const int exponent = std::clamp(std::ilogb(value), 1 - bias, bias + 1);
    const double significand = std::ldexp(std::fabs(value), fraction_bits - exponent);
    const double size = std::ldexp(exponent + bias - 1, fraction_bits) +
                        (name == "f16" ? std::rint(significand) : std::trunc(significand));
    return (std::signbit(value) ? sign : 0) | uint32_t(std::fmin(size, infinity));
  }

  uint32_t random(Inputs inputs) const {
    const uint32_t any = random_word() >> (32 - bits), choice = random_word();
    if (!exponent_bits) return bits == 32 && choice % 2 ? INT32_MAX + (any % 65536 - 32768) : any;
    if (inputs == whole) return code(int(any % 7) - 3);
    const uint32_t unscaled = any & ~((2 * bias + 1) << fraction_bits);
    if (inputs == moderate) return unscaled | (bias - 3 + choice % 6) << fraction_bits;
    if (inputs == special)
      return choice % 50 == 0   ? any | (2 * bias + 1) << fraction_bits
             : choice % 50 == 1 ? code(INFINITY)
             : choice % 50 < 5  ? any
                                : any & 1u << (bits - 1);
    // Many zeros, so that subnormal numbers get to matter.
    const int field = bias > 15 ? bias - 20 + choice / 8 % 40 : choice / 8 % (bias + 5);
    return choice % 8 < 5 ? 0 : choice % 8 == 5 ? unscaled : unscaled | field << fraction_bits;
  }

  std::string name;
  int bits, exponent_bits, fraction_bits, bias;
};

using Line = std::vector<uint32_t>;

uint32_t dot(const Form& form, const Line& row, const Line& column, uint32_t old) {
  const Format a(form.a), b(form.b), d(form.d);
  std::vector<double> terms = {d.value(old)};
  int top = terms[0] ? d.exponent(old) : -500;
  double plain = terms[0];
  for (size_t k = 0; k < row.size(); k++) {
    terms.push_back(form.sign * a.value(row[k]) * b.value(column[k]));
    plain += terms.back();
    if (terms.back() && d.exponent_bits) top = std::max(top, a.exponent(row[k]) + b.exponent(column[k]));
  }
  if (!d.exponent_bits)
    return int64_t(form.saturates ? std::clamp<double>(plain, INT32_MIN, INT32_MAX) : plain);
  if (!std::isfinite(plain)) return d.code(plain);
  const int kept = a.bits == 8 ? 13 : 25;
  double sum = 0;
  for (double term : terms) sum += std::trunc(std::ldexp(term, kept - top));
  const uint32_t code = d.code(std::ldexp(sum, top - kept)) & (a.bits == 8 && d.bits == 32 ? ~0x3ffu : ~0u);
  return d.value(code) == 0 ? 0 : code;
}

// Layouts

struct Matrix {
  unsigned span, start, leading, stride, first_line = 0;

  uint64_t descriptor() const {
    const uint64_t mode = span == 128 ? 1 : span == 64 ? 2 : span == 32 ? 3 : 0;
    return start / 16 | leading / 16 << 16 | uint64_t(stride / 16) << 32 | uint64_t(first_line) << 49 |
           mode << 62;
  }

  unsigned address(unsigned line, unsigned k, unsigned size, bool transposed) const {
    unsigned at = line / 8 * stride + line % 8 * span +
                  (span == 16 ? k * size / 16 * leading + k * size % 16 : k * size);
    if (transposed && span == 16) at = line / 8 * stride + line % 8 * 2 + k / 8 * leading + k % 8 * 16;
    if (transposed && span > 16)
      at = 2 * line / span * leading + 2 * line % span + k / 8 * stride + k % 8 * span;
    return swizzled(start + at, span, first_line);
  }
};

Matrix packed(unsigned span, unsigned start, bool transposed) {
  if (span == 16) return {span, start, 128, 256};
  return {span, start + (span > 32 && !transposed ? 32 : 0), 16 * span, 8 * span};
}

// The thread and the element that hold a place of A or D, where a register has `run` neighbours.
std::pair<int, int> holder(int row, int column, int run) {
  return {row / 16 * 32 + row % 8 * 4 + column / run % 4,
          column / (4 * run) * 2 * run + row / 8 % 2 * run + column % run};
}

void put(void* memory, int size, uint32_t code) { std::memcpy(memory, &code, size); }

void* place_of_sum(Operands* operands, int row, int column, int size) {
  const auto [thread, element] = holder(row, column, 2);
  return (char*)operands->sums[thread] + element * size;
}

void put_in_a(Operands* operands, int row, int k, int size, uint32_t code) {
  const auto [thread, element] = holder(row, k, 4 / size);
  put((char*)operands->a[thread] + element * size, size, code);
}

bool launch(const Form& form, Operands* operands, const std::string& name) {
  form.kernel<<<1, 128, image_bytes + 1024>>>(operands);
  return finishes(name);
}

void check(const Form& form, unsigned span, Inputs inputs, bool accumulates) {
  const Format a(form.a), b(form.b), d(form.d);
  const int size = a.bits / 8, depth = 32 / size;
  const Matrix in_a = packed(span, a_start, form.transposes_a), in_b = packed(span, 0, form.transposes_b);
  static Operands* const operands = managed<Operands>(1);
  *operands = {in_a.descriptor(), in_b.descriptor(), accumulates};
  std::vector<Line> rows(64, Line(depth)), columns(form.n, Line(depth)), wanted(64, Line(form.n));
  for (int k = 0; k < depth; k++) {
    for (int m = 0; m < 64; m++) {
      rows[m][k] = a.random(inputs);
      if (form.a_in_registers) put_in_a(operands, m, k, size, rows[m][k]);
      if (!form.a_in_registers)
        put(operands->image + in_a.address(m, k, size, form.transposes_a), size, rows[m][k]);
    }
    for (int n = 0; n < form.n; n++)
      put(operands->image + in_b.address(n, k, size, form.transposes_b), size,
          columns[n][k] = b.random(inputs));
  }
  for (int i = 0; i < 64 * form.n; i++) {
    const int m = i / form.n, n = i % form.n;
    const uint32_t old = accumulates ? d.random(inputs) : ~0u;
    put(place_of_sum(operands, m, n, d.bits / 8), d.bits / 8, old);
    wanted[m][n] = dot(form, rows[m], columns[n], accumulates ? old : 0);
  }

  const std::string name =
      form.text + (", span " + std::to_string(span)) + ", inputs " + std::to_string(inputs);
  if (!launch(form, operands, name)) return;
  int wrong = 0;
  for (int i = 0; i < 64 * form.n; i++) {
    const int m = i / form.n, n = i % form.n;
    uint32_t got = 0;
    std::memcpy(&got, place_of_sum(operands, m, n, d.bits / 8), d.bits / 8);
    if (got != wanted[m][n] && ++wrong <= 24) std::printf("(%d, %d) %x, not %x; ", m, n, got, wanted[m][n]);
  }
  if (wrong) std::printf("\n%s: %d of %d sums differ\n", name.c_str(), wrong, 64 * form.n);
}

// With the identity for A, and halves that count up in shared memory, D says where each element of B was
// read.
void trace(bool transposed, const Matrix& matrix) {
  static Operands* const operands = managed<Operands>(1);
  const Format half("f16");
  constexpr unsigned first_code = 0x400;
  *operands = {0, matrix.descriptor(), false};
  for (unsigned at = 0; at < image_bytes; at += 2) put(operands->image + at, 2, first_code + at / 2);
  for (int k = 0; k < 16; k++) put_in_a(operands, k, k, 2, half.code(1));
  char name[80];
  std::snprintf(name, sizeof name, "descriptor %016llx%s", (unsigned long long)matrix.descriptor(),
                transposed ? ", transposed" : "");
  if (!launch(forms[transposed], operands, name)) return;
  int wrong = 0;
  for (int i = 0; i < 128 * 16; i++) {
    const int n = i / 16, k = i % 16;
    const int got = 2 * (half.code(*(float*)place_of_sum(operands, k, n, 4)) - first_code),
              wanted = matrix.address(n, k, 2, transposed);
    if (got != wanted && (transposed ? n : k) % 8 == 0 && ++wrong <= 32)
      std::printf("(n %d, k %d) %d, not %d; ", n, k, got, wanted);
    if (got != wanted && !wrong) wrong = 1;
  }
  if (wrong) std::printf("\n%s: read from other addresses\n", name);
}

void descriptors() {
  for (bool transposed : {false, true}) {
    trace(transposed, {16, 48, 4112, 400});
    for (unsigned span : {32, 64, 128}) {
      trace(transposed, {span, 1024, 3072, 2048});
      trace(transposed, {span, 384, 2048, 1024});
      trace(transposed, {span, 384, 2048, 1024, 3});
      trace(transposed, {span, span - 16, 2048, 1152});
    }
  }
}

void layouts() {
  for (const Form& form : forms) {
    for (unsigned span : {16, 32, 64, 128}) check(form, span, whole, span != 64);
  }
}

template <Inputs inputs>
void sums() {
  for (const Form& form : forms) {
    if (form.n < 128) check(form, 32, inputs, true);
  }
}

void half_a_warpgroup() {
  probe<<<1, 64, image_bytes + 1024>>>(managed<Operands>(1));
  expect("the error", cudaDeviceSynchronize(), cudaErrorIllegalInstruction);
}

void overrun() {
  Operands* const operands = managed<Operands>(1);
  operands->b_descriptor = packed(128, a_start, false).descriptor();
  probe<<<1, 128, image_bytes + 1024>>>(operands);
  expect("the error", cudaDeviceSynchronize(), cudaErrorIllegalAddress);
}

int main(int, char** arguments) {
  return run_group(arguments[1], {{"descriptors", descriptors},
                                  {"layouts", layouts},
                                  {"rounding", sums<moderate>},
                                  {"range", sums<wide>},
                                  {"specials", sums<special>},
                                  {"half_a_warpgroup", half_a_warpgroup},
                                  {"overrun", overrun}});
}
