// Attention of one token to all before it. A block is one warp.
#pragma once

#include "config.h"
#include "kernels/common.cuh"

struct Attention {
  int heads, key_heads, size, context, rotary_pairs;
  bool is_gated;
  float epsilon;
  float* projected;  // Each head's query and perhaps its gate, then the keys, then the values.
  const float *query_gain, *key_gain, *frequencies;
  __half* keys;    // [head][position / 32][element][position % 32], so that a lane has a position.
  __half* values;  // [head][position][element], so that a lane has an element.
  float* parts;    // For each head and split: the weighted values, the peak score and the sum of weights.
  int splits;

  __device__ float* query(int head) const { return projected + head * size * (1 + is_gated); }
  __device__ float* part(int head, int split) const { return parts + (head * splits + split) * (size + 2); }
  __device__ size_t cached(int key_head, int position) const {
    return (size_t(key_head) * context + position) * size;
  }
};

// Normalises and rotates one head of the query, in place, or of the key, into the cache beside its value.
__global__ void rotate(Attention layer, const Cursor* cursor) {
  __shared__ float head[largest_head];
  const int key_head = int(blockIdx.x) - layer.heads, position = cursor->position, pairs = layer.rotary_pairs;
  float* own = key_head < 0 ? layer.query(blockIdx.x) : layer.query(layer.heads) + key_head * layer.size;
  const float* gain = key_head < 0 ? layer.query_gain : layer.key_gain;
  float squares = 0;
  for (int at = lane(); at < layer.size; at += lanes) squares += own[at] * own[at];
  const float factor = rsqrtf(warp_sum(squares) / layer.size + layer.epsilon);
  for (int at = lane(); at < layer.size; at += lanes) head[at] = gain ? own[at] * factor * gain[at] : own[at];
  __syncthreads();
  for (int at = lane(); at < pairs; at += lanes) {
    float sine, cosine;
    sincosf(position * layer.frequencies[at], &sine, &cosine);
    const float first = head[at], second = head[at + pairs];
    head[at] = first * cosine - second * sine, head[at + pairs] = second * cosine + first * sine;
  }
  __syncthreads();
  for (int at = lane(); at < layer.size; at += lanes) {
    if (key_head < 0) {
      own[at] = head[at] * rsqrtf(layer.size);
    } else {
      layer.keys[layer.cached(key_head, position / lanes * lanes) + at * lanes + position % lanes] =
          __float2half(head[at]);
      layer.values[layer.cached(key_head, position) + at] =
          __float2half(own[layer.key_heads * layer.size + at]);
    }
  }
}

// The sum of factors[n] * halves[n * stride], in four chains.
__device__ inline float dot_halves(const float* factors, const __half* halves, int stride, int count) {
  float sums[4] = {};
  int n = 0;
#pragma unroll 16
  for (; n + 4 <= count; n += 4)
    for (int k = 0; k < 4; ++k) sums[k] += factors[n + k] * __half2float(halves[(n + k) * stride]);
  for (; n < count; ++n) sums[0] += factors[n] * __half2float(halves[n * stride]);
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

// Head blockIdx.x attends to every gridDim.y-th run of 32 positions, by the online softmax.
__global__ void attend(Attention layer, const Cursor* cursor) {
  __shared__ float weights[lanes], sums[largest_head];
  const int head = blockIdx.x, key_head = head / (layer.heads / layer.key_heads),
            length = cursor->position + 1;
  if (int(blockIdx.y) * lanes >= length) return;
  for (int at = lane(); at < layer.size; at += lanes) sums[at] = 0;
  float peak = -INFINITY, total = 0;
  for (int start = blockIdx.y * lanes; start < length; start += gridDim.y * lanes) {
    const size_t cached = layer.cached(key_head, start);
    const float product = dot_halves(layer.query(head), layer.keys + cached + lane(), lanes, layer.size);
    const float score = start + lane() < length ? product : -INFINITY,
                new_peak = fmaxf(peak, warp_max(score));
    const float kept = expf(peak - new_peak);
    peak = new_peak;
    total = total * kept + (weights[lane()] = expf(score - peak));
    __syncthreads();
    for (int at = lane(); at < layer.size; at += lanes)
      sums[at] = sums[at] * kept +
                 dot_halves(weights, layer.values + cached + at, layer.size, min(length - start, lanes));
    __syncthreads();
  }
  float* part = layer.part(head, blockIdx.y);
  for (int at = lane(); at < layer.size; at += lanes) part[at] = sums[at];
  total = warp_sum(total);
  if (lane() == 0) part[layer.size] = peak, part[layer.size + 1] = total;
}

// Puts the splits together, for group blockIdx.y of head blockIdx.x. Each head's output is padded to whole
// groups.
__global__ void merge_splits(Attention layer, const Cursor* cursor, Activation out) {
  const int head = blockIdx.x, at = blockIdx.y * lanes + lane(),
            splits = min(groups_of(cursor->position + 1), layer.splits);
  float result = 0;
  if (at < layer.size) {
    float peak = -INFINITY, total = 0;
    for (int split = 0; split < splits; ++split) peak = fmaxf(peak, layer.part(head, split)[layer.size]);
    for (int split = 0; split < splits; ++split) {
      const float *part = layer.part(head, split), weight = expf(part[layer.size] - peak);
      result += weight * part[at], total += weight * part[layer.size + 1];
    }
    result *= (layer.is_gated ? sigmoid(layer.query(head)[layer.size + at]) : 1) / total;
  }
  out.put(head * padded(layer.size) + at, result);
}
