// Chats with a language model. README.md says which.
#include <unistd.h>

#include <chrono>
#include <iostream>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "options.h"
#include "text/chat.h"

namespace {

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

class Conversation {
 public:
  explicit Conversation(const Options& options) : options_(options) {
    if (!options.uses_ids) chat_.emplace(options.model.folder);
    if (chat_ && options.system) chat_->add("system", *options.system);
    if (options.is_dry) return;
#ifdef __GLIBC__
    malloc_trim(0);  // The tokenizer's JSON took as much as a fifth of a small model.
#endif
    model_.emplace(options.model);
    if (options.model.is_generated)
      fprintf(stderr, "qwen: the weights are generated, so the tokens mean nothing\n");
    if (options.logits && !(logits_ = std::ofstream(*options.logits, std::ios::binary)))
      fail("cannot write ", *options.logits);
  }

  // A message that does not fit is refused, and leaves the conversation as it was.
  bool answer(const std::string& message) {
    std::vector<int> tokens = tokens_for(message);
    if (model_ && tokens.size() > size_t(model_->context())) {
      fprintf(stderr, "qwen: error: the prompt has %zu tokens, which is past the context of %d\n",
              tokens.size(), model_->context());
      if (chat_ && !options_.is_raw) chat_->take_back();
      return false;
    }
    if (options_.is_dry) {
      for (int token : tokens) printf("%d ", token);
      end_line();
    } else {
      reply_to(tokens);
    }
    return true;
  }

 private:
  static void end_line() {
    if (puts("") < 0 || fflush(stdout) || ferror(stdout)) fail("cannot write the reply");
  }

  void reply_to(std::vector<int>& tokens) {
    const size_t prompt_length = tokens.size();
    const double start = now();
    int token = model_->predict(tokens);
    const double first_reply = now();
    std::string reply;
    for (size_t printed = 0; record_logits(), !chat_ || !chat_->is_ending(token);
         token = model_->predict(tokens)) {
      reply += chat_ ? std::string(chat_->tokenizer.bytes(token)) : std::to_string(token) + ' ';
      printed += fwrite(reply.data() + printed, 1,
                        std::max(unicode::complete_length(reply), printed) - printed, stdout);
      fflush(stdout);
      if (tokens.size() - prompt_length + 1 == options_.tokens) break;
      if (tokens.size() == size_t(model_->context())) {
        fprintf(stderr, "\nqwen: the reply stops at the end of the context of %d tokens\n",
                model_->context());
        break;
      }
      tokens.push_back(token);
    }
    end_line();
    if (chat_) chat_->add("assistant", reply.substr(0, unicode::complete_length(reply)));
    if (options_.prints_stats)
      print_stats(prompt_length, first_reply - start, tokens.size() - prompt_length, now() - first_reply);
  }

  std::vector<int> tokens_for(const std::string& message) {
    if (!chat_) {
      std::istringstream words(message + " end");
      std::vector<int> tokens;
      for (int token; words >> token;) tokens.push_back(token);
      std::string rest;
      if (words.clear(), getline(words, rest), rest != "end")
        fail("with --ids, a prompt is token numbers between spaces");
      return tokens;
    }
    if (options_.is_raw) return chat_->tokenizer.encode(message);
    chat_->add("user", unicode::encoded(unicode::decoded(message)));
    return chat_->tokenizer.encode(chat_->prompt(options_.thinks));
  }

  void record_logits() {
    if (!options_.logits) return;
    const std::vector<float> logits = model_->logits();
    if (!logits_.write(reinterpret_cast<const char*>(logits.data()), logits.size() * sizeof(float)).flush())
      fail("cannot write ", *options_.logits);
  }

  void print_stats(size_t read, double reading, size_t decoded, double decoding) const {
    fprintf(stderr, "%s: a prompt of %zu tokens in %.3f s; %zu more at %.1f tokens a second\n",
            model_->device_name().c_str(), read, reading, decoded, decoded / decoding);
    fprintf(stderr, "%.1f MiB of %sweights, and %.1f MiB of cache\n", model_->weight_bytes() / 1048576.0,
            options_.model.is_generated ? "generated " : "", model_->cache_bytes() / 1048576.0);
  }

  const Options& options_;
  std::optional<Chat> chat_;
  std::optional<Model> model_;
  std::ofstream logits_;
};

}  // namespace

int main(int count, char** words) try {
  const Options options = parse_options(count, words);
  if (options.wants_help) return fputs(usage, stdout), 0;
  Conversation conversation(options);
  if (options.prompt) return !conversation.answer(*options.prompt);
  bool has_refused = false;
  for (std::string line; fputs(isatty(STDIN_FILENO) ? "> " : "", stderr), getline(std::cin, line);) {
    if (line.rfind("\xef\xbb\xbf", 0) == 0) line.erase(0, 3);
    if (!line.empty() && line.back() == '\r') line.pop_back();
    if (!line.empty()) has_refused |= !conversation.answer(line);
  }
  return has_refused;
} catch (const std::exception& error) {
  fprintf(stderr, "qwen: error: %s\n", error.what());
  return 1;
}
