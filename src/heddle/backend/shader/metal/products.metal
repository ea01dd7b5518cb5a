// A B + C, by the whole SIMD group. A lane has two neighbours in a row of each, and those of C in one ulong.
inline ulong multiply_8x8(float a0, float a1, float b0, float b1, ulong c) {
  simdgroup_float8x8 left, right, addend, sum;
  left.thread_elements()[0] = a0;
  left.thread_elements()[1] = a1;
  right.thread_elements()[0] = b0;
  right.thread_elements()[1] = b1;
  addend.thread_elements()[0] = as_type<float>(uint(c));
  addend.thread_elements()[1] = as_type<float>(uint(c >> 32));
  simdgroup_multiply_accumulate(sum, left, right, addend);
  const float low = sum.thread_elements()[0], high = sum.thread_elements()[1];
  return as_type<uint>(low) | ulong(as_type<uint>(high)) << 32;
}
