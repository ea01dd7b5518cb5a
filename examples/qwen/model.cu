// Loads each layer in turn, and notes the launches that run it. Those are then captured as graphs.
#include <algorithm>

#include "config.h"
#include "kernels/attention.cuh"
#include "kernels/choices.cuh"
#include "kernels/delta_net.cuh"
#include "model.h"
#include "weights.cuh"

namespace {

constexpr int usual_context = 4096, most_splits = 64;

// Enough warps for a multiprocessor to hide its loads behind. A CPU has few of those, so its work is seldom
// cut.
constexpr int busy_warps = 32;

class Builder {
 public:
  Builder(const Config& config, const ModelOptions& options, DeviceMemory& weight_memory, DeviceMemory& cache,
          int context, int multiprocessors)
      : config_(config),
        options_(options),
        weights_(options.is_generated ? std::nullopt : std::optional(Checkpoint(options.folder)),
                 weight_memory),
        weight_memory_(weight_memory),
        cache_(cache),
        context_(context),
        wanted_warps_(multiprocessors * busy_warps) {
    cursor = cache.allocate<Cursor>(1);
    residual_ = {floats(config.width),
                 floats(groups_of(config.width)),
                 activation(config.width),
                 nullptr,
                 config.width,
                 config.epsilon};
    frequencies_ = cache.copy_of(config.frequencies);

    const int layers = config.is_linear.size();
    const auto name = [](int layer) { return "layers." + std::to_string(layer) + '.'; };
    const auto gain_before = [&](int layer) {
      return layer < layers ? name(layer) + "input_layernorm" : "norm";
    };
    const Matrix table = matrix(rows("embed_tokens", config.vocabulary, config.width));
    launch(embed, table.groups, lanes, table, cursor, with_gain(gain_before(0)));
    for (int layer = 0; layer < layers; ++layer) {
      const std::string next = name(layer) + "post_attention_layernorm";
      config.is_linear[layer] ? add_delta_net(name(layer) + "linear_attn.", next)
                              : add_attention(name(layer) + "self_attn.", next);
      add_experts(name(layer) + "mlp.", gain_before(layer + 1));
    }
    reading_launches = launches.size();
    const bool is_tied = config.ties_embeddings && !weights_.has("lm_head.weight");
    logits = projected(is_tied ? table : matrix(rows("lm_head", config.vocabulary, config.width)));
    launch(choose_token, 1, choosing_threads, logits, config.vocabulary, options.temperature, options.seed,
           cursor);
  }

  std::vector<std::function<void(cudaStream_t)>> launches;
  size_t reading_launches;  // The rest only predict.
  Cursor* cursor;
  float* logits;

 private:
  template <class... Parameters, class... Arguments>
  void launch(void (*kernel)(Parameters...), dim3 grid, int threads, Arguments... arguments) {
    launches.push_back([=](cudaStream_t stream) { kernel<<<grid, threads, 0, stream>>>(arguments...); });
  }

  int threads_for(int blocks, int groups) const {
    return lanes * std::clamp(wanted_warps_ / blocks, 1, std::clamp(groups / 2, 1, most_warps));
  }
  float* floats(size_t count) { return cache_.allocate<float>((count + lanes - 1) / lanes * lanes); }
  Activation activation(int count) { return {floats(count), floats(groups_of(count))}; }
  Rows rows(const std::string& name, int count, int columns) const {
    return weights_.rows(name + ".weight", {count, columns});
  }
  Matrix matrix(const Rows& rows) { return weights_.matrix(rows, options_.has_four_bits); }
  // For the small matrices whose outputs steer others.
  Matrix exact_matrix(const Rows& rows) { return weights_.matrix(rows, false); }

  const float* uploaded(std::vector<float> numbers) {
    numbers.resize(padded(numbers.size()));
    return weight_memory_.copy_of(numbers);
  }

  const float* gain(const std::string& name, int count, bool adds_one) {
    std::vector<float> numbers = weights_.numbers(name + ".weight", {count}, !adds_one);
    for (float& number : numbers) number += adds_one;
    return uploaded(numbers);
  }

  Residual with_gain(const std::string& name) {
    residual_.gain = gain(name, config_.width, config_.norms_add_one);
    return residual_;
  }

  float* projected(const Matrix& matrix, const float* biases = nullptr, const Convolution& convolution = {}) {
    float* out = floats(matrix.tiles * lanes);
    launch(project, matrix.tiles, threads_for(matrix.tiles, matrix.groups), matrix, residual_, biases,
           convolution, cursor, out);
    return out;
  }

  void add_to_residual(const Matrix& matrix, const Activation& x, const std::string& next_norm, int slots = 1,
                       const int* experts = nullptr) {
    const int tiles = groups_of(config_.width);
    launch(add_product, tiles, threads_for(tiles, slots * matrix.groups), matrix, x, slots, experts,
           with_gain(next_norm));
  }

