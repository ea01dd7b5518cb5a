// The operators, filters, tests, methods and functions of Jinja that chat templates use.
#pragma once

#include <ctime>

#include "text/unicode.h"
#include "text/value.h"

namespace jinja {

constexpr size_t longest = 1 << 26;

inline std::string printed(const Value& value) {
  if (value.kind() == Value::undefined) return "";
  if (value.kind() == Value::null) return "None";
  if (value.kind() == Value::boolean) return value.is_true() ? "True" : "False";
  return value.kind() == Value::numeric ? std::to_string(value.integer()) : value.text();
}

inline List items_of(const Value& value) {
  List items;
  if (value.kind() == Value::string) {
    for (char32_t code : unicode::decoded(value.text())) items.push_back(unicode::encoded({&code, 1}));
  } else if (value.kind() == Value::mapping) {
    for (const auto& member : value.object()) items.push_back(member.first);
  } else if (value.kind() != Value::undefined) {
    items = value.list();
  }
  return items;
}

inline std::string joined(const List& items, const std::string& between = "") {
  std::string text;
  for (const Value& item : items) text += (&item == items.data() ? "" : between) + printed(item);
  return text;
}

inline Value element(const Value& whole, const Value& key) {
  if (whole.kind() == Value::undefined) fail("something undefined has no part '", printed(key), "'");
  if (key.kind() == Value::string || whole.kind() == Value::mapping) return whole[printed(key)];
  const List items = items_of(whole);
  const size_t at = key.integer() + (key.integer() < 0 ? items.size() : 0);
  return at < items.size() ? items[at] : Value();
}

inline Value slice(const Value& whole, const Value& from, const Value& to, const Value& by) {
  const List items = items_of(whole);
  const long long count = items.size(), step = by.otherwise(1.0).integer(), low = -(step < 0),
                  high = count + low;
  if (!step) fail("a slice's step is 0");
  const auto bound = [&](const Value& given, long long usual) {
    return given.is_missing() ? usual
                              : std::clamp(given.integer() + (given.integer() < 0) * count, low, high);
  };
  List part;
  const long long end = bound(to, step > 0 ? high : low);
  for (long long at = bound(from, step > 0 ? low : high); step > 0 ? at < end : at > end; at += step)
    part.push_back(items[at]);
  return whole.kind() == Value::string ? Value(joined(part)) : Value(part);
}

inline Value operate(const std::string& op, const Value& a, const Value& b) {
  if (op == "==" || op == "!=") return (a == b) == (op == "==");
  if (op == "in" && b.kind() == Value::string) return b.text().find(a.text()) != std::string::npos;
  if (List items; op == "in")
    return items = items_of(b), std::find(items.begin(), items.end(), a) != items.end();
  if (op == "~" || (op == "+" && a.kind() == Value::string)) {
    std::string both = printed(a) + (op == "~" ? printed(b) : b.text());
    return both.size() < longest ? both : (fail("a string is too long"), "");
  }
  if (op == "+" && a.kind() == Value::sequence) {
    List both = a.list();
    both.insert(both.end(), b.list().begin(), b.list().end());
    return both.size() < longest / sizeof(Value) ? both : (fail("a list is too long"), List());
  }
  const double x = a.number(), y = b.number();
  if (op[0] == '<' || op[0] == '>') return x == y ? op.size() == 2 : (x < y) == (op[0] == '<');
  if (op == "+" || op == "-" || op == "*") return op == "+" ? x + y : op == "-" ? x - y : x * y;
  return op == "/" ? x / y : op == "//" ? std::floor(x / y) : x - y * std::floor(x / y);
}

inline bool passes(const std::string& test, const Value& value, const Value& other) {
  const Value::Kind kind = value.kind();
  if (test == "defined" || test == "undefined") return (kind == Value::undefined) == (test == "undefined");
  if (test == "true" || test == "false") return value == (test == "true");
  if (test == "equalto" || test == "eq") return value == other;
  if (test == "iterable" || test == "sequence")
    return kind == Value::undefined || (kind >= Value::string && kind <= Value::mapping);
  if (test == "none") return kind == Value::null;
  if (test == "boolean") return kind == Value::boolean;
  if (test == "number" || test == "integer") return kind == Value::numeric;
  if (test == "string") return kind == Value::string;
  if (test == "mapping") return kind == Value::mapping;
  fail("the test `", test, "` is not supported");
}

inline std::string stripped(const Value& value, const Value& which, bool from_left, bool from_right) {
  const std::u32string codes = unicode::decoded(printed(value)),
                       set = unicode::decoded(printed(which.otherwise("")));
  const auto goes = [&](char32_t code) {
    return which.is_missing() ? unicode::is_space(code) : set.find(code) != set.npos;
  };
  std::u32string_view rest = codes;
  while (from_left && !rest.empty() && goes(rest.front())) rest.remove_prefix(1);
  while (from_right && !rest.empty() && goes(rest.back())) rest.remove_suffix(1);
  return unicode::encoded(rest);
}

inline List split(const std::string& text, const std::string& mark, double most) {
  List parts;
  size_t done = 0;
  for (size_t at; !mark.empty() && parts.size() != most && (at = text.find(mark, done)) != text.npos;
       done = at + mark.size())
    parts.push_back(text.substr(done, at - done));
  parts.push_back(text.substr(done));
  return parts;
}

// Filters and methods, whose names do not clash.
inline Value apply(const std::string& name, const Value& value, List given) {
  const size_t count = given.size();
  given.resize(std::max<size_t>(count, 3));
  if (name == "safe") return value;
  if (name == "string") return printed(value);
  if (name == "default")
    return value.kind() == Value::undefined || (given[1].is_true() && !value.is_true()) ? given[0] : value;
  if (name == "trim" || name == "strip" || name == "lstrip" || name == "rstrip")
    return stripped(value, given[0], name[0] != 'r', name[0] != 'l');
  if (name == "startswith") return value.text().rfind(given[0].text(), 0) == 0;
  if (name == "endswith") {
    const std::string &text = value.text(), &end = given[0].text();
    return text.size() >= end.size() && text.substr(text.size() - end.size()) == end;
  }
  if (name == "split") return split(value.text(), given[0].text(), given[1].otherwise(-1.0).number());
  if (name == "replace")
    return joined(split(value.text(), given[0].text(), given[2].otherwise(-1.0).number()), given[1].text());
  if (name == "get")
    return value[given[0].text()].kind() == Value::undefined ? given[1].otherwise(nullptr)
                                                             : value[given[0].text()];
  if (name == "length" || name == "count") return double(items_of(value).size());
  if (name == "list" || name == "keys") return items_of(value);
  if (name == "first" || name == "last") return element(items_of(value), name == "first" ? 0.0 : -1.0);
  if (name == "join") return joined(items_of(value), printed(given[0]));
  if (List pairs; name == "items") {
    for (const auto& [key, member] : value.object()) pairs.push_back(List{key, member});
    return pairs;
  }
  if (List kept; name == "selectattr" || name == "rejectattr") {
    for (const Value& item : items_of(value)) {
      const Value& member = item[given[0].text()];
      if ((count > 1 ? passes(given[1].text(), member, given[2]) : member.is_true()) == (name[0] == 's'))
        kept.push_back(item);
    }
    return kept;
  }
  fail("the filter or method `", name, "` is not supported");
}

inline Object functions() {
  const auto of_one = [](auto function) {
    return Function(
        [=](const List& given, const Value&) -> Value { return function(printed(element(given, 0.0))); });
  };
  const auto range = [](const List& given, const Value&) -> Value {
    const long long from = given.size() > 1 ? given[0].integer() : 0,
                    to = element(given, double(given.size() > 1)).integer();
    const long long step = element(given, 2.0).otherwise(1.0).integer();
    List numbers;
    for (long long at = from; step > 0 ? at < to : at > to; at += step) {
      if (numbers.size() == 100000) fail("a range is too long");
      numbers.push_back(double(at));
    }
    return numbers;
  };
  const auto now = [](const std::string& format) {
    char text[256];
    const time_t seconds = time(nullptr);
    return std::string(text, strftime(text, sizeof text, format.c_str(), localtime(&seconds)));
  };
  return {{"namespace", Function([](const List&, const Value& named) { return named; })},
          {"range", Function(range)},
          {"strftime_now", of_one(now)},
          {"raise_exception", of_one([](const std::string& message) -> Value { fail(message); })}};
}

}  // namespace jinja
