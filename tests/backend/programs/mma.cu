// Each form of mma.sync against a plain product, with the lane maps written out as in the PTX manual.
#include <algorithm>
#include <cstdio>
#include <sstream>
#include <vector>

#include "matrix_elements.cuh"

struct Lane {
  alignas(8) char a[64], b[32], c[32], d[32];
};

#define NAMES_1(r) "%[" #r "0]"
#define NAMES_2(r) NAMES_1(r) ", %[" #r "1]"
#define NAMES_4(r) NAMES_2(r) ", %[" #r "2], %[" #r "3]"
#define NAMES_8(r) NAMES_4(r) ", %[" #r "4], %[" #r "5], %[" #r "6], %[" #r "7]"
#define BIND_1(r, as) [r##0] as(r[0])
#define BIND_2(r, as) BIND_1(r, as), [r##1] as(r[1])
#define BIND_4(r, as) BIND_2(r, as), [r##2] as(r[2]), [r##3] as(r[3])
#define BIND_8(r, as) BIND_4(r, as), [r##4] as(r[4]), [r##5] as(r[5]), [r##6] as(r[6]), [r##7] as(r[7])
typedef unsigned register_r;
typedef float register_f;
typedef double register_d;

// The form, the kind of register and the counts of A and B, and those of C and D.
#define FORMS(F)                                               \
  F("m16n8k8.row.col.f16.f16.f16.f16", r, 2, 1, r, 2)          \
  F("m16n8k8.row.col.f32.f16.f16.f32", r, 2, 1, f, 4)          \
  F("m16n8k16.row.col.f16.f16.f16.f16", r, 4, 2, r, 2)         \
  F("m16n8k16.row.col.f32.f16.f16.f32", r, 4, 2, f, 4)         \
  F("m16n8k8.row.col.f32.bf16.bf16.f32", r, 2, 1, f, 4)        \
  F("m16n8k16.row.col.f32.bf16.bf16.f32", r, 4, 2, f, 4)       \
  F("m16n8k4.row.col.f32.tf32.tf32.f32", r, 2, 1, f, 4)        \
  F("m16n8k8.row.col.f32.tf32.tf32.f32", r, 4, 2, f, 4)        \
  F("m16n8k32.row.col.f32.e4m3.e4m3.f32", r, 4, 2, f, 4)       \
  F("m16n8k32.row.col.f32.e5m2.e4m3.f32", r, 4, 2, f, 4)       \
  F("m8n8k4.row.col.f64.f64.f64.f64", d, 1, 1, d, 2)           \
  F("m16n8k4.row.col.f64.f64.f64.f64", d, 2, 1, d, 4)          \
  F("m16n8k16.row.col.f64.f64.f64.f64", d, 8, 4, d, 4)         \
  F("m8n8k16.row.col.s32.u8.s8.s32", r, 1, 1, r, 2)            \
  F("m16n8k16.row.col.s32.s8.u8.s32", r, 2, 1, r, 4)           \
  F("m16n8k32.row.col.s32.u8.u8.s32", r, 4, 2, r, 4)           \
  F("m16n8k32.row.col.s32.s8.s8.s32.satfinite", r, 4, 2, r, 4) \
  F("m8n8k32.row.col.s32.s4.u4.s32", r, 1, 1, r, 2)            \
  F("m16n8k64.row.col.s32.u4.s4.s32", r, 4, 2, r, 4)           \
  F("m8n8k128.row.col.s32.b1.b1.s32.xor.popc", r, 1, 1, r, 2)  \
  F("m16n8k256.row.col.s32.b1.b1.s32.and.popc", r, 4, 2, r, 4) \
  F("m8n8k4.row.col.f32.f16.f16.f32", r, 2, 2, f, 8)           \
  F("m8n8k4.col.row.f16.f16.f16.f16", r, 2, 2, r, 4)

__global__ void multiply(int which, Lane* lanes) {
  Lane& lane = lanes[threadIdx.x];
#define MULTIPLY(form, kind, a_count, b_count, sum_kind, sum_count)                                     \
  if (which-- == 0) {                                                                                   \
    register_##kind *a = (register_##kind*)lane.a, *b = (register_##kind*)lane.b;                       \
    register_##sum_kind *c = (register_##sum_kind*)lane.c, *d = (register_##sum_kind*)lane.d;           \
    asm volatile("mma.sync.aligned." form " {" NAMES_##sum_count(d) "}, {" NAMES_##a_count(             \
                     a) "}, {" NAMES_##b_count(b) "}, {" NAMES_##sum_count(c) "};"                      \
                 : BIND_##sum_count(d, "=" #sum_kind)                                                   \
                 : BIND_##a_count(a, #kind), BIND_##b_count(b, #kind), BIND_##sum_count(c, #sum_kind)); \
  }
  FORMS(MULTIPLY)
}

struct Place {
  int matrix, row, column;
};

struct Form {
  std::vector<std::string> words;
  int m, n, k;

  explicit Form(const std::string& name) {
    std::stringstream stream(name);
    for (std::string word; std::getline(stream, word, '.');) words.push_back(word);
    std::sscanf(name.c_str(), "m%dn%dk%d", &m, &n, &k);
  }
  bool has(const char* word) const { return std::count(words.begin(), words.end(), word); }
  bool is_volta() const { return k == 4 && words[4] == "f16"; }
  int matrices() const { return is_volta() ? 4 : 1; }
  int run() const { return std::max(32 / Format(words[4]).bits, 1); }

