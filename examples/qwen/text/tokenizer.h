// Byte-level byte-pair encoding, as a tokenizer.json describes it.
#pragma once

#include <queue>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "text/json.h"
#include "text/pattern.h"

class Tokenizer {
 public:
  explicit Tokenizer(const std::string& path) {
    const Value file = read_json(path);
    within(path, [&] { load(file); });
  }

  // An added token, such as <|im_end|>, is found wherever it is spelt out.
  std::vector<int> encode(std::string_view text) const {
    std::vector<int> tokens;
    size_t done = 0;
    for (size_t at = 0; at < text.size(); at = std::max(at + 1, done)) {
      const auto added = std::find_if(added_.begin(), added_.end(), [&](int id) {
        return text.compare(at, bytes_[id].size(), bytes_[id]) == 0;
      });
      if (added == added_.end()) continue;
      encode_plain(text.substr(done, at - done), tokens);
      tokens.push_back(*added);
      done = at + bytes_[*added].size();
    }
    encode_plain(text.substr(done), tokens);
    return tokens;
  }

  std::string_view bytes(int token) const {
    return size_t(token) < bytes_.size() ? bytes_[token] : std::string_view();
  }

 private:
  struct Merge {
    int left, right, rank, result;
    bool operator<(const Merge& other) const {
      return std::tie(left, right) < std::tie(other.left, other.right);
    }
  };

  void load(const Value& file) {
    const Value &model = file["model"], &normalizer = file["normalizer"];
    if (model["type"] != "BPE" || model["byte_fallback"].is_true() || !add_cuts(file["pre_tokenizer"]))
      fail("only byte-level BPE tokenizers are supported");
    normalizes_ = normalizer["type"] == "NFC";
    if (!normalizes_ && !normalizer.is_missing())
      fail("the normalizer ", normalizer["type"].text(), " is not supported");

    std::unordered_map<std::string, int> ids;
    for (const auto& [spelling, id] : model["vocab"].object()) ids[spelling] = define(id, unspelt(spelling));
    const auto id_of = [&](const std::string& spelling) {
      const auto found = ids.find(spelling);
      return found == ids.end() ? (fail("a merge needs '", spelling, "', which is no token"), 0)
                                : found->second;
    };
    for (const Value& merge : model["merges"].list()) {
      const bool is_pair = merge.kind() == Value::sequence && merge.list().size() == 2;
      const std::string both = is_pair ? merge.list()[0].text() + ' ' + merge.list()[1].text() : merge.text();
      const std::string left = both.substr(0, both.find(' ')), right = both.substr(both.find(' ') + 1);
      merges_.push_back({id_of(left), id_of(right), int(merges_.size()), id_of(left + right)});
    }
    std::stable_sort(merges_.begin(), merges_.end());
    for (size_t id = 0; id < bytes_.size(); ++id)
      if (bytes_[id].size() == 1 || model["ignore_merges"].is_true()) whole_words_[bytes_[id]] = id;

    const Value added = file["added_tokens"].otherwise(List());
    for (const Value& token : added.list()) {
      if (token["lstrip"].is_true() || token["rstrip"].is_true() || token["single_word"].is_true())
        fail("the added token ", token["content"].text(),
             " depends on what is beside it, which is not supported");
      if (token["content"].is_true()) added_.push_back(define(token["id"], token["content"].text()));
    }
    std::sort(added_.begin(), added_.end(),
              [&](int a, int b) { return bytes_[a].size() > bytes_[b].size(); });
  }

  // Gives whether it works on bytes.
  bool add_cuts(const Value& step) {
    const Value& type = step["type"];
    bool is_byte_level = type == "ByteLevel" && !step["add_prefix_space"].is_true();
    if (type == "Sequence") {
      for (const Value& part : step["pretokenizers"].list()) is_byte_level = add_cuts(part);
    } else if (type == "Digits") {
      cuts_.emplace_back(step["individual_digits"].is_true() ? R"(\p{N})" : R"(\p{N}+)");
    } else if (type == "Split" && step["behavior"] == "Isolated") {
      cuts_.emplace_back(step["pattern"]["Regex"].text());
    } else if (is_byte_level && step["use_regex"] != false) {
      cuts_.emplace_back(R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)");
    } else if (!is_byte_level && !step.is_missing()) {
      fail("this ", type.text(), " pre-tokenizer is not supported");
    }
    return is_byte_level;
  }

  int define(const Value& id, std::string bytes) {
    const size_t at = id.integer();
    if (at >= 1 << 24) fail("the token id ", id.integer(), " is out of range");
    bytes_.resize(std::max(bytes_.size(), at + 1));
    bytes_[at] = std::move(bytes);
    return at;
  }

  // The file spells the bytes that Latin-1 cannot print as the characters from 256 on.
  static std::string unspelt(const std::string& spelling) {
    std::string bytes;
    for (char32_t code : unicode::decoded(spelling))
      bytes += char(code < 256 ? code : code < 289 ? code - 256 : code < 323 ? code - 162 : 173);
    return bytes;
  }

  void encode_plain(std::string_view text, std::vector<int>& tokens) const {
    const std::u32string codes =
        normalizes_ ? unicode::normalized(unicode::decoded(text)) : unicode::decoded(text);
    std::vector<std::u32string_view> words{codes};
    for (const Pattern& pattern : cuts_)
      for (std::u32string_view piece : std::exchange(words, {})) pattern.cut(piece, words);
    for (std::u32string_view word : words) encode_word(unicode::encoded(word), tokens);
  }

  // Takes the earliest merge first, and of equals the leftmost.
  void encode_word(const std::string& word, std::vector<int>& tokens) const {
    if (const auto whole = whole_words_.find(word); whole != whole_words_.end())
      return tokens.push_back(whole->second);
    struct Part {
      int token, before, after;
    };
    std::vector<Part> parts;
    for (char byte : word) {
      if (const auto found = whole_words_.find({byte}); found != whole_words_.end())
        parts.push_back({found->second, int(parts.size()) - 1, int(parts.size()) + 1});
    }
    const int count = parts.size();
    const auto merge_at = [&](int at) -> const Merge* {
      if (at < 0 || parts[at].after == count) return nullptr;
      const Merge key{parts[at].token, parts[parts[at].after].token, 0, 0};
      const auto found = std::lower_bound(merges_.begin(), merges_.end(), key);
      return found == merges_.end() || key < *found ? nullptr : &*found;
    };
    std::priority_queue<std::pair<int, int>, std::vector<std::pair<int, int>>, std::greater<>> queue;
    const auto offer = [&](int at) {
      if (const Merge* merge = merge_at(at)) queue.emplace(merge->rank, at);
    };
    for (int at = 0; at < count; ++at) offer(at);
    while (!queue.empty()) {
      const auto [rank, at] = queue.top();
      queue.pop();
      const Merge* merge = merge_at(at);
      if (!merge || merge->rank != rank) continue;
      Part &kept = parts[at], &gone = parts[kept.after];
      kept.token = merge->result, kept.after = gone.after, gone.token = -1;
      if (kept.after < count) parts[kept.after].before = at;
      offer(kept.before), offer(at);
    }
    for (int at = 0; at < count; at = parts[at].after) tokens.push_back(parts[at].token);
  }

  std::vector<std::string> bytes_;
  std::unordered_map<std::string, int> whole_words_;
  std::vector<Merge> merges_;
  std::vector<int> added_;  // The longest first.
  std::vector<Pattern> cuts_;
  bool normalizes_ = false;
};