  void add_attention(const std::string& name, const std::string& next_norm) {
    const int heads = config_.heads, key_heads = config_.key_heads, size = config_.head_size;
    std::vector<Rows> parts;
    std::vector<float> biases;
    for (const std::string part : {"q_proj", "k_proj", "v_proj"}) {
      const int count = size * (part == "q_proj" ? heads * (1 + config_.gates_heads) : key_heads);
      parts.push_back(rows(name + part, count, config_.width));
      if (config_.has_biases)
        for (float bias : weights_.numbers(name + part + ".bias", {count}, 0)) biases.push_back(bias);
    }
    Attention layer{};
    layer.heads = heads, layer.key_heads = key_heads, layer.size = size, layer.context = padded(context_);
    layer.is_gated = config_.gates_heads, layer.epsilon = config_.epsilon;
    layer.frequencies = frequencies_, layer.rotary_pairs = config_.frequencies.size();
    layer.projected = projected(matrix(stacked(parts)), config_.has_biases ? uploaded(biases) : nullptr);
    if (config_.norms_heads) {
      layer.query_gain = gain(name + "q_norm", size, config_.norms_add_one);
      layer.key_gain = gain(name + "k_norm", size, config_.norms_add_one);
    }
    for (__half** cached : {&layer.keys, &layer.values})
      *cached = cache_.allocate<__half>(size_t(key_heads) * layer.context * size);
    layer.splits = std::clamp(wanted_warps_ / heads, 1, most_splits);
    layer.parts = floats(heads * layer.splits * (size + 2));
    const Activation out = activation(heads * padded(size));
    launch(rotate, heads + key_heads, lanes, layer, cursor);
    launch(attend, dim3(heads, layer.splits), lanes, layer, cursor);
    launch(merge_splits, dim3(heads, groups_of(size)), lanes, layer, cursor, out);
    add_to_residual(matrix(with_padded_heads(rows(name + "o_proj", config_.width, heads * size), size)), out,
                    next_norm);
  }

  void add_delta_net(const std::string& name, const std::string& next_norm) {
    DeltaNet layer{};
    const int heads = layer.value_heads = config_.linear_value_heads,
              size = layer.value_size = config_.linear_value_size;
    layer.key_heads = config_.linear_key_heads, layer.key_size = config_.linear_key_size,
    layer.epsilon = config_.epsilon;
    const int channels = 2 * layer.key_heads * layer.key_size + heads * size, taps = config_.convolution,
              width = config_.width;
    const std::vector<float> by_channel =
        weights_.numbers(name + "conv1d.weight", {channels, 1, taps}, 1.0f / taps);
    std::vector<float> by_tap(by_channel.size());
    for (int at = 0; at < channels * taps; ++at) by_tap[at % taps * channels + at / taps] = by_channel[at];

    const Rows inputs =
        stacked({rows(name + "in_proj_qkv", channels, width), rows(name + "in_proj_z", heads * size, width)});
    layer.projected =
        projected(matrix(inputs), nullptr, {uploaded(by_tap), floats((taps - 1) * channels), channels, taps});
    layer.gates = projected(exact_matrix(
        stacked({rows(name + "in_proj_b", heads, width), rows(name + "in_proj_a", heads, width)})));
    layer.log_rates = uploaded(weights_.numbers(name + "A_log", {heads}, 0));
    layer.step_biases = uploaded(weights_.numbers(name + "dt_bias", {heads}, -2));
    layer.gain = gain(name + "norm", size, false);
    layer.state = floats(size_t(heads) * layer.key_size * padded(size));
    const Activation out = activation(heads * padded(size));
    launch(delta_rule, heads, padded(size), layer, cursor, out);
    add_to_residual(matrix(with_padded_heads(rows(name + "out_proj", width, heads * size), size)), out,
                    next_norm);
  }

  void add_experts(const std::string& name, const std::string& next_norm) {
    const int experts = config_.experts, size = config_.expert_size, width = config_.width,
              slots = config_.slots();
    std::vector<Rows> ups, downs;
    // The expert has those hidden units of each, and `down` may hold several experts, one below another.
    const auto add = [&](const Rows& gate, int gate_top, const Rows& up, int up_top, const Rows& down,
                         int down_top, int down_left) {
      ups.push_back(
          interleaved(part_of(gate, gate_top, size, 0, width), part_of(up, up_top, size, 0, width)));
      downs.push_back(part_of(part_of(down, down_top, width, down_left, size), 0, padded(width), 0, size));
    };
    const auto add_separate = [&](const std::string& own, int units, int first) {
      add(rows(own + "gate_proj", units, width), first, rows(own + "up_proj", units, width), first,
          rows(own + "down_proj", width, units), 0, first);
    };
    for (int expert = 0; expert < experts; ++expert) {
      if (weights_.has(name + "experts.gate_up_proj")) {
        const Rows both = weights_.rows(name + "experts.gate_up_proj", {experts, 2 * size, width});
        const Rows down = weights_.rows(name + "experts.down_proj", {experts, width, size});
        add(both, 2 * expert * size, both, (2 * expert + 1) * size, down, expert * width, 0);
      } else {
        add_separate(name + "experts." + std::to_string(expert) + '.', size, 0);
      }
    }
    for (int first = 0; first < config_.shared_size; first += size)
      add_separate(experts ? name + "shared_expert." : name, config_.shared_size, first);

    const Routes routes{cache_.allocate<int>(slots), cache_.copy_of(std::vector<float>(slots, 1))};
    if (experts) {
      const float* scores = projected(exact_matrix(
          stacked({rows(name + "gate", experts, width), rows(name + "shared_expert_gate", 1, width)})));
      launch(route, 1, padded(experts), scores, experts, config_.active_experts, slots, routes);
    }
    const Activation hidden = activation(slots * padded(size));
    const int threads = threads_for(slots * groups_of(size), groups_of(width));
    launch(expand, dim3(groups_of(size), slots), threads, matrix(stacked(ups)), residual_, routes, hidden);
    add_to_residual(matrix(stacked(downs)), hidden, next_norm, slots, routes.experts);
  }

