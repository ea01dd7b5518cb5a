// The regular expressions that tokenizers cut text with, matched by backtracking. std::regex has no \p{L}.
#pragma once

#include <functional>
#include <vector>

#include "error.h"
#include "text/unicode.h"

class Pattern {
 public:
  explicit Pattern(const std::string& text) : source_(unicode::decoded(text)) {
    if (source_.size() > 1000) refuse();
    choices_ = choices(false);
    if (at_ < source_.size()) refuse();
  }

  // The matches, and what lies between them.
  void cut(std::u32string_view text, std::vector<std::u32string_view>& pieces) const {
    size_t done = 0;
    for (size_t at = 0, end = 0; at < text.size(); at = std::max(at + 1, done)) {
      if (!match(choices_, text, at, [&](size_t found) { return (end = found) > at; })) continue;
      if (done < at) pieces.push_back(text.substr(done, at - done));
      pieces.push_back(text.substr(at, end - at));
      done = end;
    }
    if (done < text.size()) pieces.push_back(text.substr(done));
  }

 private:
  using Test = std::function<bool(char32_t)>;
  using Rest = std::function<bool(size_t)>;
  struct Term;
  using Choices = std::vector<std::vector<Term>>;
  struct Term {
    Test test;  // Of one character. Without it, this is a group.
    Choices group;
    char32_t lookahead = 0;  // '=' or '!'
    size_t least = 1, most = 1;
  };

  static bool match(const Choices& choices, std::u32string_view text, size_t at, const Rest& rest) {
    return std::any_of(choices.begin(), choices.end(),
                       [&](auto& terms) { return match(terms, 0, text, at, rest); });
  }

  static bool match(const std::vector<Term>& terms, size_t index, std::u32string_view text, size_t at,
                    const Rest& rest) {
    if (index == terms.size()) return rest(at);
    const Term& term = terms[index];
    const auto next = [&](size_t from) { return match(terms, index + 1, text, from, rest); };
    if (term.lookahead)
      return match(term.group, text, at, [](size_t) { return true; }) == (term.lookahead == '=') && next(at);
    if (!term.test) return match(term.group, text, at, next) || (!term.least && next(at));
    size_t count = 0;
    while (count < term.most && at + count < text.size() && term.test(text[at + count])) ++count;
    for (++count; count-- > term.least;)
      if (next(at + count)) return true;
    return false;
  }

  [[noreturn]] void refuse() const { fail("the pattern ", unicode::encoded(source_), " is not supported"); }
  char32_t take() { return at_ < source_.size() ? source_[at_++] : (refuse(), 0); }

  bool accept(std::u32string_view word) {
    const bool is_there = source_.compare(at_, word.size(), word) == 0;
    at_ += is_there * word.size();
    return is_there;
  }

  size_t count() {
    size_t number = 0;
    while (source_[at_] - U'0' < 10) number = 10 * number + take() - '0';
    return number;
  }

  Choices choices(bool ignores_case) {
    Choices found(1);
    while (at_ < source_.size() && source_[at_] != ')') {
      if (accept(U"|"))
        found.emplace_back();
      else
        found.back().push_back(repeated(atom(ignores_case)));
    }
    return found;
  }

  Term repeated(Term term) {
    if (accept(U"?"))
      term.least = 0;
    else if (accept(U"*"))
      term.least = 0, term.most = -1;
    else if (accept(U"+"))
      term.most = -1;
    else if (accept(U"{")) {
      term.least = count(), term.most = accept(U",") ? count() : term.least;
      if (take() != '}' || term.most < term.least) refuse();
    }
    if (!term.test && term.most != 1) refuse();
    return term;
  }

  Term atom(bool ignores_case) {
    Term term;
    if (accept(U"(")) {
      if (accept(U"?=") || accept(U"?!")) term.lookahead = source_[at_ - 1];
      term.group = choices(accept(U"?i:") || (accept(U"?:"), ignores_case));
      take();
    } else if (accept(U"[")) {
      const bool is_negated = accept(U"^");
      std::vector<Test> members;
      while (!accept(U"]")) members.push_back(single(ignores_case, true));
      term.test = [=](char32_t code) {
        return is_negated !=
               std::any_of(members.begin(), members.end(), [&](auto& test) { return test(code); });
      };
    } else {
      if (std::u32string_view(U"?*+.^$").find(source_[at_]) != std::u32string::npos) refuse();
      term.test = single(ignores_case, false);
    }
    return term;
  }

  Test single(bool ignores_case, bool may_be_range) {
    if (accept(U"\\s")) return unicode::is_space;
    if (accept(U"\\S")) return std::not_fn(unicode::is_space);
    if (std::u32string name; accept(U"\\p{")) {
      while (!accept(U"}")) name += take();
      if (name.size() > 2) refuse();
      return [=](char32_t code) { return unicode::has_category(code, name); };
    }
    const char32_t low = literal();
    const char32_t high = may_be_range && source_.compare(at_, 2, U"-]") && accept(U"-") ? literal() : low;
    return [=](char32_t code) {
      const char32_t other = ignores_case && (code | 32) - 'a' < 26 ? code ^ 32 : code;
      return (low <= code && code <= high) || (low <= other && other <= high);
    };
  }

  char32_t literal() {
    if (!accept(U"\\")) return take();
    const char32_t code = take();
    if (code == 'r' || code == 'n' || code == 't') return code == 'r' ? '\r' : code == 'n' ? '\n' : '\t';
    if (code < 128 && isalnum(code)) refuse();
    return code;
  }

  std::u32string source_;
  size_t at_ = 0;
  Choices choices_;
};
