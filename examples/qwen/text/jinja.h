// Compiles a chat template to closures. A filter, test or method that is missing is an error only where it
// runs, so the parts of a template that deal with tools do no harm.
#pragma once

#include "text/jinja_builtins.h"
#include "text/jinja_tokens.h"

namespace jinja {

class Template {
 public:
  explicit Template(const std::string& source) : tokens_(source) {
    body_ = block();
    if (tokens_.peek().kind != Token::end) tokens_.refuse();
  }

  std::string render(const Object& variables) const {
    long steps_left = 10'000'000;
    const Scope builtins{nullptr, steps_left, 0, functions()}, top{&builtins, steps_left, 0, variables};
    return output_of(body_, top);
  }

 private:
  static constexpr int deepest = 200;

  struct Scope {
    const Scope* outer;
    long& steps_left;
    int depth;
    Value variables;

    Scope inner() const {
      if (--steps_left < 0 || depth > deepest) fail("it does not end");
      return {this, steps_left, depth + 1, Object()};
    }
    Value find(const std::string& name) const {
      return variables[name].kind() != Value::undefined || !outer ? variables[name] : outer->find(name);
    }
  };
  using Expression = std::function<Value(const Scope&)>;
  using Statement = std::function<void(const Scope&, std::string& out)>;
  using Arguments = std::vector<std::pair<std::string, Expression>>;  // A positional one has no name.

  // Bounds how deep both the parser and what it makes can recurse.
  struct Nested {
    explicit Nested(int& depth) : depth(depth), before(depth) { deepen(); }
    ~Nested() { depth = before; }
    void deepen() const {
      if (++depth > deepest) fail("it nests too deeply");
    }
    int &depth, before;
  };

  static Expression constant(const Value& value) {
    return [=](const Scope&) { return value; };
  }

  static std::string output_of(const Statement& statement, const Scope& scope) {
    std::string out;
    statement(scope, out);
    return out;
  }

  static std::pair<List, Value> evaluated(const Arguments& arguments, const Scope& scope) {
    std::pair<List, Value> given{{}, Object()};
    for (const auto& [name, argument] : arguments)
      name.empty() ? given.first.push_back(argument(scope)) : given.second.set(name, argument(scope));
    return given;
  }

  // Up to a tag that ends it, whose opening it takes.
  Statement block() {
    const Nested nested(depth_);
    std::vector<Statement> statements;
    while (tokens_.peek().kind != Token::end) {
      if (tokens_.peek().kind == Token::text) {
        statements.push_back(printing(constant(tokens_.take().spelling)));
      } else if (tokens_.accept("{{")) {
        statements.push_back(printing(expression()));
        tokens_.expect("}}");
      } else if (tokens_.expect("{%"); const Statement found = tag()) {
        statements.push_back(found);
        tokens_.expect("%}");
      } else {
        break;
      }
    }
    return [=](const Scope& scope, std::string& out) {
      for (const Statement& statement : statements) statement(scope, out);
    };
  }

  static Statement printing(const Expression& value) {
    return [=](const Scope& scope, std::string& out) {
      if ((out += printed(value(scope))).size() > longest) fail("its output is too long");
    };
  }

  Statement body() { return tokens_.expect("%}"), block(); }
  Statement body_until(const char* end) {
    const Statement found = body();
    return tokens_.expect(end), found;
  }

  Statement tag() {
    if (tokens_.accept("if")) return conditional();
    if (tokens_.accept("for")) return loop();
    if (tokens_.accept("set")) return assignment();
    if (tokens_.accept("macro")) return macro();
    return tokens_.accept("generation") ? body_until("endgeneration") : Statement();
  }

  Statement conditional() {
    const Nested nested(depth_);
    const Expression condition = expression();
    const Statement chosen = body();
    Statement otherwise = printing(constant(""));
    if (tokens_.accept("elif"))
      otherwise = conditional();
    else if (tokens_.accept("else"))
      otherwise = body_until("endif");
    else
      tokens_.expect("endif");
    return [=](const Scope& scope, std::string& out) {
      (condition(scope).is_true() ? chosen : otherwise)(scope, out);
    };
  }

