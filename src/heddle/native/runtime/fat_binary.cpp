#include "fat_binary.h"

#include <string.h>

#include "abi.h"
#include "recovery/launch.h"
#include "support/arithmetic.h"
#include "support/failure.h"

namespace heddle {
namespace {

constexpr uint32_t tag(const char (&name)[5]) {
  return name[0] | name[1] << 8 | name[2] << 16 | name[3] << 24;
}

constexpr uint32_t format_version = 1, plan_version = 1, recovery_version = 1, shader_version = 1;
constexpr uint32_t kernels_tag = tag("KERN"), ptx_tag = tag("PTX "), cpu_tag = tag("CPU "),
                   plan_tag = tag("PLAN"), recovery_tag = tag("RECV"), library_tag = tag("LIBR"),
                   shaders_tag = tag("SHDR"), architecture_tag = tag("ARCH");
constexpr uint64_t max_parameter_bytes = 32764;

[[noreturn]] void damaged(const char* detail) {
  fail(cudaErrorInvalidKernelImage, "the fat binary is damaged (%s); rebuild it", detail);
}

struct CrcTable {
  uint32_t remainders[256] = {};
  constexpr CrcTable() {
    for (uint32_t byte = 0; byte < 256; byte++) {
      uint32_t value = byte;
      for (int bit = 0; bit < 8; bit++) value = value >> 1 ^ (value & 1 ? 0xedb88320 : 0);
      remainders[byte] = value;
    }
  }
};

}  // namespace

void check_version(const char* what, uint32_t found, uint32_t known) {
  if (found <= known) return;
  fail(cudaErrorInvalidKernelImage,
       "the fat binary has %s version %u, but this Heddle reads %u; upgrade Heddle", what, found, known);
}

uint32_t crc32(const unsigned char* bytes, size_t size) {
  static constexpr CrcTable table;
  uint32_t crc = ~0u;
  for (size_t i = 0; i < size; i++) crc = crc >> 8 ^ table.remainders[(crc ^ bytes[i]) & 0xff];
  return ~crc;
}

// Reads forwards through bytes, and reports running off their end as damage.
class FatBinary::Cursor {
 public:
  Cursor(const unsigned char* bytes, size_t size) : next_(bytes), left_(size) {}

  const unsigned char* take(uint64_t count) {
    if (count > left_) damaged("it is cut short");
    left_ -= count;
    next_ += count;
    return next_ - count;
  }

  template <class Integer = uint32_t>
  Integer word() {
    Integer value;
    memcpy(&value, take(sizeof value), sizeof value);
    return value;
  }

  const char* text() {
    const uint64_t length = word();
    const unsigned char* characters = take(length + 1);
    if (characters[length]) damaged("a string has no terminator");
    return reinterpret_cast<const char*>(characters);
  }

