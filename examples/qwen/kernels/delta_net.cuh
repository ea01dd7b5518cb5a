// One token of the gated delta rule (Yang, Kautz and Hatamizadeh, 2024). For each head:
//
//   state = decay * state;  state += outer(key, beta * (value - key @ state));  out = query @ state
#pragma once

#include "config.h"
#include "kernels/common.cuh"

struct DeltaNet {
  int key_heads, value_heads, key_size, value_size;
  float epsilon;
  const float* projected;  // Queries, keys, values and output gates.
  const float* gates;      // Each head's beta, then each head's step, before their activations.
  const float *log_rates, *step_biases, *gain;
  float* state;  // [head][key element][padded value element]
};

// A block has a head, and a thread a column of its state.
__global__ void delta_rule(DeltaNet layer, const Cursor* cursor, Activation out) {
  __shared__ float squares[largest_head / lanes];
  const int head = blockIdx.x, column = threadIdx.x, rows = layer.key_size, pitch = blockDim.x;
  const float* query = layer.projected + head / (layer.value_heads / layer.key_heads) * rows;
  const float* key = query + layer.key_heads * rows;
  const float* value = layer.projected + 2 * layer.key_heads * rows + head * layer.value_size;
  float* state = layer.state + size_t(head) * rows * pitch + column;
  const bool is_inside = column < layer.value_size, is_first = cursor->position == 0;

  float query_squares = 0, key_squares = 0, overlap = 0;
  for (int row = lane(); row < rows; row += lanes)
    query_squares += query[row] * query[row], key_squares += key[row] * key[row],
        overlap += query[row] * key[row];
  const float query_factor = rsqrtf((warp_sum(query_squares) + 1e-6f) * rows),
              key_factor = rsqrtf(warp_sum(key_squares) + 1e-6f);
  const float step = layer.gates[layer.value_heads + head] + layer.step_biases[head];
  const float decay = expf(-expf(layer.log_rates[head]) * (step > 20 ? step : log1pf(expf(step))));

  float recalled = 0, answer = 0;
#pragma unroll 16
  for (int row = 0; row < (is_first ? 0 : rows); ++row)
    recalled += key[row] * state[row * pitch], answer += query[row] * state[row * pitch];
  const float change =
      is_inside ? (value[column] - recalled * decay * key_factor) * sigmoid(layer.gates[head]) * key_factor
                : 0;
  answer = (answer * decay + warp_sum(overlap) * change) * query_factor;

  // Loads go first in batches, since the compiler must assume that a store could change them.
  for (int top = 0; top < rows; top += 16) {
    float updated[16];
#pragma unroll
    for (int n = 0; n < 16; ++n) {
      const int row = min(top + n, rows - 1);
      updated[n] = (is_first ? 0 : state[row * pitch] * decay) + key[row] * change;
    }
#pragma unroll
    for (int n = 0; n < 16; ++n)
      if (top + n < rows) state[(top + n) * pitch] = updated[n];
  }

  const float own_squares = warp_sum(answer * answer);
  if (lane() == 0) squares[column / lanes] = own_squares;
  __syncthreads();
  float sum = 0;
  for (int warp = 0; warp < pitch / lanes; ++warp) sum += squares[warp];
  const float gate =
      is_inside ? layer.gain[column] * silu(value[layer.value_heads * layer.value_size + column]) : 0;
  out.put(head * pitch + column, answer * rsqrtf(sum / layer.value_size + layer.epsilon) * gate);
}