  Statement loop() {
    std::vector<std::string> names{tokens_.name()};
    while (tokens_.accept(",")) names.push_back(tokens_.name());
    tokens_.expect("in");
    const Expression source = binary(0), filter = tokens_.accept("if") ? expression() : constant(true);
    const Statement each = body_until("endfor");
    return [=](const Scope& scope, std::string& out) {
      const auto with = [&](const Value& item) {
        const Scope inner = scope.inner();
        for (size_t n = 0; n < names.size(); ++n)
          inner.variables.set(names[n], names.size() > 1 ? element(item, double(n)) : item);
        return inner;
      };
      List items;
      for (const Value& item : items_of(source(scope)))
        if (filter(with(item)).is_true()) items.push_back(item);
      for (double at = 0, count = items.size(); at < count; ++at) {
        const Scope inner = with(items[at]);
        inner.variables.set("loop", Object{{"index0", at},
                                           {"index", at + 1},
                                           {"length", count},
                                           {"first", at == 0},
                                           {"last", at + 1 == count},
                                           {"previtem", at ? items[at - 1] : Value()},
                                           {"nextitem", at + 1 < count ? items[at + 1] : Value()}});
        each(inner, out);
      }
    };
  }

  Statement assignment() {
    const std::string name = tokens_.name(), member = tokens_.accept(".") ? tokens_.name() : "";
    const Statement captured = tokens_.accept("=") ? Statement() : body_until("endset");
    const Expression value =
        captured ? [=](const Scope& scope) { return Value(output_of(captured, scope)); } : expression();
    return [=](const Scope& scope, std::string&) {
      member.empty() ? scope.variables.set(name, value(scope)) : scope.find(name).set(member, value(scope));
    };
  }

  Statement macro() {
    const std::string name = tokens_.name();
    Arguments parameters;
    for (tokens_.expect("("); !tokens_.accept(")"); tokens_.accept(",")) {
      const std::string parameter = tokens_.name();
      parameters.emplace_back(parameter, tokens_.accept("=") ? expression() : constant({}));
    }
    const Statement text = body_until("endmacro");
    return [=](const Scope& scope, std::string&) {
      if (scope.depth) fail("a macro inside a loop or a macro is not supported");
      const auto calls = std::make_shared<int>(0);
      scope.variables.set(name, Function([=, &scope](const List& given, const Value& named) -> Value {
                            const Nested nested(*calls);
                            const Scope inner = scope.inner();
                            for (size_t n = 0; n < parameters.size(); ++n) {
                              const auto& [parameter, usual] = parameters[n];
                              const bool is_named = named[parameter].kind() != Value::undefined;
                              inner.variables.set(parameter, n < given.size() ? given[n]
                                                             : is_named       ? named[parameter]
                                                                              : usual(inner));
                            }
                            return output_of(text, inner);
                          }));
    };
  }

  Expression expression() {
    const Nested nested(depth_);
    const Expression chosen = binary(0);
    if (!tokens_.accept("if")) return chosen;
    const Expression condition = binary(0), otherwise = tokens_.accept("else") ? expression() : constant({});
    return [=](const Scope& scope) { return (condition(scope).is_true() ? chosen : otherwise)(scope); };
  }

  static Expression negated(const Expression& value) {
    return [=](const Scope& scope) { return Value(!value(scope).is_true()); };
  }

  Expression binary(size_t level) {
    static const std::vector<std::vector<std::string>> levels = {
        {"or"}, {"and"}, {"==", "!=", "<", ">", "<=", ">=", "in"}, {"+", "-"}, {"~"}, {"*", "/", "//", "%"}};
    if (level == levels.size()) return filtered();
    const Nested nested(depth_);
    if (level == 2 && tokens_.accept("not")) return negated(binary(level));
    for (Expression left = binary(level + 1);; nested.deepen()) {
      const bool is_negated = level == 2 && tokens_.is_at("in", 1) && tokens_.accept("not");
      if (std::none_of(levels[level].begin(), levels[level].end(),
                       [&](auto& op) { return tokens_.is_at(op); }))
        return left;
      const std::string op = tokens_.take().spelling;
      left = [=, right = binary(level + 1)](const Scope& scope) {
        const Value first = left(scope);
        if (level < 2) return first.is_true() == (op == "or") ? first : right(scope);
        return operate(op, first, right(scope));
      };
      if (is_negated) left = negated(left);
    }
  }

