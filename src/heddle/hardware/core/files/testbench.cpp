// For Verilator: testbench IN OUT PERCENT. IN has tiles of A, B and C, and OUT gets each one's D from the RTL
// and from the C. Every stream pauses in PERCENT of the cycles. It prints how many cycles there were.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>
#include <vector>

#include "Vmatrix_core.h"
#include "matrix_core.c"

constexpr size_t size = MATRIX_CORE_SIZE, longest_silence = 10000;

struct Inputs {
  half_tile a, b;
  float_tile c;
};

struct Outputs {
  float_tile of_rtl, of_c;
};

[[noreturn]] void fail(const char* message) {
  std::fprintf(stderr, "%s\n", message);
  std::exit(1);
}

// Gives the cycles. What is offered stays until it is taken, and an idle stream carries noise.
size_t drive(const std::vector<Inputs>& inputs, std::vector<Outputs>& outputs, unsigned percent) {
  Verilated::randReset(2);
  Vmatrix_core core;
  std::mt19937 chance;
  const auto tick = [&] { core.clk = 1, core.eval(), core.clk = 0; };
  const auto goes = [&] { return chance() % 100 >= percent; };
  core.clk = core.b_valid = core.ac_valid = 0, core.rst = 1, core.eval(), tick(), core.rst = 0;

  const size_t beats = inputs.size() * size;
  size_t columns = 0, rows = 0, results = 0, cycles = 0;
  bool was_refused = false;
  for (size_t silence = 0; results < beats; cycles++) {
    if (!core.b_valid && (core.b_valid = columns < beats && goes())) {
      uint16_t column[size];
      for (size_t k = 0; k < size; k++) column[k] = inputs[columns / size].b[k][columns % size];
      std::memcpy(core.b.data(), column, sizeof column);
    }
    if (!core.ac_valid && (core.ac_valid = rows < beats && goes())) {
      std::memcpy(core.a.data(), inputs[rows / size].a[rows % size], sizeof inputs[0].a[0]);
      std::memcpy(core.c.data(), inputs[rows / size].c[rows % size], sizeof inputs[0].c[0]);
    }
    if (!core.b_valid) core.b[0] = chance();
    if (!core.ac_valid) core.a[0] = core.c[0] = chance();
    core.d_ready = goes();
    core.eval();

    auto& row = outputs[results / size].of_rtl[results % size];
    if (was_refused && (!core.d_valid || std::memcmp(row, core.d.data(), sizeof row)))
      fail("a row of D changed before it was taken");
    std::memcpy(row, core.d.data(), sizeof row);
    was_refused = core.d_valid && !core.d_ready;
    const bool takes_column = core.b_valid && core.b_ready, takes_row = core.ac_valid && core.ac_ready;
    if (core.d_valid && core.d_ready) results++, silence = 0;
    if (++silence > longest_silence) fail("the core has stopped");
    tick();
    if (takes_column) columns++, core.b_valid = 0;
    if (takes_row) rows++, core.ac_valid = 0;
  }
  return cycles;
}

int main(int count, char** words) {
  std::FILE *in = count == 4 ? std::fopen(words[1], "rb") : nullptr,
            *out = in ? std::fopen(words[2], "wb") : nullptr;
  if (!out) fail("usage: testbench IN OUT PERCENT");
  std::vector<Inputs> inputs;
  for (Inputs tile; std::fread(&tile, sizeof tile, 1, in);) inputs.push_back(tile);
  std::vector<Outputs> outputs(inputs.size());
  for (size_t n = 0; n < inputs.size(); n++)
    matrix_core(inputs[n].a, inputs[n].b, inputs[n].c, outputs[n].of_c);
  std::printf("%zu\n", drive(inputs, outputs, std::atoi(words[3])));
  return std::fwrite(outputs.data(), sizeof(Outputs), outputs.size(), out) != outputs.size() ||
         std::fclose(out);
}
