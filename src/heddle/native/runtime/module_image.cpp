#include "module_image.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "fat_binary.h"
#include "support/arithmetic.h"
#include "support/failure.h"
#include "support/files.h"

namespace heddle {
namespace {

constexpr char heddle_magic[] = "HEDDLEFB", elf_magic[] = "\177ELF", byte_order_mark[] = "\xef\xbb\xbf";
constexpr char nvidia_magic[] = "\x50\xed\x55\xba", nvidia_wrapper_magic[] = "\xb1\x43\x62\x46";
constexpr char comment_heading[] = "// heddle-fat-binary ";
constexpr unsigned comment_version = 1;
constexpr uint64_t largest_image = 2048 * MiB;

// Reads no further than a terminator, so it is safe on a short string.
bool starts_with(const void* image, const char* magic) {
  return !strncmp(static_cast<const char*>(image), magic, strlen(magic));
}

template <class Integer>
uint64_t field(const Bytes& header, size_t offset) {
  Integer value;
  memcpy(&value, &header[offset], sizeof value);
  return value;
}

[[noreturn]] void cut_short() {
  fail(cudaErrorInvalidKernelImage, "the module is damaged (it is cut short); rebuild it");
}

// A truncated image claims bytes that may not exist. The system copies them here, and reports what would be a
// crash for memcpy.
Bytes copy_carefully(const void* image, uint64_t size) {
  if (size > largest_image) cut_short();
  int ends[2];
  require(!pipe(ends), cudaErrorOperatingSystem);
  const File reader(ends[0]), writer(ends[1]);
  Bytes bytes;
  while (bytes.size() < size) {
    constexpr size_t fits_any_pipe = 4096;
    const size_t done = bytes.size();
    const ssize_t count =
        write(writer, static_cast<const char*>(image) + done, lesser(size - done, fits_any_pipe));
    if (count <= 0) cut_short();
    bytes.resize(done + count);
    require(read(reader, &bytes[done], count) == count, cudaErrorOperatingSystem);
  }
  return bytes;
}

// Zero for text.
uint64_t stated_size(const void* image) {
  if (starts_with(image, heddle_magic)) return greater(24, field<uint64_t>(copy_carefully(image, 24), 16));
  if (starts_with(image, nvidia_magic)) {
    const Bytes header = copy_carefully(image, 16);
    return saturating_multiply_add(1, field<uint16_t>(header, 6), field<uint64_t>(header, 8));
  }
  if (!starts_with(image, elf_magic)) return 0;
  // A cubin ends with its table of segments or with its table of sections.
  const Bytes header = copy_carefully(image, 64);
  auto end_of_table = [&](size_t offset_at, size_t entry_size_at) {
    return saturating_multiply_add(field<uint16_t>(header, entry_size_at),
                                   field<uint16_t>(header, entry_size_at + 2),
                                   field<uint64_t>(header, offset_at));
  };
  return greater(end_of_table(32, 54), end_of_table(40, 58));
}

// Skips all that is not a digit of base 64, and leaves `next` after the comment.
Bytes decode_comment(const char*& next) {
  constexpr char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  Bytes bytes;
  unsigned bits = 0, count = 0;
  for (; *next; next++) {
    if (*next == '\n') {
      if (!starts_with(next, "\n// ")) break;
      next += 3;
    } else if (const char* digit = strchr(digits, *next)) {
      bits = bits << 6 | (digit - digits);
      if ((count += 6) >= 8) bytes.push_back(bits >> (count -= 8));
    }
  }
  return bytes;
}

// The fat binary that `heddle cc -ptx` left in a comment, joined again by the text before it. Empty if that
// text has been changed since, because the CPU's code would then do something else.
Bytes carried_fat_binary(const char* text, const char* comment) {
  unsigned version = 0, architecture, checksum;
  const int found =
      sscanf(comment + strlen(comment_heading), "%u sm_%u %x", &version, &architecture, &checksum);
  check_version("PTX comment", version, comment_version);
  const char* digits = strchr(comment, '\n');
  if (found != 3 || !digits) cut_short();
  Bytes ptx;
  for (const char* next = text; next < comment; next++) {
    if (*next != '\r') ptx.push_back(*next);
  }
  if (crc32(ptx.data(), ptx.size()) != checksum) return {};
  ptx.push_back(0);
  Bytes binary = decode_comment(digits);
  if (digits[strspn(digits, " \t\r\n/")]) return {};  // Something has been appended.
  append_ptx(binary, {architecture, reinterpret_cast<const char*>(ptx.data())});
  return binary;
}

}  // namespace

ModuleImage::ModuleImage(Bytes image) : bytes(std::move(image)) {
  const size_t size = bytes.size();
  bytes.push_back(0);
  const char* text = reinterpret_cast<const char*>(bytes.data());
  if (starts_with(text, byte_order_mark)) {
    bytes.erase(bytes.begin(), bytes.begin() + strlen(byte_order_mark));
  }
  if (starts_with(text, heddle_magic)) {
    bytes.pop_back();
  } else if (starts_with(text, elf_magic) || starts_with(text, nvidia_magic)) {
    if (stated_size(text) > size) cut_short();
    foreign = "a cubin or fat binary that Heddle did not write";
  } else if (const char* comment = strstr(text, comment_heading)) {
    Bytes carried = carried_fat_binary(text, comment);
    if (carried.empty()) {
      foreign = "PTX that was edited after Heddle wrote it";
    } else {
      bytes = std::move(carried);
    }
  } else if (strstr(text, ".version")) {
    foreign = "PTX that Heddle did not write";
  } else {
    fail(cudaErrorInvalidKernelImage, "the module is neither PTX, a cubin nor a fat binary");
  }
  if (!foreign) FatBinary(bytes.data(), bytes.size()).verify();
}

Bytes copy_image(const void* image) {
  require(image);
  if (starts_with(image, nvidia_wrapper_magic)) {
    image = reinterpret_cast<const void*>(field<uint64_t>(copy_carefully(image, 16), 8));
    copy_carefully(image, 16);
  }
  if (const uint64_t size = stated_size(image)) return copy_carefully(image, size);
  const char* text = static_cast<const char*>(image);
  return {text, text + strlen(text)};
}

Bytes read_image(const char* path) {
  require(path);
  const File file(open(path, O_RDONLY | O_CLOEXEC));
  require(file >= 0, cudaErrorFileNotFound);
  Bytes bytes;
  for (unsigned char buffer[16 * KiB];;) {
    const ssize_t count = read(file, buffer, sizeof buffer);
    if (count == 0) return bytes;
    if (count > 0) {
      bytes.insert(bytes.end(), buffer, buffer + count);
    } else if (errno != EINTR) {
      fail(cudaErrorFileNotFound, "cannot read the module %s: %s", path, strerror(errno));
    }
    if (bytes.size() > largest_image)
      fail(cudaErrorInvalidKernelImage, "%s is too large to be a module", path);
  }
}

}  // namespace heddle
