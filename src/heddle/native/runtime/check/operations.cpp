#include "check/operations.h"

#include <algorithm>

#include "support/arithmetic.h"

namespace heddle::check {
namespace {

// The test holds for all up to some point, and for none after.
template <class Line, class Test>
auto first_failing(Line& line, Test test) {
  return std::partition_point(line.begin(), line.end(), [&](const auto& each) { return test(*each); });
}

}  // namespace

bool Operation::follows(const Operation& earlier) const {
  const auto known = clock.finished.find(earlier.stream);
  return earlier.stream == stream || earlier.awaited_at <= let_go_at || clock.follows_all ||
         (known != clock.finished.end() && known->second >= earlier.number);
}

void Operation::give_turn(uint64_t to_block, Tick tick) {
  Turns* last = turns.empty() ? nullptr : &turns.back();
  if (last && to_block == last->first_block + last->count) {
    if (last->count == 1) last->ticks_each = tick - last->first_tick;
    if (tick == last->first_tick + last->count * last->ticks_each) return void(last->count++);
  }
  turns.push_back({tick, 1, to_block, 1});
}

uint64_t Operation::block_at(Tick tick) const {
  const Turns& found = std::partition_point(turns.begin() + 1, turns.end(),
                                            [&](const Turns& each) { return each.first_tick <= tick; })[-1];
  return found.first_block + lesser((tick - found.first_tick) / found.ticks_each, found.count - 1);
}

// What the host has waited for comes before all that is yet to be submitted, so no clock need hold it.
void Operations::join(Clock& clock, const Clock& other) {
  clock.follows_all |= other.follows_all;
  for (const auto& [stream, number] : other.finished)
    clock.finished[stream] = greater(clock.finished[stream], number);
  for (auto entry = clock.finished.begin(); entry != clock.finished.end();) {
    const auto line = lines_.find(entry->first);
    const bool is_awaited = line == lines_.end() || line->second.back()->awaited_at != never;
    entry = is_awaited ? clock.finished.erase(entry) : std::next(entry);
  }
}

void Operations::follow_legacy_rules(StreamOrder& stream) {
  if (stream.kind != StreamKind::non_blocking)
    join(stream.clock, stream.kind == StreamKind::legacy ? blocking_ : legacy_);
}

void Operations::lead(const StreamOrder& stream) {
  if (stream.kind != StreamKind::non_blocking)
    join(stream.kind == StreamKind::legacy ? legacy_ : blocking_, stream.clock);
}

std::shared_ptr<Operation> Operations::submit(StreamOrder& stream) {
  Lock lock(mutex_);
  if (!stream.id) stream.id = ++streams_;
  follow_legacy_rules(stream);
  const auto operation = std::make_shared<Operation>();
  operation->number = submitted_++, operation->stream = stream.id, operation->clock = stream.clock;
  lines_[stream.id].push_back(operation);
  stream.clock.finished[stream.id] = operation->number;
  lead(stream);
  return operation;
}

Clock Operations::record(StreamOrder& stream) {
  Lock lock(mutex_);
  follow_legacy_rules(stream);
  lead(stream);
  return stream.clock;
}

Clock Operations::end_of(StreamOrder& stream) {
  Lock lock(mutex_);
  if (stream.kind == StreamKind::legacy) follow_legacy_rules(stream);
  return stream.clock;
}

Clock Operations::end_of_all() {
  Lock lock(mutex_);
  Clock clock;
  for (const auto& [stream, line] : lines_) clock.finished[stream] = line.back()->number;
  return clock;
}

void Operations::wait(StreamOrder& stream, const Clock& awaited) {
  Lock lock(mutex_);
  follow_legacy_rules(stream);
  join(stream.clock, awaited);
  lead(stream);
}

void Operations::note_awaited(const Clock& clock) {
  Lock lock(mutex_);
  for (const auto& [stream, number] : clock.finished) {
    const auto line = lines_.find(stream);
    if (line == lines_.end()) continue;
    auto next = first_failing(line->second, [](const Operation& each) { return each.awaited_at != never; });
    for (; next != line->second.end() && (*next)->number <= number; ++next) (*next)->awaited_at = submitted_;
  }
}

void Operations::note_host_function_end() {
  Lock lock(mutex_);
  host_function_ended_at_ = submitted_;
}

uint64_t Operations::submitted() {
  Lock lock(mutex_);
  return submitted_;
}

void Operations::forget_all() {
  note_awaited(end_of_all());
  Lock lock(mutex_);
  lines_.clear();
}

void Operations::start(Operation& operation, Tick tick) {
  Lock lock(mutex_);
  operation.let_go_at = greater(operation.number, host_function_ended_at_);
  oldest_unstarted_ = operation.number;
  for (const auto& [stream, line] : lines_) {
    const auto next = first_failing(line, [](const Operation& each) { return each.first_tick != never; });
    if (next != line.end()) oldest_unstarted_ = lesser(oldest_unstarted_, (*next)->number);
  }
  operation.first_tick = operation.follows_all_before = operation.all_follow_before = tick;
  for (auto entry = lines_.begin(); entry != lines_.end();) {
    Line& line = entry->second;
    while (!line.empty() && is_behind_all(*line.front())) line.pop_front();
    if (!line.empty())
      operation.all_follow_before = lesser(operation.all_follow_before, line.front()->first_tick);
    const auto rival = first_failing(line, [&](const Operation& each) { return operation.follows(each); });
    if (rival != line.end())
      operation.follows_all_before = lesser(operation.follows_all_before, (*rival)->first_tick);
    entry = line.empty() ? lines_.erase(entry) : std::next(entry);
  }
}

std::shared_ptr<Operation> Operations::running_at(Tick tick) {
  Lock lock(mutex_);
  for (const auto& [stream, line] : lines_) {
    const auto next = first_failing(line, [&](const Operation& each) { return each.first_tick <= tick; });
    if (next != line.begin() && tick <= next[-1]->last_tick) return next[-1];
  }
  return nullptr;
}

}  // namespace heddle::check
