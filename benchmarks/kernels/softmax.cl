#define BLOCK 256

__kernel void softmax(__global const float* in, __global float* out, int columns) {
  __local float partial[BLOCK];
  int tid = get_local_id(0);
  in += get_group_id(0) * columns;
  out += get_group_id(0) * columns;

  float largest = -INFINITY;
  for (int i = tid; i < columns; i += BLOCK) largest = fmax(largest, in[i]);
  partial[tid] = largest;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int stride = BLOCK / 2; stride > 0; stride >>= 1) {
    if (tid < stride) partial[tid] = fmax(partial[tid], partial[tid + stride]);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  largest = partial[0];
  barrier(CLK_LOCAL_MEM_FENCE);

  float sum = 0.0f;
  for (int i = tid; i < columns; i += BLOCK) {
    float weight = exp(in[i] - largest);
    out[i] = weight;
    sum += weight;
  }
  partial[tid] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int stride = BLOCK / 2; stride > 0; stride >>= 1) {
    if (tid < stride) partial[tid] += partial[tid + stride];
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  float scale = 1.0f / partial[0];
  for (int i = tid; i < columns; i += BLOCK) out[i] *= scale;
}
