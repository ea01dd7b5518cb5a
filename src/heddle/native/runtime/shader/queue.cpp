#include "shader/queue.h"

#include <string.h>

namespace heddle::shader {
namespace {

constexpr unsigned commands_in_a_full_buffer = 64;
// A watchdog times a whole buffer, so large grids do not share one.
constexpr uint64_t groups_in_a_watched_buffer = 1024;

class ReadTimestamp final : public Sequel {
 public:
  ReadTimestamp(unsigned slot, std::shared_ptr<Timestamp> result) : slot_(slot), result_(std::move(result)) {}
  void run(Queue&, Commands& commands) override { result_->nanoseconds = commands.nanoseconds_at(slot_); }

 private:
  const unsigned slot_;
  const std::shared_ptr<Timestamp> result_;
};

const char* advice_on(cudaError_t loss) {
  if (loss == cudaErrorMemoryAllocation) return "it ran out of memory; use less";
  if (loss == cudaErrorLaunchTimeout) return "a kernel ran for longer than the system allows; split its work";
  return "a kernel may have used a bad address, which a run on the CPU would name, or have run for too long";
}

}  // namespace

Queue::CommandBuffer& Queue::open() {
  if (open_) return *open_;
  open_.reset(new CommandBuffer{driver_.begin(), latest_ + 1});
  latest_++;
  opened_at_ = nanoseconds();
  return *open_;
}

Commands& Queue::next_command() {
  write_timestamps(unwritten_.size());
  open().length++;
  return *open_->commands;
}

void Queue::dispatch(const std::shared_ptr<Pipeline>& pipeline, const HeddleShaderLaunch& launch,
                     dim3 groups) {
  next_command().dispatch(*pipeline, launch, groups);
  open_->groups += uint64_t(groups.x) * groups.y * groups.z;
  keep(pipeline);
}

void Queue::copy(const Place& to, const Place& from, const Span* spans, size_t count) {
  next_command().copy(*to.buffer, *from.buffer, spans, count);
  keep(to.buffer);
  keep(from.buffer);
}

void Queue::copy(const Place& to, const Place& from, size_t bytes) {
  const Span span = {from.offset, to.offset, bytes};
  if (bytes) copy(to, from, &span, 1);
}

void Queue::write(const Place& to, const void* data, size_t bytes) {
  if (!bytes) return;
  const Place staged = staging_.take(bytes);
  memcpy(staged.host(), data, bytes);
  copy(to, staged, bytes);
}

void Queue::fill(const Place& place, size_t bytes, uint8_t value) {
  if (!bytes) return;
  next_command().fill(*place.buffer, place.offset, bytes, value);
  keep(place.buffer);
}

void Queue::timestamp(std::shared_ptr<Timestamp> timestamp) {
  if (open_ && open_->timestamps + unwritten_.size() == Commands::most_timestamps) flush();
  open();
  unwritten_.push_back(std::move(timestamp));
}

void Queue::write_timestamps(size_t count) {
  for (size_t i = 0; i < count; i++) {
    const unsigned slot = open().timestamps++;
    open_->commands->timestamp(slot);
    unwritten_[i]->buffer = open_->number;
    add_sequel(std::make_unique<ReadTimestamp>(slot, unwritten_[i]));
  }
  unwritten_.erase(unwritten_.begin(), unwritten_.begin() + count);
}

void Queue::add_sequel(std::unique_ptr<Sequel> sequel) { open().sequels.push_back(std::move(sequel)); }

void Queue::keep(std::shared_ptr<void> object) {
  if (open_ || !submitted_.empty()) (open_ ? open_ : submitted_.back())->kept.push_back(std::move(object));
}

bool Queue::is_full() const {
  if (!open_) return false;
  return open_->length >= commands_in_a_full_buffer ||
         (driver_.properties.has_watchdog && open_->groups >= groups_in_a_watched_buffer);
}

void Queue::flush() { submit(unwritten_.size()); }

// A timestamp between two buffers may go in either, and the device idles between them. To keep that gap out
// of what is timed, one stays if it can end an interval that began in this buffer, and the rest go with the
// next.
void Queue::cut() { submit(open_ && open_->timestamps && !unwritten_.empty()); }

void Queue::submit(size_t timestamps) {
  if (!open_) return;
  try {
    write_timestamps(timestamps);
    open_->commands->submit();
  } catch (const Failure& failure) {
    unwritten_.clear();
    open_->has_failed = true;
    lose(failure.code);
  }
  submitted_.push_back(std::move(open_));
}

class Queue::Waiter {
 public:
  explicit Waiter(Queue& queue) : queue_(queue) { queue_.waiters_++; }
  ~Waiter() {
    if (!--queue_.waiters_) queue_.last_waiter_left_.wake_all();
  }

 private:
  Queue& queue_;
};

void Queue::wait_for_waiters(Mutex& held) {
  while (waiters_) last_waiter_left_.wait(held);
}

bool Queue::wait_for_oldest(Mutex& held, uint64_t timeout_ns) {
  if (submitted_.empty()) return false;
  const Waiter waiter(*this);
  const std::shared_ptr<CommandBuffer> oldest = submitted_.front();
  try {
    auto wait = [&] { return oldest->commands->wait(timeout_ns); };
    if (!oldest->has_failed && !(timeout_ns ? (Unlock(held), wait()) : wait())) return false;
    if (!has_ended(oldest->number) && !oldest->has_failed) {
      for (const auto& sequel : oldest->sequels) sequel->run(*this, *oldest->commands);
    }
  } catch (const Failure& failure) {
    lose(failure.code);
  }
  if (!has_ended(oldest->number)) retire(*oldest);  // Another waiter may have been first.
  return true;
}

void Queue::retire(CommandBuffer& oldest) {
  ended_ = oldest.number;
  oldest.sequels.clear();
  oldest.kept.clear();
  submitted_.pop_front();
}

void Queue::abandon() {
  if (open_) submitted_.push_back(std::move(open_));
  for (auto& buffer : submitted_) immortal<decltype(submitted_)>().push_back(std::move(buffer));
  submitted_.clear();
  unwritten_.clear();
  ended_ = latest_;
}

void Queue::set_fault(cudaError_t code) {
  if (!fault) fault = code;
}

void Queue::lose(cudaError_t code) {
  if (!is_lost) {
    report("%s was lost: %s. cudaDeviceReset starts it again", driver_.properties.name, advice_on(code));
  }
  is_lost = true;
  set_fault(code);
}

}  // namespace heddle::shader
