#include "checkpoint.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdint>
#include <set>

#include "text/json.h"

namespace {

constexpr uint64_t longest_header = 100 << 20;

size_t element_bytes(const std::string& type) {
  return type == "F32" ? 4 : type == "BF16" || type == "F16" ? 2 : 0;
}

bool read_whole(int file, void* out, size_t bytes, size_t offset) {
  for (ssize_t got; bytes; bytes -= got, offset += got, out = static_cast<char*>(out) + got)
    if ((got = pread(file, out, bytes, offset)) <= 0) return false;
  return true;
}

float from_half(uint16_t bits) {
  const int exponent = bits >> 10 & 31, mantissa = bits & 1023;
  const float size = exponent == 31
                         ? (mantissa ? NAN : INFINITY)
                         : std::ldexp(float(mantissa + 1024 * (exponent > 0)), std::max(exponent, 1) - 25);
  return bits >> 15 ? -size : size;
}

std::string spelt(const std::vector<long long>& shape) {
  std::string text;
  for (long long extent : shape) text += (text.empty() ? "" : ", ") + std::to_string(extent);
  return '[' + text + ']';
}

}  // namespace

void Tensor::read(size_t first, size_t count, float* out) const {
  const size_t size = element_bytes(type);
  std::vector<uint16_t> narrow(size == 2 ? count : 0);
  if (!read_whole(*file, size == 2 ? static_cast<void*>(narrow.data()) : out, count * size,
                  offset + first * size))
    fail("cannot read ", path);
  if (type == "F16") std::transform(narrow.begin(), narrow.end(), out, from_half);
  if (type != "BF16") return;
  for (size_t i = 0; i < count; ++i) {
    const uint32_t bits = uint32_t(narrow[i]) << 16;
    memcpy(&out[i], &bits, sizeof bits);
  }
}

Checkpoint::Checkpoint(const std::string& folder) : folder_(folder) {
  const std::string index_path = folder + "/model.safetensors.index.json";
  std::set<std::string> names;
  if (const Value index = read_optional_json(index_path); index.is_missing()) {
    names.insert("model.safetensors");
  } else {
    within(index_path, [&] {
      for (const auto& entry : index["weight_map"].object()) names.insert(entry.second.text());
    });
  }
  for (const std::string& name : names) within(folder + '/' + name, [&] { add_file(folder + '/' + name); });
}

void Checkpoint::add_file(const std::string& path) {
  const std::shared_ptr<const int> file(new int(open(path.c_str(), O_RDONLY)),
                                        [](const int* own) { close(*own), delete own; });
  if (*file < 0) fail(strerror(errno));
  uint64_t header_bytes;
  if (!read_whole(*file, &header_bytes, sizeof header_bytes, 0)) fail("the file is truncated");
  if (header_bytes > longest_header) fail("this is no safetensors file");
  std::string header(header_bytes, 0);
  if (!read_whole(*file, header.data(), header_bytes, sizeof header_bytes)) fail("the file is truncated");
  const long long start = sizeof header_bytes + header_bytes, size = lseek(*file, 0, SEEK_END);

  const Value entries = JsonReader::read(header);
  for (auto [name, entry] : entries.object()) {
    if (name == "__metadata__") continue;
    const List& offsets = entry["data_offsets"].list();
    if (offsets.size() != 2 || offsets[0].integer() < 0) fail("the offsets of ", name, " are damaged");
    const long long begin = start + offsets[0].integer(), end = start + offsets[1].integer();
    if (end > size) fail("the file is truncated: it has ", size, " bytes, and ", name, " ends at ", end);
    Tensor tensor{path, entry["dtype"].text(), file, size_t(begin), {}};
    double bytes = element_bytes(tensor.type);
    for (const Value& extent : entry["shape"].list()) bytes *= tensor.shape.emplace_back(extent.integer());
    if (bytes && bytes != end - begin) fail("the size of ", name, " does not fit its shape");
    for (const std::string prefix : {"model.", "language_model."})
      name.erase(0, name.rfind(prefix, 0) ? 0 : prefix.size());
    tensors_[name] = tensor;
  }
}

const Tensor& Checkpoint::find(const std::string& name, const std::vector<long long>& shape) const {
  if (!has(name)) fail("the weights in ", folder_, " lack ", name);
  const Tensor& tensor = tensors_.at(name);
  if (tensor.shape != shape)
    fail(tensor.path, ": ", name, " has the shape ", spelt(tensor.shape), ", and config.json implies ",
         spelt(shape));
  if (!element_bytes(tensor.type))
    fail(tensor.path, ": ", name, " holds ", tensor.type, "; only BF16, F16 and F32 are supported");
  return tensor;
}
