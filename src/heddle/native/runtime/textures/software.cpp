#include "textures/software.h"

#include <limits.h>
#include <math.h>

#include <algorithm>

#include "support/arithmetic.h"
#include "support/threads.h"
#include "texture_abi.h"

namespace heddle::software {
namespace {

// The sampler counts texels, and the words that they lie in, with an int.
void require_addressable(size_t texels, const cudaChannelFormatDesc& format, cudaError_t code) {
  if (texels * greater(texel_bytes(format) / 4, 1) > INT_MAX)
    fail(code, "on this device, an array or a texture must be under 2^31 texels and under 8 GiB");
}

class PlainArray final : public Array {
 public:
  PlainArray(TextureMemory& store, const ArrayShape& shape) : Array(shape), store_(store) {
    for (unsigned level = 0; level < greater(shape.levels, 1); level++) {
      const auto [width, height, depth] = shape.size_of(level);
      require_addressable(width * height * depth, shape.format, cudaErrorMemoryAllocation);
      starts_.push_back(bytes_);
      bytes_ += round_up(width * height * depth * texel_bytes(shape.format), 64);
    }
    memory_ = store_.allocate(bytes_);
  }
  ~PlainArray() override { store_.release(memory_, bytes_); }

  Region region(unsigned level, const cudaPos& at) override {
    const cudaExtent size = shape.size_of(level);
    const size_t row = size.width * texel_bytes(shape.format), slice = row * size.height;
    return {memory_ + starts_[level] + at.x + at.y * row + at.z * slice, row, slice, this, at};
  }

 private:
  TextureMemory& store_;
  std::vector<size_t> starts_;
  size_t bytes_ = 0;
  char* memory_;
};

// The memory that a handle points to.
class Record final : public Accessor {
 public:
  Record(TextureMemory& store, size_t bytes) : begin(store.allocate(bytes)), store_(store), bytes_(bytes) {
    handle = uintptr_t(begin);
  }
  ~Record() override { store_.release(begin, bytes_); }

  char* const begin;

