// A model's shape, from its config.json.
#pragma once

#include <string>
#include <vector>

constexpr int largest_head = 256, most_experts = 1024, most_slots = 32;

struct Config {
  int vocabulary, width, longest_context;
  float epsilon;
  bool ties_embeddings, norms_add_one;
  std::vector<bool> is_linear;  // For each layer: a gated DeltaNet, or else attention.

  int heads, key_heads, head_size;
  bool has_biases, norms_heads, gates_heads;
  std::vector<float> frequencies;  // Of the rotary pairs.

  int linear_key_heads = 0, linear_value_heads = 0, linear_key_size = 0, linear_value_size = 0,
      convolution = 0;

  // A dense model is one shared expert. That is cut into parts of a routed one's size, whose results add up.
  int experts = 0, active_experts = 0, expert_size, shared_size;
  int shared_parts() const { return (shared_size + expert_size - 1) / expert_size; }
  int slots() const { return active_experts + shared_parts(); }
};

Config read_config(const std::string& folder);
