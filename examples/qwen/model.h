// A language model on the device, with one sequence's cache. Each token is one launch of a CUDA graph.
#pragma once

#include <memory>
#include <string>
#include <vector>

struct ModelOptions {
  std::string folder;
  bool has_four_bits = false, is_generated = false;
  int context = 0;  // With 0, the model's own, up to 4,096.
  float temperature = 0;
  unsigned seed = 0;
};

class Model {
 public:
  explicit Model(const ModelOptions& options);
  ~Model();

  // The token that follows these. It reads only those after what it has read already.
  int predict(const std::vector<int>& tokens);
  // Of the last prediction.
  std::vector<float> logits() const;

  int context() const;
  size_t weight_bytes() const;
  size_t cache_bytes() const;
  std::string device_name() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};
