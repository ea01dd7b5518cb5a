// What JSON holds, and what templates compute with. As in Python, copies of a list or an object are the same
// one.
#pragma once

#include <cmath>
#include <functional>
#include <memory>
#include <variant>
#include <vector>

#include "error.h"

class Value;
using List = std::vector<Value>;
using Object = std::vector<std::pair<std::string, Value>>;
using Function = std::function<Value(const List& positional, const Value& named)>;

class Value {
 public:
  Value() = default;  // Undefined, which a missing member is.
  Value(std::nullptr_t) : held_(nullptr) {}
  Value(bool truth) : held_(truth) {}
  Value(double number) : held_(number) {}
  Value(std::string text) : held_(std::move(text)) {}
  Value(const char* text) : held_(std::string(text)) {}
  Value(List list) : held_(std::make_shared<List>(std::move(list))) {}
  Value(Object object) : held_(std::make_shared<Object>(std::move(object))) {}
  Value(Function function) : held_(std::make_shared<Function>(std::move(function))) {}

  enum Kind { undefined, null, boolean, numeric, string, sequence, mapping, callable };
  Kind kind() const { return Kind(held_.index()); }
  bool is_missing() const { return kind() <= null; }

  double number() const { return kind() == boolean ? as<boolean>("") : as<numeric>("a number"); }
  const std::string& text() const { return as<string>("a string"); }
  List& list() const { return *as<sequence>("a list"); }
  Object& object() const { return *as<mapping>("an object"); }
  const Function& function() const { return *as<callable>("a function"); }

  long long integer() const {
    if (!(std::abs(number()) < 9e15) || number() != std::floor(number()))
      fail(number(), " is no whole number");
    return (long long)number();
  }

  const Value& operator[](std::string_view name) const {
    static const Value none;
    if (kind() != mapping) return none;
    for (const auto& [key, value] : object())
      if (key == name) return value;
    return none;
  }

  void set(const std::string& name, Value value) const {
    for (auto& [key, old] : object())
      if (key == name) return void(old = std::move(value));
    object().emplace_back(name, std::move(value));
  }

  Value otherwise(const Value& fallback) const { return is_missing() ? fallback : *this; }

  bool is_true() const {
    switch (kind()) {
      case boolean:
      case numeric:
        return number() != 0;
      case string:
        return !text().empty();
      case sequence:
        return !list().empty();
      case mapping:
        return !object().empty();
      default:
        return kind() == callable;
    }
  }

  bool operator==(const Value& other) const {
    if (kind() == sequence && other.kind() == sequence) return list() == other.list();
    return kind() == mapping && other.kind() == mapping ? object() == other.object() : held_ == other.held_;
  }
  bool operator!=(const Value& other) const { return !(*this == other); }

 private:
  using Held = std::variant<std::monostate, std::nullptr_t, bool, double, std::string, std::shared_ptr<List>,
                            std::shared_ptr<Object>, std::shared_ptr<Function>>;

  template <Kind wanted>
  const std::variant_alternative_t<wanted, Held>& as(const char* name) const {
    if (kind() != wanted) fail(name, is_missing() ? " is missing" : " was expected");
    return std::get<wanted>(held_);
  }

  Held held_;
};

// Says where an error in what `read` does comes from.
template <class Read>
auto within(const std::string& place, Read read) {
  try {
    return read();
  } catch (const std::runtime_error& error) {
    fail(place, ": ", error.what());
  }
}
