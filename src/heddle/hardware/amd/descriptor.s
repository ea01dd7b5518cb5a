.amdgcn_target "amdgcn-amd-amdhsa--$processor"
.text
.globl $name
.p2align 8
.type $name,@function
$name:
$code

.rodata
.p2align 6
.amdhsa_kernel $name
    .amdhsa_group_segment_fixed_size $lds_bytes
    .amdhsa_kernarg_size 36
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_system_sgpr_workgroup_id_y 1
    .amdhsa_next_free_vgpr $vectors
    .amdhsa_next_free_sgpr $scalars
    .amdhsa_accum_offset $vectors
    .amdhsa_float_denorm_mode_32 3
.end_amdhsa_kernel

.amdgpu_metadata
---
amdhsa.version: [1, 2]
amdhsa.target: amdgcn-amd-amdhsa--$processor
amdhsa.kernels:
  - .name: $name
    .symbol: $name.kd
    .args:
      - {.name: a, .offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.name: b, .offset: 8, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.name: c, .offset: 16, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.name: rows, .offset: 24, .size: 4, .value_kind: by_value}
      - {.name: columns, .offset: 28, .size: 4, .value_kind: by_value}
      - {.name: depth, .offset: 32, .size: 4, .value_kind: by_value}
    .kernarg_segment_size: 36
    .kernarg_segment_align: 8
    .group_segment_fixed_size: $lds_bytes
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .max_flat_workgroup_size: $threads
    .sgpr_count: $all_scalars
    .vgpr_count: $vectors
...
.end_amdgpu_metadata
