// Findings as text, as JSON, and as SARIF 2.1.0. docs/check.md describes the JSON.
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "check/findings.h"

namespace heddle::check {
namespace {

constexpr int json_version = 1;

template <class Items, class Show>
std::string json_list(const Items& items, Show show) {
  std::string text;
  for (const auto& item : items) text += (text.empty() ? "" : ", ") + show(item);
  return "[" + text + "]";
}

// Members with an empty value are left out.
std::string json_object(std::initializer_list<std::pair<const char*, std::string>> members) {
  std::string text;
  for (const auto& [name, value] : members) {
    if (!value.empty()) text += (text.empty() ? "" : ", ") + quoted(name) + ": " + value;
  }
  return "{" + text + "}";
}

std::string triple(const char* format, uint3 index) { return text_of(format, index.x, index.y, index.z); }
const char* severity(const Finding& finding) { return finding.is_warning() ? "warning" : "error"; }

std::string shown(const Place& place) {
  return place.line ? text_of("%s:%u", place.file.c_str(), place.line) : "(a line without debug information)";
}

// Of the character that starts there, or 0 if that is not UTF-8.
size_t utf8_length(const unsigned char* at) {
  const size_t length = *at < 0x80   ? 1
                        : *at < 0xc2 ? 0
                        : *at < 0xe0 ? 2
                        : *at < 0xf0 ? 3
                        : *at < 0xf5 ? 4
                                     : 0;
  for (size_t index = 1; index < length; index++) {
    if ((at[index] & 0xc0) != 0x80) return 0;
  }
  const bool is_too_long = (*at == 0xe0 && at[1] < 0xa0) || (*at == 0xf0 && at[1] < 0x90);
  return is_too_long || (*at == 0xed && at[1] >= 0xa0) || (*at == 0xf4 && at[1] >= 0x90) ? 0 : length;
}

std::string place_as_json(const Place& place) {
  if (!place.line) return "null";
  return json_object({{"file", quoted(place.file)},
                      {"line", std::to_string(place.line)},
                      {"source", quoted(place.excerpt())}});
}

std::string step_as_json(const Step& step) {
  const auto& actor = step.actor;
  return json_object({{"place", place_as_json(step.place)},
                      {"what", quoted(step.what)},
                      {"kernel", actor ? quoted(actor->kernel) : ""},
                      {"block", actor ? triple("[%u, %u, %u]", actor->block) : ""},
                      {"thread", actor ? triple("[%u, %u, %u]", actor->thread) : ""}});
}

std::string subject_as_json(const Subject& subject) {
  return json_object({{"space", quoted(subject.space)},
                      {"name", subject.name.empty() ? "" : quoted(subject.name)},
                      {"bytes", std::to_string(subject.bytes)},
                      {"offset", std::to_string(subject.offset)},
                      {"made", place_as_json(subject.made)},
                      {"freed", subject.freed ? place_as_json(*subject.freed) : ""}});
}

std::string uri_of(const std::string& path) {
  std::string uri = path[0] == '/' ? "file://" : "";
  for (const unsigned char each : path)
    uri += each < 0x80 && (isalnum(each) || strchr("/.-_", each)) ? std::string(1, each)
                                                                  : text_of("%%%02X", each);
  return uri;
}

std::string sarif_text(const std::string& text) { return json_object({{"text", quoted(text)}}); }

std::string sarif_location(const Step& note) {
  const Place& place = note.place;
  const std::string physical = json_object(
      {{"artifactLocation", json_object({{"uri", quoted(uri_of(place.file))}})},
       {"region",
        json_object({{"startLine", std::to_string(place.line)}, {"snippet", sarif_text(place.excerpt())}})}});
  return json_object({{"physicalLocation", place.line ? physical : ""}, {"message", sarif_text(note.what)}});
}

std::string sarif_result(const Finding& finding) {
  std::vector<Step> notes = finding.notes();
  const std::string first = sarif_location(notes.front());
  notes.erase(notes.begin());
  return json_object({{"ruleId", quoted(kinds[int(finding.kind)].name)},
                      {"level", quoted(severity(finding))},
                      {"message", sarif_text(finding.message)},
                      {"locations", "[" + first + "]"},
                      {"relatedLocations", json_list(notes, sarif_location)}});
}

}  // namespace

// Bytes that are not UTF-8 are taken for Latin-1.
std::string quoted(const std::string& text) {
  std::string result = "\"";
  for (size_t at = 0; at < text.size();) {
    const auto* character = reinterpret_cast<const unsigned char*>(&text[at]);
    const size_t length = utf8_length(character);
    if (*character == '"' || *character == '\\') result += '\\';
    result += length && *character >= ' ' ? text.substr(at, length) : text_of("\\u%04x", *character);
    at += length ? length : 1;
  }
  return result + "\"";
}

std::string Subject::described() const {
  return text_of("%s%" PRIu64 " bytes of %s memory", name.empty() ? "" : ("`" + name + "`, ").c_str(), bytes,
                 space.c_str());
}

std::vector<Step> Finding::notes() const {
  std::vector<Step> all = steps;
  for (Step& step : all) {
    if (!step.actor) continue;
    step.what = triple("thread (%u,%u,%u)", step.actor->thread) +
                triple(" of block (%u,%u,%u)", step.actor->block) + " in " + step.actor->kernel + " " +
                step.what;
  }
  if (!subject || kind == Kind::leak) return all;
  const std::string where =
      text_of("at offset %" PRId64 " of %s", subject->offset, subject->described().c_str());
  if (subject->made.line) {
    all.push_back({subject->made, "the access is " + where + ", made here"});
  } else {
    all.front().what += ", " + where;
  }
  if (subject->freed) all.push_back({*subject->freed, "it was freed here"});
  return all;
}

std::string as_text(const Finding& finding) {
  constexpr size_t widest = 160;
  std::string text;
  for (const Step& note : finding.notes()) {
    const bool is_first = text.empty();
    text += shown(note.place) + ": " +
            (is_first ? text_of("%s: %s [%s]", severity(finding), finding.message.c_str(),
                                kinds[int(finding.kind)].name)
                      : "note: " + note.what) +
            "\n";
    if (const std::string source = note.place.excerpt(); !source.empty())
      text += text_of("%6u | %s\n", note.place.line, source.substr(0, widest).c_str());
    if (is_first) text += "       " + note.what + "\n";
  }
  return text;
}

std::string as_json(const std::vector<Finding>& findings) {
  const auto show = [](const Finding& finding) {
    return "\n  " + json_object({{"kind", quoted(kinds[int(finding.kind)].name)},
                                 {"severity", quoted(severity(finding))},
                                 {"message", quoted(finding.message)},
                                 {"steps", json_list(finding.steps, step_as_json)},
                                 {"memory", finding.subject ? subject_as_json(*finding.subject) : ""}});
  };
  return json_object({{"version", std::to_string(json_version)}, {"findings", json_list(findings, show)}}) +
         "\n";
}

std::string as_sarif(const std::vector<Finding>& findings) {
  const auto rule = [](const auto& kind) {
    return json_object({{"id", quoted(kind.name)}, {"shortDescription", sarif_text(kind.meaning)}});
  };
  const std::string driver =
      json_object({{"name", quoted("heddle check")}, {"rules", json_list(kinds, rule)}});
  const std::string run = json_object(
      {{"tool", json_object({{"driver", driver}})}, {"results", json_list(findings, sarif_result)}});
  return json_object({{"version", quoted("2.1.0")}, {"runs", "[" + run + "]"}}) + "\n";
}

}  // namespace heddle::check
