__kernel void crc32(__global const uchar* packets, __global uint* checksums, int n, int length) {
  __local uint table[256];
  uint entry = get_local_id(0);
  for (int bit = 0; bit < 8; bit++) entry = entry & 1 ? 0xEDB88320u ^ (entry >> 1) : entry >> 1;
  table[get_local_id(0)] = entry;
  barrier(CLK_LOCAL_MEM_FENCE);
  int packet = get_global_id(0);
  if (packet >= n) return;
  uint crc = 0xFFFFFFFFu;
  for (int at = 0; at < length; at++) crc = table[(crc ^ packets[packet * length + at]) & 255] ^ (crc >> 8);
  checksums[packet] = ~crc;
}
