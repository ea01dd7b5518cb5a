// Cuts a template into tokens, with Jinja's trim_blocks and lstrip_blocks, which chat templates assume.
#pragma once

#include <cstring>
#include <vector>

#include "error.h"

namespace jinja {

struct Token {
  enum Kind { text, string, number, name, mark, end } kind;
  std::string spelling;
};

class Tokens {
 public:
  explicit Tokens(const std::string& source) {
    for (size_t at = 0; at < source.size(); ++at)
      if (source.compare(at, 2, "\r\n")) source_ += source[at];
    if (!source_.empty() && source_.back() == '\n') source_.pop_back();
    while (at_ < source_.size()) read_text_and_tag();
    tokens_.push_back({Token::end, "the end"});
  }

  const Token& peek(size_t ahead = 0) const { return tokens_[std::min(next_ + ahead, tokens_.size() - 1)]; }
  Token take() { return ++next_, peek(-1); }

  bool is_at(std::string_view word, size_t ahead = 0) const {
    return peek(ahead).kind >= Token::name && peek(ahead).spelling == word;
  }
  bool accept(std::string_view word) { return is_at(word) && ++next_; }

  [[noreturn]] void refuse() const { fail("`", peek().spelling, "` is misplaced, or not supported"); }
  void expect(std::string_view word) {
    if (!accept(word)) refuse();
  }
  std::string name() { return peek().kind == Token::name ? take().spelling : (refuse(), ""); }

 private:
  static constexpr const char* spaces = " \t\r\n";

  void skip(const char* set) { at_ += strspn(&source_[at_], set); }
  bool is_next(const std::string& word) const { return source_.compare(at_, word.size(), word) == 0; }

  void read_text_and_tag() {
    size_t open = at_;
    while (open < source_.size() &&
           !(source_[open] == '{' && source_[open + 1] && strchr("{%#", source_[open + 1])))
      ++open;
    std::string text = source_.substr(at_, open - at_);
    const char kind = open < source_.size() ? source_[open + 1] : 0, sign = kind ? source_[open + 2] : 0;
    const size_t indent = text.find_last_not_of(" \t") + 1;
    const bool begins_line = at_ + indent == 0 || source_[at_ + indent - 1] == '\n';
    if (sign == '-')
      text.erase(text.find_last_not_of(spaces) + 1);
    else if (kind && kind != '{' && sign != '+' && begins_line)
      text.erase(indent);
    tokens_.push_back({Token::text, text});
    at_ = kind ? open + 2 + (sign == '-' || sign == '+') : open;
    if (!kind) return;

    const std::string close = {kind == '{' ? '}' : kind, '}'};
    if (kind != '#') tokens_.push_back({Token::mark, {'{', kind}});
    for (braces_ = 0; skip(spaces), braces_ || !(is_next(close) || is_next('-' + close));) {
      if (at_ >= source_.size()) fail("a tag is not closed");
      kind == '#' ? void(++at_) : read_token();
    }
    if (kind != '#') tokens_.push_back({Token::mark, close});
    const bool strips = is_next("-");
    at_ += 2 + strips;
    if (strips)
      skip(spaces);
    else
      at_ += kind != '{' && is_next("\n");
  }

  void read_token() {
    const size_t start = at_;
    const unsigned char first = source_[at_++];
    if (first == '"' || first == '\'') return tokens_.push_back({Token::string, rest_of_string(first)});
    const Token::Kind kind = isdigit(first)                   ? Token::number
                             : isalpha(first) || first == '_' ? Token::name
                                                              : Token::mark;
    if (kind == Token::number) skip("0123456789");
    while (kind == Token::name && (isalnum((unsigned char)source_[at_]) || source_[at_] == '_')) ++at_;
    at_ += (first && strchr("=!<>", first) && is_next("=")) || (first == '/' && is_next("/"));
    braces_ += (first == '{') - (first == '}');
    tokens_.push_back({kind, source_.substr(start, at_ - start)});
  }

  std::string rest_of_string(char quote) {
    static const char letters[] = "nrt\\'\"", meanings[] = "\n\r\t\\'\"";
    for (std::string text; at_ < source_.size();) {
      const char next = source_[at_++];
      if (next == quote) return text;
      if (next == '\\' && (is_next("u") || is_next("x"))) fail("a numeric escape is not supported");
      const char* letter = next == '\\' && source_[at_] ? strchr(letters, source_[at_]) : nullptr;
      text += letter ? (++at_, meanings[letter - letters]) : next;
    }
    fail("a string is not closed");
  }

  std::string source_;
  size_t at_ = 0, next_ = 0;
  int braces_ = 0;
  std::vector<Token> tokens_;
};

}  // namespace jinja
