// A conversation, as a model's folder says to spell it.
#pragma once

#include <set>

#include "text/jinja.h"
#include "text/tokenizer.h"

class Chat {
 public:
  explicit Chat(const std::string& folder)
      : tokenizer(folder + "/tokenizer.json"),
        folder_(folder),
        settings_(read_optional_json(folder + "/tokenizer_config.json")) {
    const Value config = read_optional_json(folder + "/config.json");
    for (const Value& file :
         {config, config["text_config"], read_optional_json(folder + "/generation_config.json")}) {
      const Value& ids = file["eos_token_id"];
      for (const Value& id : ids.kind() == Value::sequence ? ids.list() : List{ids})
        if (id.kind() == Value::numeric) endings_.insert(id.integer());
    }
    if (const std::vector<int> ending = tokenizer.encode(special("eos_token")); ending.size() == 1)
      endings_.insert(ending[0]);
  }

  void add(const std::string& role, const std::string& content) {
    messages_.push_back(Object{{"role", role}, {"content", content}});
  }
  void take_back() { messages_.pop_back(); }
  bool is_ending(int token) const { return endings_.count(token); }

  // Up to where the assistant's next message begins.
  std::string prompt(bool thinks) const {
    return within("the chat template of " + folder_, [&] {
      return jinja::Template(source()).render({{"messages", messages_},
                                               {"add_generation_prompt", true},
                                               {"enable_thinking", thinks},
                                               {"tools", nullptr},
                                               {"bos_token", special("bos_token")},
                                               {"eos_token", special("eos_token")}});
    });
  }

  const Tokenizer tokenizer;

 private:
  std::string special(const char* name) const {
    return settings_[name]["content"].otherwise(settings_[name]).otherwise("").text();
  }

  std::string source() const {
    if (const std::string path = folder_ + "/chat_template.jinja"; std::ifstream(path))
      return read_text(path);
    const Value& given = settings_["chat_template"];
    if (given.is_missing()) fail("there is none; --raw continues plain text");
    for (const Value& each : given.kind() == Value::sequence ? given.list() : List())
      if (each["name"] == "default") return each["template"].text();
    return given.text();
  }

  const std::string folder_;
  const Value settings_;
  std::set<long long> endings_;
  List messages_;
};