  Arguments arguments(const char* end) {
    Arguments found;
    while (!tokens_.accept(end)) {
      const std::string name = tokens_.is_at("=", 1) ? tokens_.name() : "";
      tokens_.accept("=");
      found.emplace_back(name, expression());
      if (!tokens_.is_at(end)) tokens_.expect(",");
    }
    return found;
  }

  Expression applying(const std::string& name, const Expression& value) {
    const Arguments given = tokens_.accept("(") ? arguments(")") : Arguments();
    return [=](const Scope& scope) {
      const auto [positional, named] = evaluated(given, scope);
      if (named.is_true()) fail("named arguments of `", name, "` are not supported");
      return jinja::apply(name, value(scope), positional);
    };
  }

  Expression filtered() {
    const Nested nested(depth_);
    const bool is_negative = tokens_.accept("-");
    Expression value = with_parts();
    if (is_negative) value = [=](const Scope& scope) { return Value(-value(scope).number()); };
    for (;; nested.deepen()) {
      if (tokens_.accept("|")) {
        value = applying(tokens_.name(), value);
      } else if (tokens_.accept("is")) {
        const bool wanted = !tokens_.accept("not");
        const std::string test = tokens_.name();
        const Expression other =
            tokens_.is_at("(") || tokens_.peek().kind == Token::string ? primary() : constant({});
        value = [=](const Scope& scope) { return Value(passes(test, value(scope), other(scope)) == wanted); };
      } else {
        return value;
      }
    }
  }

  Expression with_parts() {
    const Nested nested(depth_);
    for (Expression value = primary();; nested.deepen()) {
      if (tokens_.accept("[")) {
        value = subscript(value);
      } else if (tokens_.accept("(")) {
        value = [=, given = arguments(")")](const Scope& scope) {
          const auto [positional, named] = evaluated(given, scope);
          return value(scope).function()(positional, named);
        };
      } else if (!tokens_.accept(".")) {
        return value;
      } else if (tokens_.is_at("(", 1)) {
        value = applying(tokens_.name(), value);
      } else {
        const Value key = tokens_.peek().kind == Token::number ? number() : tokens_.name();
        value = [=](const Scope& scope) { return element(value(scope), key); };
      }
    }
  }

  Expression subscript(const Expression& whole) {
    const auto bound = [&] { return tokens_.is_at(":") || tokens_.is_at("]") ? constant({}) : expression(); };
    const Expression from = bound();
    if (tokens_.accept("]")) return [=](const Scope& scope) { return element(whole(scope), from(scope)); };
    const Expression to = (tokens_.expect(":"), bound()), by = (tokens_.accept(":"), bound());
    tokens_.expect("]");
    return [=](const Scope& scope) { return slice(whole(scope), from(scope), to(scope), by(scope)); };
  }

  Value number() { return strtod(tokens_.take().spelling.c_str(), nullptr); }

  Expression primary() {
    if (tokens_.peek().kind == Token::number) return constant(number());
    if (std::string text; tokens_.peek().kind == Token::string) {
      while (tokens_.peek().kind == Token::string) text += tokens_.take().spelling;
      return constant(text);
    }
    if (const bool is_list = tokens_.accept("["); is_list || tokens_.accept("(")) {
      const Arguments items = arguments(is_list ? "]" : ")");
      if (!is_list && items.size() == 1) return items[0].second;
      return [=](const Scope& scope) { return Value(evaluated(items, scope).first); };
    }
    if (std::vector<std::pair<Expression, Expression>> members; tokens_.accept("{")) {
      for (; !tokens_.accept("}"); tokens_.accept(",")) {
        const Expression key = expression();
        members.emplace_back(key, (tokens_.expect(":"), expression()));
      }
      return [=](const Scope& scope) {
        const Value object = Object();
        for (const auto& [key, member] : members) object.set(printed(key(scope)), member(scope));
        return object;
      };
    }
    const std::string name = tokens_.name();
    if (name == "true" || name == "True" || name == "false" || name == "False")
      return constant(name.size() == 4);
    if (name == "none" || name == "None") return constant(nullptr);
    return [=](const Scope& scope) { return scope.find(name); };
  }

  Tokens tokens_;
  int depth_ = 0;
  Statement body_;
};

}  // namespace jinja
