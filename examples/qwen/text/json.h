// JSON (RFC 8259), with Python's Infinity and NaN.
#pragma once

#include <cstdlib>
#include <cstring>

#include "text/unicode.h"
#include "text/value.h"

class JsonReader {
 public:
  static Value read(const std::string& text) {
    JsonReader reader(text);
    const Value whole = reader.value(0);
    reader.skip_spaces();
    if (reader.at_ != text.c_str() + text.size()) reader.refuse();
    return whole;
  }

 private:
  explicit JsonReader(const std::string& text) : start_(text.c_str()), at_(start_) {}

  [[noreturn]] void refuse() const { fail("this is not JSON, at byte ", at_ - start_); }
  void skip_spaces() { at_ += strspn(at_, " \t\r\n"); }

  bool accept(const char* word) {
    skip_spaces();
    const bool is_there = !strncmp(at_, word, strlen(word));
    at_ += is_there * strlen(word);
    return is_there;
  }

  template <class Item>
  void items(const char* end, Item item) {
    if (accept(end)) return;
    do item();
    while (accept(","));
    if (!accept(end)) refuse();
  }

  Value value(int depth) {
    if (depth > 100) fail("JSON may nest at most 100 deep");
    if (List list; accept("[")) {
      items("]", [&] { list.push_back(value(depth + 1)); });
      return list;
    }
    if (Object object; accept("{")) {
      items("}", [&] {
        if (!accept("\"")) refuse();
        std::string key = rest_of_string();
        if (!accept(":")) refuse();
        object.emplace_back(std::move(key), value(depth + 1));
      });
      return object;
    }
    if (accept("\"")) return rest_of_string();
    if (accept("true")) return true;
    if (accept("false")) return false;
    if (accept("null")) return nullptr;
    char* end;
    const double number = strtod(at_, &end);
    if (end == at_) refuse();
    at_ = end;
    return number;
  }

  char32_t escaped_unit() {
    if (strspn(at_, "0123456789abcdefABCDEF") < 4) refuse();
    return std::stoul(std::string((at_ += 4) - 4, 4), nullptr, 16);
  }

  std::string rest_of_string() {
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    for (std::string text;;) {
      if (!*at_) refuse();
      const char next = *at_++;
      if (next == '"') return text;
      if (next != '\\') {
        text += next;
      } else if (const char* letter = *at_ ? strchr(letters, *at_) : nullptr) {
        text += meanings[letter - letters], ++at_;
      } else {
        if (*at_ != 'u') refuse();
        char32_t code = (++at_, escaped_unit());
        if (code >> 10 == 0x36 && !strncmp(at_, "\\u", 2))
          at_ += 2, code = 0x10000 + ((code & 1023) << 10 | (escaped_unit() & 1023));
        unicode::append(text, code);
      }
    }
  }

  const char *const start_, *at_;
};

inline Value read_json(const std::string& path) {
  const std::string text = read_text(path);
  return within(path, [&] { return JsonReader::read(text); });
}

// Undefined if there is no such file.
inline Value read_optional_json(const std::string& path) {
  return std::ifstream(path) ? read_json(path) : Value();
}
