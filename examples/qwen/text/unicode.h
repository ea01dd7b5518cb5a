// UTF-8, general categories, and Normalization Form C (Unicode Standard Annex 15).
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

namespace unicode {

using Row = std::array<char32_t, 3>;
#include "unicode_tables.inc"

inline void append(std::string& text, char32_t code) {
  const int extra = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  text += char(extra ? 0xff80 >> extra | code >> 6 * extra : code);
  for (int i = extra - 1; i >= 0; --i) text += char(0x80 | (code >> 6 * i & 63));
}

inline std::string encoded(std::u32string_view codes) {
  std::string text;
  for (char32_t code : codes) append(text, code);
  return text;
}

inline size_t continuations(unsigned char first) {
  return (first >= 0xc2) + (first >= 0xe0) + (first >= 0xf0);
}

// A byte that is not UTF-8 is taken as Latin-1.
inline std::u32string decoded(std::string_view text) {
  std::u32string codes;
  for (size_t at = 0; at < text.size(); ++at) {
    const unsigned char first = text[at];
    const size_t extra = continuations(first);
    char32_t code = first & 0x3f >> extra;
    size_t found = 0;
    while (found < extra && at + found + 1 < text.size() && (text[at + found + 1] & 0xc0) == 0x80)
      code = code << 6 | (text[at + ++found] & 63);
    const bool is_whole = extra && found == extra && code <= 0x10ffff;
    codes += is_whole ? code : first;
    at += is_whole ? extra : 0;
  }
  return codes;
}

// The length of the text, less a last character that is still incomplete.
inline size_t complete_length(std::string_view text) {
  for (size_t back = 1; back <= std::min<size_t>(text.size(), 3); ++back) {
    const unsigned char byte = text[text.size() - back];
    if ((byte & 0xc0) != 0x80) return text.size() - (continuations(byte) >= back ? back : 0);
  }
  return text.size();
}

// The last row that does not come after the key, or else the first.
template <size_t count>
const Row& nearest(const Row (&table)[count], char32_t first, char32_t second = ~0u) {
  return *(std::upper_bound(table + 1, table + count, Row{first, second, ~0u}) - 1);
}

// `name` is such as "L" or "Lu".
inline bool has_category(char32_t code, std::u32string_view name) {
  return std::u32string_view(&nearest(categories, code)[1], 2).substr(0, name.size()) == name;
}

inline bool is_space(char32_t code) {
  return (code >= 9 && code <= 13) || code == 0x85 || has_category(code, U"Z");
}

inline char32_t combining_class(char32_t code) { return nearest(combining_classes, code)[1]; }

inline void append_decomposed(std::u32string& codes, char32_t code) {
  const Row& row = nearest(decompositions, code);
  if (row[0] != code) return codes.push_back(code);
  append_decomposed(codes, row[1]);
  if (row[2]) append_decomposed(codes, row[2]);
}

// Gives 0 if they make no one character. Hangul composes by arithmetic.
inline char32_t composite(char32_t first, char32_t second) {
  if (first - 0x1100 < 19 && second - 0x1161 < 21)
    return 0xac00 + ((first - 0x1100) * 21 + second - 0x1161) * 28;
  if (first - 0xac00 < 11172 && (first - 0xac00) % 28 == 0 && second - 0x11a8 < 27)
    return first + second - 0x11a7;
  const Row& row = nearest(compositions, first, second);
  return row[0] == first && row[1] == second ? row[2] : 0;
}

inline std::u32string normalized(std::u32string_view text) {
  std::u32string parts, result;
  for (char32_t code : text) append_decomposed(parts, code);
  for (auto at = parts.begin(); at != parts.end();) {
    const auto end = std::find_if_not(at, parts.end(), combining_class);
    std::stable_sort(at, end, [](char32_t a, char32_t b) { return combining_class(a) < combining_class(b); });
    at = std::find_if(end, parts.end(), combining_class);
  }
  size_t starter = std::u32string::npos;
  for (char32_t code : parts) {
    const bool reaches = starter < result.size() && (starter + 1 == result.size() ||
                                                     combining_class(result.back()) < combining_class(code));
    if (const char32_t joined = reaches ? composite(result[starter], code) : 0) {
      result[starter] = joined;
      continue;
    }
    if (!combining_class(code)) starter = result.size();
    result += code;
  }
  return result;
}

}  // namespace unicode
