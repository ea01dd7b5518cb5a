// A checksum of each packet, a byte at a time, through a table in shared memory. A block has 256 threads.
__global__ void crc32(const unsigned char* packets, unsigned* checksums, int n, int length) {
  __shared__ unsigned table[256];
  unsigned entry = threadIdx.x;
  for (int bit = 0; bit < 8; bit++) entry = entry & 1 ? 0xEDB88320u ^ (entry >> 1) : entry >> 1;
  table[threadIdx.x] = entry;
  __syncthreads();
  int packet = blockIdx.x * blockDim.x + threadIdx.x;
  if (packet >= n) return;
  unsigned crc = 0xFFFFFFFFu;
  for (int at = 0; at < length; at++) crc = table[(crc ^ packets[packet * length + at]) & 255] ^ (crc >> 8);
  checksums[packet] = ~crc;
}
