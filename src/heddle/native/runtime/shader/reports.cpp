#include "shader/reports.h"

#include <stdio.h>
#include <string.h>

#include "support/printf.h"

namespace heddle::shader {

// Fetches a page at a time, since most strings lie side by side and are used again and again.
class DeviceStrings final : public Strings {
 public:
  explicit DeviceStrings(Memory& memory) : memory_(memory) {}

  const char* read(const char* address) override {
    auto [entry, is_new] = strings_.try_emplace(address);
    std::vector<char>& text = entry->second;
    if (!is_new) return text.data();
    if (!memory_.find(address)) return "(not in global memory)";
    do text.push_back(character_at(address++));
    while (text.back());
    return text.data();
  }

 private:
  char character_at(const char* address) {
    auto page = pages_.upper_bound(address);
    if (page != pages_.begin() && (--page, size_t(address - page->first) < page->second.size()))
      return page->second[address - page->first];
    size_t left;
    const Place place = memory_.find(address, &left);
    if (!place) return 0;
    std::vector<char> bytes(lesser(left, 16 * KiB));
    memory_.read(bytes.data(), place, bytes.size());
    return (pages_[address] = std::move(bytes))[0];
  }

  Memory& memory_;
  std::map<const char*, std::vector<char>> strings_, pages_;
};

class Reports::Collection final : public Sequel {
 public:
  Collection(Reports& reports, std::shared_ptr<const Demangled> kernel)
      : reports_(reports), place_(reports.current_), kernel_(std::move(kernel)) {}

  void run(Queue& queue, Commands&) override {
    auto* const header = reinterpret_cast<HeddleShaderReport*>(place_.host());
    const auto [fault, used, capacity, padding] = *header;
    if (!used && !fault) return;
    *header = {HEDDLE_NO_FAULT, 0, capacity, 0};
    if (queue.fault) return;  // On a card, this kernel would not have run.
    if (fault) queue.set_fault(fault == HEDDLE_FAULT_ASSERT ? cudaErrorAssert : cudaErrorLaunchFailure);
    const auto* const words = reinterpret_cast<const uint64_t*>(header + 1);
    Lock lock(reports_.mutex_);
    reports_.collected_.push_back(
        {kernel_, {words, words + lesser(used, capacity) / sizeof *words}, fault, used >= capacity});
    reports_.has_output_ = true;
  }

 private:
  Reports& reports_;
  const Place place_;
  const std::shared_ptr<const Demangled> kernel_;
};

void Reports::prepare(Queue& queue, const std::shared_ptr<const Demangled>& kernel) {
  if (queue.is_open() && buffer_ == queue.latest()) {
    if (kernel.get() == kernel_) return;
    queue.flush();
  }
  const uint32_t wanted = round_up(greater(capacity, 4 * KiB), 8);
  if (!queue.has_ended(buffer_) || current_capacity_ != wanted) {
    const Place fresh = staging_.take(sizeof(HeddleShaderReport) + wanted);
    *reinterpret_cast<HeddleShaderReport*>(fresh.host()) = {HEDDLE_NO_FAULT, 0, wanted, 0};
    const uint64_t address = fresh.address();
    queue.write(memory_.state() + offsetof(HeddleShaderState, report), &address, sizeof address);
    current_ = fresh;
    current_capacity_ = wanted;
  }
  queue.add_sequel(std::make_unique<Collection>(*this, kernel));
  buffer_ = queue.latest();
  kernel_ = kernel.get();
}

void Reports::flush() {
  if (!has_output_) return;
  Lock printing(printing_);
  DeviceStrings strings(memory_);
  try {
    for (const Report& report : (Lock(mutex_), std::vector(std::move(collected_)))) print(report, strings);
  } catch (const Failure&) {
    // The device is lost or the process is exiting, and the strings have gone with it.
  }
  Lock lock(mutex_);
  has_output_ = !collected_.empty();
}

void Reports::print(const Report& said, DeviceStrings& strings) {
  auto string = [&](uint64_t address) { return strings.read(reinterpret_cast<const char*>(address)); };
  const char* at = reinterpret_cast<const char*>(said.messages.data());
  const char* const end = at + said.messages.size() * sizeof(uint64_t);
  std::vector<char> text;
  while (at < end) {
    const auto [bytes, kind] = *reinterpret_cast<const HeddleShaderMessage*>(at);
    if (!bytes || bytes % 8 || bytes > size_t(end - at)) break;
    if (kind == HEDDLE_MESSAGE_PRINT && bytes >= sizeof(HeddlePrintMessage)) {
      const auto* const message = reinterpret_cast<const HeddlePrintMessage*>(at);
      const size_t packed = bytes - sizeof *message;
      if (message->format)
        format_packed(text, string(message->format), packed ? message + 1 : nullptr, packed, &strings);
    } else if (kind == HEDDLE_MESSAGE_ASSERT && bytes >= sizeof(HeddleAssertMessage)) {
      const auto& failed = *reinterpret_cast<const HeddleAssertMessage*>(at);
      print_failed_assertion(string(failed.expression), string(failed.file), failed.line,
                             string(failed.function), failed.block, failed.thread);
    }
    at += bytes;
  }
  if (!text.empty()) fwrite(text.data(), 1, text.size(), stdout);
  fflush(stdout);
  const char* const kernel = said.kernel->c_str();
  if (said.has_overflowed)
    report("kernel %s filled its buffer for output, and the rest is lost; raise cudaLimitPrintfFifoSize",
           kernel);
  if (said.fault)
    report("kernel %s %s", kernel, said.fault == HEDDLE_FAULT_ASSERT ? "failed an assertion" : "trapped");
}

void Reports::clear() {
  current_ = {};
  current_capacity_ = 0;
  capacity = default_capacity;
}

}  // namespace heddle::shader
