#include "config.h"

#include "text/json.h"

namespace {

int size_of(const Value& file, const char* name, int most, const Value& usual = {}) {
  const long long size = within(name, [&] { return file[name].otherwise(usual).integer(); });
  if (size < 1 || size > most) fail(name, " is ", size, ", and must be from 1 to ", most);
  return size;
}

std::vector<float> rotary_frequencies(const Value& file, int head_size, double usual_share) {
  const Value rope = file["rope_scaling"].otherwise(file["rope_parameters"]);
  const auto setting = [&](const char* name, const Value& usual = {}) {
    return within(name, [&] { return rope[name].otherwise(file[name]).otherwise(usual).number(); });
  };
  const std::string type = rope["rope_type"].otherwise(rope["type"]).otherwise("default").text();
  if (type != "default" && type != "linear" && type != "llama3")
    fail("the rope_type ", type, " is not supported");
  const double share = setting("partial_rotary_factor", usual_share);
  if (!(share >= 0 && share <= 1)) fail("partial_rotary_factor must be from 0 to 1");
  std::vector<float> frequencies(int(head_size * share) / 2);
  for (size_t pair = 0; pair < frequencies.size(); ++pair) {
    const double plain = std::pow(setting("rope_theta", 1e4), -double(pair) / frequencies.size());
    double kept = type == "default";
    if (type == "llama3") {  // Pairs that turn often in the first context keep their speed.
      const double turns = setting("original_max_position_embeddings") * plain / (2 * M_PI),
                   low = setting("low_freq_factor");
      kept = std::clamp((turns - low) / (setting("high_freq_factor") - low), 0.0, 1.0);
    }
    frequencies[pair] = plain * (kept + (1 - kept) / setting("factor", 1.0));
  }
  return frequencies;
}

void read_linear_layers(const Value& file, Config& config) {
  const int interval = size_of(file, "full_attention_interval", 1024, 4.0);
  for (size_t layer = 0; layer < config.is_linear.size(); ++layer) {
    const Value& types = file["layer_types"];
    config.is_linear[layer] =
        types.is_missing() ? (layer + 1) % interval != 0 : types.list()[layer] == "linear_attention";
  }
  config.linear_key_heads = size_of(file, "linear_num_key_heads", 1024);
  config.linear_value_heads = size_of(file, "linear_num_value_heads", 1024);
  config.linear_key_size = size_of(file, "linear_key_head_dim", largest_head);
  config.linear_value_size = size_of(file, "linear_value_head_dim", largest_head);
  config.convolution = size_of(file, "linear_conv_kernel_dim", 16);
  if (config.linear_value_heads % config.linear_key_heads)
    fail("the linear key heads do not divide the value heads");
}

Config parsed(const Value& whole) {
  const Value file = whole["text_config"].otherwise(whole);
  const std::string type = within("model_type", [&] { return whole["model_type"].text(); });
  const bool is_sparse = type == "qwen3_5_moe" || type == "qwen3_5_moe_text";
  const bool is_hybrid = is_sparse || type == "qwen3_5" || type == "qwen3_5_text";
  if (!is_hybrid && type != "llama" && type != "qwen2" && type != "qwen3")
    fail("the architecture ", type, " is unknown; there are llama, qwen2, qwen3, qwen3_5 and qwen3_5_moe");
  for (const char* name : {"attention_bias", "mlp_bias", "use_sliding_window", "quantization_config"})
    if (file[name].is_true() || whole[name].is_true()) fail(name, " is not supported");
  if (file["hidden_act"].otherwise("silu") != "silu" && file["hidden_act"] != "swish")
    fail("the activation ", file["hidden_act"].text(), " is not supported");

  Config config;
  config.vocabulary = size_of(file, "vocab_size", 1 << 24);
  config.width = size_of(file, "hidden_size", 1 << 16);
  config.longest_context = size_of(file, "max_position_embeddings", 1 << 24);
  config.epsilon = file["rms_norm_eps"].otherwise(1e-6).number();
  config.ties_embeddings = whole["tie_word_embeddings"].otherwise(file["tie_word_embeddings"]).is_true();
  config.norms_add_one = config.gates_heads = is_hybrid;
  config.has_biases = type == "qwen2";
  config.norms_heads = is_hybrid || type == "qwen3";
  config.is_linear.resize(size_of(file, "num_hidden_layers", 1024));
  if (!file["layer_types"].is_missing() && file["layer_types"].list().size() != config.is_linear.size())
    fail("layer_types does not have one for each layer");
  if (is_hybrid) read_linear_layers(file, config);

  config.heads = size_of(file, "num_attention_heads", 1024);
  config.key_heads = size_of(file, "num_key_value_heads", 1024, double(config.heads));
  config.head_size = size_of(file, "head_dim", largest_head,
                             is_hybrid         ? 256.0
                             : type == "qwen3" ? 128
                                               : config.width / config.heads);
  if (config.heads % config.key_heads) fail("the key heads do not divide the heads");
  config.frequencies = rotary_frequencies(file, config.head_size, is_hybrid ? 0.25 : 1);

  config.expert_size = size_of(file, is_sparse ? "moe_intermediate_size" : "intermediate_size", 1 << 18);
  config.shared_size =
      is_sparse ? size_of(file, "shared_expert_intermediate_size", 1 << 18) : config.expert_size;
  if (is_sparse) {
    config.experts = size_of(file, "num_experts", most_experts);
    config.active_experts = size_of(file, "num_experts_per_tok", config.experts);
    if (config.slots() > most_slots) fail("at most ", most_slots, " experts may be active");
  }
  return config;
}

}  // namespace

Config read_config(const std::string& folder) {
  const std::string path = folder + "/config.json";
  const Value file = read_json(path);
  return within(path, [&] { return parsed(file); });
}
