// From a token to its embedding, from scores to experts, and from logits to a token.
#pragma once

#include "config.h"
#include "kernels/products.cuh"

constexpr int choosing_threads = 512;

// A warp for each group of columns.
__global__ void embed(Matrix table, const Cursor* cursor, Residual residual) {
  const size_t at = size_t(cursor->token / lanes) * table.groups + blockIdx.x;
  const int row = cursor->token % lanes;
  float value;
  if (table.has_four_bits) {
    const FourBitGroup& group = static_cast<const FourBitGroup*>(table.data)[at];
    value = (int(group.words[lane() / 8][row] >> lane() % 8 * 4 & 15) - 8) * __half2float(group.scales[row]);
  } else {
    value = __uint_as_float(static_cast<const Bfloat16Group*>(table.data)[at].words[lane() / 2][row] >>
                            lane() % 2 * 16 << 16);
  }
  residual.put(blockIdx.x * lanes + lane(), value);
}

// One block, with a thread for each expert, which counts those that beat it. The last score is the shared
// expert's.
__global__ void __launch_bounds__(most_experts)
    route(const float* scores, int experts, int active, int slots, Routes routes) {
  __shared__ float all[most_experts], best[most_slots];
  const int own = threadIdx.x;
  if (own < experts) all[own] = fmaxf(scores[own], -INFINITY);  // A NaN would have no rank.
  __syncthreads();
  if (own < experts) {
    int rank = 0;
    for (int other = 0; other < experts; ++other)
      rank += (all[other] > all[own]) | ((all[other] == all[own]) & (other < own));
    if (rank < active) routes.experts[rank] = own, best[rank] = all[own];
  }
  __syncthreads();
  if (own < active) {
    float total = 0;
    for (int slot = 0; slot < active; ++slot) total += expf(best[slot] - best[0]);
    routes.weights[own] = expf(best[own] - best[0]) / total;
  } else if (own < slots) {
    routes.experts[own] = experts + own - active, routes.weights[own] = sigmoid(scores[experts]);
  }
}

// One block. The largest logit after Gumbel noise is a draw from the softmax, so sampling needs no sums.
__global__ void __launch_bounds__(choosing_threads)
    choose_token(const float* logits, int count, float temperature, uint32_t seed, Cursor* cursor) {
  __shared__ float peaks[choosing_threads];
  __shared__ int tokens[choosing_threads];
  const uint32_t stream = scrambled(scrambled(seed) + cursor->position);
  const int own = threadIdx.x;
  float peak = -INFINITY;
  int token = -1;  // It stays so if every logit is NaN.
#pragma unroll 8
  for (int at = own; at < count; at += choosing_threads) {
    float score = logits[at];
    if (temperature > 0)
      score -= temperature * logf(-logf(((scrambled(stream + at) >> 9) + 0.5f) / (1 << 23)));
    if (score > peak) peak = score, token = at;
  }
  for (int half = choosing_threads / 2; half; half /= 2) {
    if (own >= half && own < 2 * half) peaks[own] = peak, tokens[own] = token;
    __syncthreads();
    if (own < half && (peaks[own + half] > peak || (peaks[own + half] == peak && tokens[own + half] < token)))
      peak = peaks[own + half], token = tokens[own + half];
  }
  if (own == 0) cursor->token = token;
}