  Place a(int lane, int i) const {
    const int high = lane / 16 * 4, pair = lane / 4 % 4, r = i / run();
    if (is_volta())
      return words[1] == "row" ? Place{pair, lane % 4 + high, i} : Place{pair, i + high, lane % 4};
    return {0, lane / 4 + r % (m / 8) * 8, (lane % 4 + r / (m / 8) * 4) * run() + i % run()};
  }
  Place b(int lane, int i) const {
    const int high = lane / 16 * 4, pair = lane / 4 % 4;
    if (is_volta())
      return words[2] == "row" ? Place{pair, lane % 4, i + high} : Place{pair, i, lane % 4 + high};
    return {0, (lane % 4 + i / run() * 4) * run() + i % run(), lane / 4};
  }
  Place c(int lane, int i) const {
    const int high = lane / 16 * 4, pair = lane / 4 % 4;
    if (!is_volta()) return {0, lane / 4 + i / 2 * 8, lane % 4 * 2 + i % 2};
    if (words[3] == "f16") return {pair, lane % 4 + high, i};
    return {pair, (lane & 1) + (i & 2) + high, (i & 4) + (lane & 2) + (i & 1)};
  }
};

double a[4][16][256], b[4][256][8], c[4][16][8];

void check(int which, const char* name, Lane* lanes) {
  const Form form(name);
  const Format a_format(form.words[4]), b_format(form.words[5]), sum_format(form.words[6]);
  const int sums = form.matrices() * form.m * form.n / 32;
  for (int lane = 0; lane < 32; lane++) {
    for (int i = 0; i < form.matrices() * form.m * form.k / 32; i++) {
      const Place at = form.a(lane, i);
      a_format.put(lanes[lane].a, i, a[at.matrix][at.row][at.column] = a_format.random());
    }
    for (int i = 0; i < form.matrices() * form.k * form.n / 32; i++) {
      const Place at = form.b(lane, i);
      b_format.put(lanes[lane].b, i, b[at.matrix][at.row][at.column] = b_format.random());
    }
    for (int i = 0; i < sums; i++) {
      const Place at = form.c(lane, i);
      const double near_limit = lane % 2 ? INT32_MAX - 1000 : INT32_MIN + 1000;
      const double value = form.words[6] == "s32" && i == 0 ? near_limit : sum_format.random();
      sum_format.put(lanes[lane].c, i, c[at.matrix][at.row][at.column] = value);
    }
  }
  multiply<<<1, 32>>>(which, lanes);
  if (cudaDeviceSynchronize()) std::printf("%s failed\n", name);
  int wrong = 0;
  for (int lane = 0; lane < 32; lane++) {
    for (int i = 0; i < sums; i++) {
      const Place at = form.c(lane, i);
      double sum = c[at.matrix][at.row][at.column];
      for (int k = 0; k < form.k; k++) {
        const double left = a[at.matrix][at.row][k], right = b[at.matrix][k][at.column];
        sum += form.has("xor") ? left != right : left * right;
      }
      if (form.has("satfinite")) sum = std::min<double>(std::max<double>(sum, INT32_MIN), INT32_MAX);
      wrong += !sum_format.holds(lanes[lane].d, i, sum);
    }
  }
  if (wrong) std::printf("%s: %d wrong\n", name, wrong);
}

// With one nonzero term, a sum shows how that term's factor was read.
float only_term(int which, Lane* lanes, uint32_t a_register, uint32_t b_register) {
  std::memset(lanes, 0, 32 * sizeof(Lane));
  std::memcpy(lanes[0].a, &a_register, 4);
  std::memcpy(lanes[0].b, &b_register, 4);
  multiply<<<1, 32>>>(which, lanes);
  cudaDeviceSynchronize();
  float sum;
  std::memcpy(&sum, lanes[0].d, 4);
  return sum;
}

int main() {
  Lane* lanes;
  cudaMallocManaged(&lanes, 32 * sizeof(Lane));
#define NAME(form, ...) form,
  const std::vector<std::string> names = {FORMS(NAME)};
  for (size_t which = 0; which < names.size(); which++) check(which, names[which].c_str(), lanes);

  auto term = [&](const char* types, uint32_t a_register, uint32_t b_register) {
    auto has_types = [&](const std::string& name) { return name.find(types) != name.npos; };
    return only_term(std::find_if(names.begin(), names.end(), has_types) - names.begin(), lanes, a_register,
                     b_register);
  };
  if (term("tf32", 0x3f803fff, 0x3f800000) != 1 + 1 / 1024.f) std::puts("tf32 is not truncated");
  if (term("f32.f16", 0x0001, 0x3c00) != std::ldexp(1.f, -24)) std::puts("a subnormal half is lost");
  if (term("e4m3.e4m3", 0x7e, 0x81) != -448 / 512.f) std::puts("e4m3's extremes are wrong");
  if (!std::isnan(term("e4m3.e4m3", 0x7f, 0x38))) std::puts("e4m3's NaN is a number");
  if (term("e5m2.e4m3", 0x7c, 0x38) != INFINITY) std::puts("e5m2's infinity is finite");
  std::printf("%zu forms\n", names.size());
}