 private:
  const unsigned char* next_;
  size_t left_;
};

FatBinary::Cursor FatBinary::Section::open() const {
  if (crc32(payload, size) != checksum) damaged("a checksum does not match");
  return {payload, size};
}

FatBinary::FatBinary(const unsigned char* bytes, size_t size) {
  Cursor cursor(bytes, size);
  if (size < 8 || memcmp(cursor.take(8), "HEDDLEFB", 8)) {
    fail(cudaErrorInvalidKernelImage, "this is not a Heddle fat binary; rebuild it with heddle cc");
  }
  check_version("format", cursor.word(), format_version);
  uint32_t count = cursor.word();
  if (cursor.word<uint64_t>() > size) damaged("it is cut short");
  while (count--) {
    Section section;
    section.tag = cursor.word();
    section.checksum = cursor.word();
    section.size = cursor.word<uint64_t>();
    section.payload = cursor.take(section.size);
    cursor.take(-section.size % 8);
    sections_.push_back(section);
  }
}

std::vector<KernelInfo> FatBinary::kernels() const {
  for (const Section& section : sections_) {
    if (section.tag != kernels_tag) continue;
    Cursor cursor = section.open();
    check_version("kernel ABI", cursor.word(), HEDDLE_ABI_VERSION);
    std::vector<KernelInfo> kernels;
    for (uint32_t count = cursor.word(); count--;) {
      KernelInfo kernel = {cursor.text(), cursor.word(), 0, {}, architecture()};
      for (uint32_t parameters = cursor.word(); parameters--;) {
        const Parameter parameter = {cursor.word(), cursor.word()};
        const uint64_t end = uint64_t(parameter.offset) + parameter.size;
        if (end > max_parameter_bytes) {
          fail(cudaErrorInvalidKernelImage, "the parameters of %s take more than CUDA's 32764 bytes",
               Demangled(kernel.name).c_str());
        }
        kernel.parameter_bytes = greater(kernel.parameter_bytes, end);
        kernel.parameters.push_back(parameter);
      }
      kernels.push_back(std::move(kernel));
    }
    attach_recoveries(*this, kernels);
    return kernels;
  }
  damaged("it has no table of kernels");
}

uint32_t FatBinary::architecture() const {
  for (const Section& section : sections_) {
    if (section.tag == architecture_tag) return section.open().word();
  }
  return 0;
}

std::vector<PtxImage> FatBinary::ptx() const {
  std::vector<PtxImage> images;
  for (const Section& section : sections_) {
    if (section.tag != ptx_tag) continue;
    Cursor cursor = section.open();
    images.push_back({cursor.word(), cursor.text()});
  }
  return images;
}

bool FatBinary::has_ptx() const {
  for (const Section& section : sections_) {
    if (section.tag == ptx_tag) return true;
  }
  return false;
}

CpuImage FatBinary::cpu() const {
  for (const Section& section : sections_) {
    if (section.tag != cpu_tag) continue;
    Cursor cursor = section.open();
    CpuImage image = {cursor.text(), cursor.word(), nullptr};
    image.shared_object = cursor.take(image.bytes);
    return image;
  }
  return {};
}

std::vector<ShaderImage> FatBinary::shaders(const char* target) const {
  std::vector<ShaderImage> images;
  for (const Section& section : sections_) {
    if (section.tag != shaders_tag) continue;
    Cursor cursor = section.open();
    check_version("shader ABI", cursor.word(), shader_version);
    if (ShaderImage image = read_shaders(cursor); !strcmp(image.target, target))
      images.push_back(std::move(image));
  }
  return images;
}

ShaderImage FatBinary::read_shaders(Cursor& cursor) {
  ShaderImage image = {cursor.text(), {}, {}, {}, {}};
  auto word = [&] { return cursor.word(); };
  auto data = [&]() -> ShaderImage::Data {
    const uint32_t size = word();
    return {cursor.take(size), size};
  };
  auto check_place = [&](uint32_t segment, uint64_t offset, uint64_t size) {
    if (segment >= image.segments.size() || offset + size > image.segments[segment].size)
      damaged("a variable lies outside its segment");
  };
  for (uint32_t count = word(); count--;) {
    image.segments.push_back({word(), word(), data()});
    check_place(image.segments.size() - 1, 0, image.segments.back().data.size);
  }
  for (uint32_t count = word(); count--;) {
    const ShaderImage::Relocation relocation = {word(), word(), word(), cursor.word<int32_t>()};
    check_place(relocation.segment, relocation.position, sizeof(void*));
    check_place(relocation.target, 0, 0);
    image.relocations.push_back(relocation);
  }
  for (uint32_t count = word(); count--;) {
    const ShaderImage::Variable variable = {cursor.text(), word(), word(), word()};
    check_place(variable.segment, variable.offset, variable.size);
    image.variables.push_back(variable);
  }
  for (uint32_t count = word(); count--;) {
    ShaderImage::Kernel kernel = {cursor.text(), cursor.text(), word(),           word(),
                                  word(),        word(),        {word(), word()}, {}};
    for (uint32_t pieces = word(); pieces--;) kernel.pieces.push_back({word(), word(), data()});
    image.kernels.push_back(std::move(kernel));
  }
  return image;
}

PlanImage FatBinary::read_plan(Cursor& cursor) {
  check_version("plan", cursor.word(), plan_version);
  PlanImage plan = {cursor.text(), cursor.word(), {}};
  for (uint32_t count = cursor.word(); count--;) {
    PlanStep step = {cursor.word(), cursor.word<int64_t>(), {}, nullptr};
    for (uint32_t operands = cursor.word(); operands--;) step.operands.push_back(cursor.word());
    step.name = cursor.text();
    plan.steps.push_back(std::move(step));
  }
  return plan;
}

PlanImage FatBinary::plan(const char* name) const {
  for (const Section& section : sections_) {
    if (section.tag != plan_tag) continue;
    Cursor cursor = section.open();
    if (PlanImage plan = read_plan(cursor); !strcmp(plan.name, name)) return plan;
  }
  fail(cudaErrorSymbolNotFound, "the module has no plan '%s'", name);
}

std::vector<RecoveryImage> FatBinary::recoveries() const {
  std::vector<RecoveryImage> images;
  for (const Section& section : sections_) {
    if (section.tag != recovery_tag) continue;
    Cursor cursor = section.open();
    if (cursor.word() > recovery_version) continue;
    RecoveryImage image = {cursor.text(),
                           cursor.text(),
                           cursor.text(),
                           cursor.word(),
                           cursor.word(),
                           cursor.word(),
                           cursor.word(),
                           cursor.word(),
                           {},
                           {}};
    for (uint32_t count = cursor.word(); count--;)
      image.fields.push_back({cursor.word(), cursor.word(), cursor.word()});
    for (int i = 0; i < 3 && !*image.refusal; i++) image.plans.push_back(read_plan(cursor));
    images.push_back(std::move(image));
  }
  return images;
}

std::vector<unsigned char> FatBinary::library(const char* name) const {
  for (const Section& section : sections_) {
    if (section.tag != library_tag || strcmp(Cursor(section.payload, section.size).text(), name)) continue;
    Cursor cursor = section.open();
    cursor.text();
    const uint32_t size = cursor.word();
    const unsigned char* bytes = cursor.take(size);
    return {bytes, bytes + size};
  }
  damaged("a recovered kernel's GEMM is missing");
}

void FatBinary::verify() const {
  for (const Section& section : sections_) section.open();
}

void append_ptx(std::vector<unsigned char>& binary, const PtxImage& image) {
  FatBinary(binary.data(), binary.size());  // Fails unless there is a header to change.
  struct {
    uint32_t section_count;
    uint64_t size;
  } __attribute__((packed)) header;
  constexpr size_t header_at = 12;
  memcpy(&header, &binary[header_at], sizeof header);

  const uint32_t length = strlen(image.text);
  struct {
    uint32_t tag, checksum;
    uint64_t size;
    uint32_t architecture, length;
  } section = {ptx_tag, 0, 8 + length + 1, image.architecture, length};
  const size_t start = binary.size(), payload = start + 16;
  binary.resize(payload + round_up(section.size, 8));
  memcpy(&binary[start], &section, sizeof section);
  memcpy(&binary[start + sizeof section], image.text, length);
  section.checksum = crc32(&binary[payload], section.size);
  memcpy(&binary[start], &section, sizeof section);

  header = {header.section_count + 1, binary.size()};
  memcpy(&binary[header_at], &header, sizeof header);
}

void KernelInfo::pack(void* const* arguments, char* buffer) const {
  for (const Parameter& parameter : parameters)
    memcpy(buffer + parameter.offset, *arguments++, parameter.size);
}

}  // namespace heddle
