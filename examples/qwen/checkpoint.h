// The tensors of a model's folder: model.safetensors, or the shards that its index names.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

// It is read a piece at a time and never mapped, so that loading takes little memory besides the device's.
struct Tensor {
  std::string path, type;
  std::shared_ptr<const int> file;
  size_t offset;
  std::vector<long long> shape;

  // Any thread may call it. Elements are counted through all the axes.
  void read(size_t first, size_t count, float* out) const;
};

class Checkpoint {
 public:
  explicit Checkpoint(const std::string& folder);

  // Names leave out "model." and "language_model.".
  bool has(const std::string& name) const { return tensors_.count(name); }
  const Tensor& find(const std::string& name, const std::vector<long long>& shape) const;

 private:
  void add_file(const std::string& path);

  std::string folder_;
  std::map<std::string, Tensor> tensors_;
};