  const Config& config_;
  const ModelOptions& options_;
  Weights weights_;
  DeviceMemory &weight_memory_, &cache_;
  const int context_, wanted_warps_;
  Residual residual_;
  const float* frequencies_;
};

}  // namespace

struct Model::Parts {
  ~Parts() {
    for (cudaGraphExec_t graph : {reading, predicting})
      if (graph) cudaGraphExecDestroy(graph);
    if (stream) cudaStreamDestroy(stream);
  }

  cudaGraphExec_t captured(const Builder& builder, size_t launches) const {
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (size_t n = 0; n < launches; ++n) builder.launches[n](stream);
    check(cudaGetLastError());
    check(cudaStreamEndCapture(stream, &graph));
    check(cudaGraphInstantiate(&ready, graph, 0));
    check(cudaGraphDestroy(graph));
    return ready;
  }

  Config config;
  int context;
  cudaDeviceProp device;
  DeviceMemory weights, cache;
  Cursor* cursor;
  const float* logits;
  cudaStream_t stream = nullptr;
  cudaGraphExec_t reading = nullptr, predicting = nullptr;
  std::vector<int> read;
};

Model::Model(const ModelOptions& options) : parts_(new Parts) {
  Parts& own = *parts_;
  own.config = read_config(options.folder);
  own.context = options.context ? options.context : std::min(own.config.longest_context, usual_context);
  if (own.context > own.config.longest_context)
    fail("this model's context is at most ", own.config.longest_context, " tokens");
  check(cudaGetDeviceProperties(&own.device, 0));
  const Builder builder(own.config, options, own.weights, own.cache, own.context,
                        own.device.multiProcessorCount);
  own.cursor = builder.cursor, own.logits = builder.logits;
  check(cudaDeviceSynchronize());
  check(cudaStreamCreate(&own.stream));
  own.reading = own.captured(builder, builder.reading_launches);
  own.predicting = own.captured(builder, builder.launches.size());
}

Model::~Model() = default;

int Model::predict(const std::vector<int>& tokens) {
  Parts& own = *parts_;
  if (tokens.empty()) fail("the prompt is empty");
  if (tokens.size() > size_t(own.context)) fail("the context is full");
  size_t known = std::mismatch(own.read.begin(), own.read.end(), tokens.begin(), tokens.end() - 1).first -
                 own.read.begin();
  // A DeltaNet's state cannot be wound back.
  if (known < own.read.size() && std::count(own.config.is_linear.begin(), own.config.is_linear.end(), true))
    known = 0;
  for (size_t at = known; at < tokens.size(); ++at)
    if (tokens[at] < 0 || tokens[at] >= own.config.vocabulary) fail("the model has no token ", tokens[at]);

  Cursor cursor;
  for (own.read.resize(known); own.read.size() < tokens.size(); own.read.push_back(cursor.token)) {
    cursor = {tokens[own.read.size()], int(own.read.size())};
    check(cudaMemcpyAsync(own.cursor, &cursor, sizeof cursor, cudaMemcpyHostToDevice, own.stream));
    check(cudaGraphLaunch(own.read.size() + 1 < tokens.size() ? own.reading : own.predicting, own.stream));
  }
  check(cudaMemcpyAsync(&cursor, own.cursor, sizeof cursor, cudaMemcpyDeviceToHost, own.stream));
  check(cudaStreamSynchronize(own.stream));
  if (cursor.token < 0) fail("the logits are not numbers; the weights may be damaged");
  return cursor.token;
}

std::vector<float> Model::logits() const {
  std::vector<float> all(parts_->config.vocabulary);
  check(cudaMemcpy(all.data(), parts_->logits, all.size() * sizeof(float), cudaMemcpyDeviceToHost));
  return all;
}

int Model::context() const { return parts_->context; }
size_t Model::weight_bytes() const { return parts_->weights.bytes(); }
size_t Model::cache_bytes() const { return parts_->cache.bytes(); }
std::string Model::device_name() const { return parts_->device.name; }