 private:
  TextureMemory& store_;
  const size_t bytes_;
};

unsigned bits_of(float value) { return __builtin_bit_cast(unsigned, value); }

// As a card has it: eight significant bits, in units of no less than 2^-14, and a few one unit off.
struct SrgbTable {
  SrgbTable() {
    int errors[256] = {};
    for (int i : {32, 65, 68, 70, 97, 249, 250, 251}) errors[i] = -1;
    for (int i : {33, 66, 184, 186, 252, 253}) errors[i] = 1;
    for (int i = 1; i < 256; i++) {
      const double encoded = i / 255.0;
      const double value = encoded <= 0.04045 ? encoded / 12.92 : pow((encoded + 0.055) / 1.055, 2.4);
      const double unit = fmax(ldexp(1, ilogb(value) - 7), 0x1p-14);
      linear[i] = (rint(value / unit) + errors[i]) * unit;
    }
  }
  float linear[256] = {};
};

HeddleConversion conversion_of(const cudaChannelFormatDesc& format, const cudaTextureDesc& sampling,
                               unsigned channel) {
  if (format.x == 32) return HEDDLE_AS_IT_IS;
  if (format.f == cudaChannelFormatKindFloat) return HEDDLE_FROM_HALF;
  if (sampling.readMode == cudaReadModeElementType) return HEDDLE_AS_IT_IS;
  const bool is_alpha = channel > 0 && channel == channel_count(format) - 1;
  const bool is_srgb = sampling.sRGB && format.x == 8 && format.f == cudaChannelFormatKindUnsigned;
  return is_srgb && !is_alpha ? HEDDLE_FROM_SRGB : HEDDLE_NORMALISE;
}

HeddleTexelFormat describe(const cudaChannelFormatDesc& format, const cudaTextureDesc& sampling) {
  const bool is_signed = format.f == cudaChannelFormatKindSigned;
  HeddleTexelFormat result = {};
  result.channels = channel_count(format);
  result.channel_bits = format.x;
  result.channel_mask = is_signed ? ~0u : ~0u >> (32 - format.x);
  result.bits_log2 = __builtin_ctz(result.channels * format.x);
  result.left = greater(result.bits_log2, 5) - 5;
  result.right = 5 - lesser(result.bits_log2, 5);
  for (unsigned c = 0; c < result.channels; c++) result.conversions[c] = conversion_of(format, sampling, c);
  if (result.conversions[0] == HEDDLE_FROM_SRGB) result.srgb = immortal<SrgbTable>().linear;
  result.largest = ~0u >> (32 - format.x + is_signed);
  result.largest_blend = 0xffff >> is_signed;
  result.widening = format.x == 8 ? 257 + is_signed : 1;
  result.correction = format.x == 8 && is_signed ? 32 : 0;
  return result;
}

float truncated_to_half(float value) {
  if (!isfinite(value) || value == 0) return value;
  const float unit = fmaxf(ldexpf(1, ilogbf(value) - 10), 0x1p-24f);
  return copysignf(fminf(floorf(fabsf(value) / unit) * unit, 65504), value);
}

// The border holds only what a texel could. For integers, the colour's bits are taken as they are.
unsigned border_channel(float colour, const HeddleTexelFormat& format, unsigned channel) {
  const float lowest = format.channel_mask == ~0u ? -1 : 0, clamped = fminf(fmaxf(colour, lowest), 1);
  const unsigned spare = 32 - format.channel_bits;
  switch (format.conversions[channel]) {
    case HEDDLE_FROM_HALF:
      return bits_of(truncated_to_half(colour));
    case HEDDLE_NORMALISE:
      return bits_of(rintf(clamped * format.largest) + 0.0f);
    case HEDDLE_FROM_SRGB:
      return bits_of(*std::min_element(format.srgb, format.srgb + 256, [&](float a, float b) {
        return fabsf(a - clamped) < fabsf(b - clamped);
      }));
    default:
      return int(bits_of(colour) << spare) >> spare & format.channel_mask;
  }
}

constexpr int place_bits = HEDDLE_FRACTION_BITS + 1;

// The bits of fraction that a card keeps of a normalised coordinate.
int normalised_bits(const cudaExtent& size) {
  const size_t longest = greater(greater(size.width, size.height), size.depth);
  return 21 + (longest > 8192) + (longest > 65536);
}

HeddleAxis describe_axis(size_t size, size_t stride, cudaTextureAddressMode mode, int bits) {
  const bool is_normalised = bits > place_bits;
  HeddleAxis axis = {};
  axis.scale = size > 1 || mode == cudaAddressModeBorder ? 1 << bits : 0;
  axis.extra_bits = bits - place_bits;
  axis.wrap_mask = ~0;
  axis.lowest = INT_MIN;
  axis.highest = INT_MAX;
  axis.size = size;
  axis.stride = stride;
  axis.above = (size - 1) * stride;
  if (mode == cudaAddressModeBorder) {
    axis.below = axis.above = -1;
  } else if (is_normalised && mode == cudaAddressModeWrap) {
    axis.repeats = true;
    axis.wrap_mask = (1 << bits) - 1;
    std::swap(axis.below, axis.above);
  } else if (is_normalised && mode == cudaAddressModeMirror) {
    axis.repeats = true;
    axis.mirror_mask = ~0;
  } else {
    axis.lowest = 0;
    axis.highest = (size - 1) << HEDDLE_FRACTION_BITS;
  }
  return axis;
}

// What all levels have in common.
HeddleTexture describe_sampling(const cudaChannelFormatDesc& format, const cudaTextureDesc& sampling,
                                unsigned levels) {
  HeddleTexture texture = {};
  texture.format = describe(format, sampling);
  texture.is_linear = sampling.filterMode == cudaFilterModeLinear;
  texture.is_seamless = texture.is_linear && sampling.seamlessCubemap;
  texture.is_normalised = sampling.normalizedCoords;
  for (unsigned c = 0; c < texture.format.channels; c++)
    texture.border[c] = border_channel(sampling.borderColor[c], texture.format, c);
  texture.blends_levels = sampling.mipmapFilterMode == cudaFilterModeLinear;
  texture.level_bias = sampling.mipmapLevelBias;
  texture.lowest_level = fminf(fmaxf(sampling.minMipmapLevelClamp, 0), levels - 1);
  texture.highest_level = fminf(fmaxf(sampling.maxMipmapLevelClamp, texture.lowest_level), levels - 1);
  texture.default_level =
      fminf(fmaxf(texture.level_bias, texture.lowest_level), texture.highest_level) + 0.5f;
  return texture;
}

void place(HeddleTexture& texture, const Region& region, const cudaExtent& size,
           const cudaTextureDesc& sampling) {
  const size_t texel = size_t(1) << (texture.format.bits_log2 - 3);
  const size_t sizes[] = {size.width, size.height, size.depth};
  const size_t strides[] = {1, region.row_pitch / texel, region.slice_pitch / texel};
  texture.words = reinterpret_cast<const unsigned*>(region.begin);
  const int bits = sampling.normalizedCoords ? normalised_bits(size) : place_bits;
  for (int a = 0; a < 3; a++)
    texture.axes[a] = describe_axis(sizes[a], strides[a], sampling.addressMode[a], bits);
}

HeddleTexture describe_memory(const Texels& texels, cudaTextureDesc sampling) {
  require_addressable(texels.height * texels.pitch / texel_bytes(texels.format), texels.format,
                      cudaErrorInvalidValue);
  if (!texels.height) sampling.normalizedCoords = false;
  HeddleTexture texture = describe_sampling(texels.format, sampling, 1);
  place(texture, {texels.memory, texels.pitch, 0}, {texels.width, greater(texels.height, 1), 1}, sampling);
  return texture;
}

std::vector<HeddleTexture> describe_array(const Texels& texels, cudaTextureDesc sampling,
                                          const cudaResourceViewDesc* view) {
  const ArrayShape& shape = texels.array->shape;
  const unsigned first = texels.level + (view ? view->firstMipmapLevel : 0);
  const unsigned count = view                ? view->lastMipmapLevel - view->firstMipmapLevel + 1
                         : texels.all_levels ? shape.levels
                                             : 1;
  const unsigned faces = shape.flags & cudaArrayCubemap ? 6 : 1;
  if (faces > 1 || texels.all_levels) sampling.normalizedCoords = true;
  if (faces > 1 && sampling.seamlessCubemap) {
    for (auto& mode : sampling.addressMode) mode = cudaAddressModeClamp;
  }
  std::vector<HeddleTexture> levels(count,
                                    describe_sampling(viewed_format(texels.format, view), sampling, count));
  for (unsigned level = 0; level < count; level++) {
    HeddleTexture& texture = levels[level];
    cudaExtent size = shape.size_of(first + level);
    size_t first_layer = 0;
    if (shape.is_stack()) {
      const size_t last_layer = size.depth / faces - 1;
      first_layer = view ? lesser(view->firstLayer, last_layer) : 0;
      texture.last_layer = (view ? lesser(view->lastLayer, last_layer) : last_layer) - first_layer;
      texture.layer_stride = size.width * size.height * faces;
      size.depth = 1;
    }
    // Layers need not start at a word, so a view's first one is an offset in texels.
    texture.origin = first_layer * texture.layer_stride;
    place(texture, texels.array->region(first + level, {}), size, sampling);
  }
  return levels;
}

}  // namespace

std::unique_ptr<Array> create_array(TextureMemory& store, const ArrayShape& shape) {
  return std::make_unique<PlainArray>(store, shape);
}

std::unique_ptr<Accessor> create_texture(TextureMemory& store, const Texels& texels,
                                         const cudaTextureDesc& sampling, const cudaResourceViewDesc* view) {
  std::vector<HeddleTexture> levels =
      texels.array ? describe_array(texels, sampling, view) : std::vector{describe_memory(texels, sampling)};
  const size_t bytes = levels.size() * sizeof(HeddleTexture);
  const float* const table = levels[0].format.srgb;  // Kernels need a copy where they can reach it.
  auto record = std::make_unique<Record>(store, bytes + (table ? sizeof(SrgbTable) : 0));
  if (table) {
    store.write(record->begin + bytes, table, sizeof(SrgbTable));
    for (HeddleTexture& level : levels) level.format.srgb = reinterpret_cast<float*>(record->begin + bytes);
  }
  store.write(record->begin, levels.data(), bytes);
  return record;
}

std::unique_ptr<Accessor> create_surface(TextureMemory& store, Array& array, unsigned level) {
  const Region region = array.region(level, {});
  const cudaExtent size = array.shape.size_of(level);
  if (region.slice_pitch * size.depth > INT_MAX)
    fail(cudaErrorNotSupported, "on this device, a surface must be under 2 GiB");
  const HeddleSurface surface = {region.begin, int(region.row_pitch), int(size.height), int(size.depth)};
  auto record = std::make_unique<Record>(store, sizeof surface);
  store.write(record->begin, &surface, sizeof surface);
  return record;
}

// Those of compute capability 9.0. Each row has the attribute of a width, which the other dimensions' follow.
int texture_limit(cudaDeviceAttr attribute) {
  constexpr struct {
    cudaDeviceAttr first;
    int sizes[3];
  } rows[] = {
      {cudaDevAttrMaxTexture1DWidth, {131072}},
      {cudaDevAttrMaxTexture1DLinearWidth, {1 << 28}},
      {cudaDevAttrMaxTexture1DMipmappedWidth, {32768}},
      {cudaDevAttrMaxTexture1DLayeredWidth, {32768, 2048}},
      {cudaDevAttrMaxTexture2DWidth, {131072, 65536}},
      {cudaDevAttrMaxTexture2DLinearWidth, {131072, 65000, 2097120}},
      {cudaDevAttrMaxTexture2DMipmappedWidth, {32768, 32768}},
      {cudaDevAttrMaxTexture2DGatherWidth, {32768, 32768}},
      {cudaDevAttrMaxTexture2DLayeredWidth, {32768, 32768, 2048}},
      {cudaDevAttrMaxTexture3DWidth, {16384, 16384, 16384}},
      {cudaDevAttrMaxTexture3DWidthAlt, {8192, 8192, 32768}},
      {cudaDevAttrMaxTextureCubemapWidth, {32768}},
      {cudaDevAttrMaxTextureCubemapLayeredWidth, {32768, 2046}},
      {cudaDevAttrMaxSurface1DWidth, {32768}},
      {cudaDevAttrMaxSurface1DLayeredWidth, {32768, 2048}},
      {cudaDevAttrMaxSurface2DWidth, {131072, 65536}},
      {cudaDevAttrMaxSurface2DLayeredWidth, {32768, 32768, 2048}},
      {cudaDevAttrMaxSurface3DWidth, {16384, 16384, 16384}},
      {cudaDevAttrMaxSurfaceCubemapWidth, {32768}},
      {cudaDevAttrMaxSurfaceCubemapLayeredWidth, {32768, 2046}},
  };
  for (const auto& row : rows) {
    const unsigned dimension = attribute - row.first;
    if (dimension < 3 && row.sizes[dimension]) return row.sizes[dimension];
  }
  return 0;
}

}  // namespace heddle::software
