// The command line.
#pragma once

#include <optional>

#include "error.h"
#include "model.h"

constexpr const char* usage = R"(usage: qwen FOLDER [PROMPT] [OPTIONS]

Replies to PROMPT, or to each line of the input, with the Hugging Face model in FOLDER.

  --bits 16|4       weights in bfloat16, or rounded to 4 bits as they load
  --system TEXT     the system message
  --think           lets a model that can do so think first
  --temperature T   0, the default, takes the likeliest token
  --seed N          for a temperature above 0
  --tokens N        the most in a reply
  --context N       the most in a conversation; by default 4096, or the model's if that is less
  --raw             continues the text, with no chat template
  --ids             prompts and replies are token numbers; a reply ends only at its limit
  --generated       makes up the weights, so that FOLDER needs only config.json; implies --ids
  --dry-run         prints the prompt's tokens, and loads no weights
  --logits FILE     writes those of each token of a reply, as float32
  --stats           prints speed and memory
)";

struct Options {
  ModelOptions model;
  std::optional<std::string> prompt, system, logits;
  size_t tokens = -1;
  bool thinks = false, is_raw = false, uses_ids = false, is_dry = false, prints_stats = false,
       wants_help = false;
};

inline Options parse_options(int count, char** words) {
  Options options;
  std::vector<std::string> plain;
  for (int at = 1; at < count; ++at) {
    const std::string word = words[at];
    const auto text = [&]() -> std::string {
      return ++at < count ? words[at] : (fail(word, " needs a value"), "");
    };
    const auto number = [&](auto least, decltype(least) most) {
      std::istringstream given(text());
      if (decltype(least) found; given >> found && given.eof() && found >= least && found <= most)
        return found;
      fail(word, " takes a number from ", least, " to ", most, ", not '", words[at], "'");
    };
    if (word == "--")
      while (++at < count) plain.push_back(words[at]);
    else if (word == "--help" || word == "-h")
      options.wants_help = true;
    else if (word.rfind("--", 0))
      plain.push_back(word);
    else if (word == "--bits") {
      const std::string bits = text();
      if (bits != "4" && bits != "16") fail("--bits takes 16 or 4, not '", bits, "'");
      options.model.has_four_bits = bits == "4";
    } else if (word == "--system")
      options.system = text();
    else if (word == "--think")
      options.thinks = true;
    else if (word == "--temperature")
      options.model.temperature = number(0.0, 100);
    else if (word == "--seed")
      options.model.seed = number(0ll, 0xffffffff);
    else if (word == "--tokens")
      options.tokens = number(1, 1 << 24);
    else if (word == "--context")
      options.model.context = number(1, 1 << 24);
    else if (word == "--raw")
      options.is_raw = true;
    else if (word == "--ids")
      options.uses_ids = true;
    else if (word == "--generated")
      options.uses_ids = options.model.is_generated = true;
    else if (word == "--dry-run")
      options.is_dry = true;
    else if (word == "--logits")
      options.logits = text();
    else if (word == "--stats")
      options.prints_stats = true;
    else
      fail("there is no option ", word, "; --help lists them");
  }
  if (options.wants_help) return options;
  if (plain.empty() || plain.size() > 2)
    fail("give a model's folder, and at most one prompt in quotes; --help says more");
  options.model.folder = plain[0];
  if (plain.size() == 2) options.prompt = plain[1];
  return options;
}
