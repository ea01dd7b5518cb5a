/* Holds the library to a recurrence in doubles, and its steps to its full pass. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mamba2.h"

enum { LENGTH = 77, HEADS = 2, HEAD = 40, STATE = 16 };
#define BYTES(array) (const uint8_t*)(array), sizeof(array)
#define FLOATS(array) (float*)(array), sizeof(array) / (sizeof(float))

static uint8_t x[LENGTH][HEADS][HEAD], b[LENGTH][STATE], c[LENGTH][STATE];
static float dt[LENGTH][HEADS], a[HEADS] = {-0.5f, -4}, d[HEADS] = {1, -2};
static float y[LENGTH][HEADS][HEAD], state[HEADS][STATE][HEAD];
static float stepped_y[LENGTH][HEADS][HEAD], stepped_state[HEADS][STATE][HEAD];

static double e4m3(uint8_t bits) {
  const int exponent = bits >> 3 & 15, mantissa = bits & 7;
  return (bits & 128 ? -1 : 1) * (exponent ? ldexp(8 + mantissa, exponent - 10) : ldexp(mantissa, -9));
}

static void fill(void* bytes, size_t count) {
  for (size_t i = 0; i < count; ++i) ((uint8_t*)bytes)[i] = rand() & 0xbf; /* Below 2, and so never NaN. */
}

static void require(int condition, const char* complaint) {
  if (condition) return;
  fprintf(stderr, "%s\n", complaint);
  exit(1);
}

int main(void) {
  fill(x, sizeof x), fill(b, sizeof b), fill(c, sizeof c);
  for (int i = 0; i < LENGTH * HEADS; ++i) dt[i / HEADS][i % HEADS] = rand() % 100 / 200.0f;

  const heddle_launch launch = {{4, 1, 1}, {32, 1, 1}, 0};
  require(!mamba2_forward_fp8(launch, 1, HEADS, 1, HEAD, STATE, LENGTH, BYTES(x), FLOATS(dt), FLOATS(a),
                              BYTES(b), BYTES(c), FLOATS(d), 2, 1, 0.5f, FLOATS(state), FLOATS(y)),
          mamba2_last_error());
  for (int t = 0; t < LENGTH; ++t) {
    require(!mamba2_step_fp8(launch, 1, HEADS, 1, HEAD, STATE, BYTES(x[t]), FLOATS(dt[t]), FLOATS(a),
                             BYTES(b[t]), BYTES(c[t]), FLOATS(d), 2, 1, 0.5f, FLOATS(stepped_state),
                             FLOATS(stepped_y[t])),
            mamba2_last_error());
  }
  require(!memcmp(y, stepped_y, sizeof y) && !memcmp(state, stepped_state, sizeof state), "the steps differ");

  static double exact[HEADS][STATE][HEAD];
  for (int i = 0; i < LENGTH * HEADS * HEAD; ++i) {
    const int t = i / (HEADS * HEAD), h = i / HEAD % HEADS, p = i % HEAD;
    const double input = 2 * e4m3(x[t][h][p]);
    double output = d[h] * input;
    for (int n = 0; n < STATE; ++n) {
      exact[h][n][p] = exp((double)dt[t][h] * a[h]) * exact[h][n][p] + dt[t][h] * input * e4m3(b[t][n]);
      output += exact[h][n][p] * 0.5 * e4m3(c[t][n]);
    }
    require(fabs(output - y[t][h][p]) < 1e-5, "the full pass is wrong");
  }

  require(mamba2_step_fp8(launch, 1, HEADS, 1, HEAD, STATE, BYTES(x), FLOATS(dt[0]), FLOATS(a), BYTES(b[0]),
                          BYTES(c[0]), FLOATS(d), 2, 1, 0.5f, FLOATS(state), FLOATS(y[0])) &&
              strstr(mamba2_last_error(), "`x` has the wrong length"),
          "a wrong length was not refused");
  printf("%d tokens are right\n", LENGTH);
}
