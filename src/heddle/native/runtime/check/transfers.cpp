// The copies and fills of streams. Each is remembered as a range, and leaves no mark on the words in it.
#include <inttypes.h>

#include <algorithm>

#include "check/checker.h"

namespace heddle::check {
namespace {

constexpr char unordered_streams[] =
    "race in global memory, between streams with no event or wait between them";

// One end of a transfer. It has no area if it is the host's own memory.
struct End {
  Area* area = nullptr;
  Span span = {};
};

void report_transfer(Kind kind, const char* message, const End& end, size_t offset,
                     std::vector<Step> others = {}) {
  others.insert(others.begin(), Checker::step(end.span));
  add_finding({kind, message, others, end.area ? std::optional(end.area->subject(offset)) : std::nullopt});
}

void look_for_racing_copies(const End& end) {
  for (const Span& rival : end.area->rivals) {
    size_t offset = SIZE_MAX;
    if (!rival.writes && !end.span.writes) continue;
    end.span.for_each_row([&](size_t row) {
      if (rival.overlaps(row, end.span.box.width)) offset = lesser(offset, greater(row, rival.offset));
    });
    if (offset != SIZE_MAX)
      report_transfer(Kind::stream_race, unordered_streams, end, offset, {Checker::step(rival)});
  }
}

void look_for_racing_kernels(const End& end) {
  const Operation& transfer = *end.span.operation;
  if (transfer.follows_all_before == transfer.first_tick) return;
  const Shadow& shadow = end.area->shadow;
  const Slot lowest = checker->slot_at(transfer.follows_all_before);
  std::shared_ptr<Operation> launch;
  std::set<const Site*> found;
  const auto visit = [&](size_t word, unsigned mask) {
    for (unsigned plane = 0; plane < shadow.depth; plane++) {
      const Slot slot = shadow.planes[plane][word];
      if (slot.bits < lowest.bits || !(slot.bytes() & mask) || !(slot.writes() || end.span.writes)) continue;
      const Tick tick = checker->tick_of(slot);
      if (!launch || tick < launch->first_tick || tick > launch->last_tick)
        launch = checker->operations.running_at(tick);
      if (launch && !transfer.follows(*launch) && found.insert(&launch->module->sites[slot.site()]).second)
        report_transfer(Kind::stream_race, unordered_streams, end, word * word_bytes,
                        {checker->step(*launch, slot)});
    }
  };
  end.span.for_each_row(
      [&](size_t row) { for_each_word(row, shadow.depth ? end.span.box.width : 0, visit); });
}

void remember(const End& end) {
  constexpr size_t most_copies = 4096;
  std::list<Span>& copies = end.area->copies;
  if (copies.size() == most_copies) copies.pop_front();
  copies.push_back(end.span);
}

// Points `place` at the real bytes. None, if there are none.
std::optional<End> resolve(const std::shared_ptr<Operation>& operation, Region& place, const Box& box,
                           bool writes) {
  End end = {checker->memory.find(place.begin),
             {operation, writes, 0, place.row_pitch, place.slice_pitch, box}};
  if (!end.area && !checker->memory.is_in_arena(place.begin)) return end;
  if (end.area) {
    end.span.offset = place.begin - end.area->begin;
    if (end.area->admitted != operation->number) end.area->admit(*operation, checker->operations);
    if (end.span.offset < end.area->usable_bytes && end.span.end() <= end.area->usable_bytes) {
      place.begin = end.area->contents + end.span.offset;
      look_for_racing_copies(end);
      look_for_racing_kernels(end);
      remember(end);
      return end;
    }
  }
  if (end.area && end.span.offset < end.area->bytes && !end.area->usable_bytes) {
    report_transfer(Kind::use_after_free, "copy to or from memory that has been freed", end, end.span.offset);
  } else {
    report_transfer(Kind::out_of_bounds, "out-of-bounds copy", end, end.span.offset);
  }
  return {};
}

// Programs often fetch more than their kernels have filled, but never mean to fetch nothing.
void check_any_written(const End& from) {
  bool found = false;
  from.span.for_each_row(
      [&](size_t row) { found = found || from.area->shadow.has_any_written(row, from.span.box.width); });
  if (!found)
    report_transfer(Kind::unwritten, "copy of global memory that has not been written", from,
                    from.span.offset);
}

// What has not been written stays so where it is copied to.
void carry_states(const End& to, const End& from) {
  Shadow& target = to.area->shadow;
  const size_t width = to.span.box.width;
  if (!from.area || !from.area->shadow.states) {
    if (width == to.area->bytes) target.take_as_written();
    return to.span.for_each_row([&](size_t row) { target.mark_written(row, width); });
  }
  std::vector<size_t> sources;
  from.span.for_each_row([&](size_t row) { sources.push_back(row); });
  auto source = sources.begin();
  to.span.for_each_row([&](size_t row) {
    for (size_t at = 0; at < width; at++) {
      if (from.area->shadow.has_any_written(*source + at, 1)) target.mark_written(row + at, 1);
    }
    ++source;
  });
}

}  // namespace

void check_freeing(const Allocation& memory) {
  Region whole = {memory.begin, memory.bytes, memory.bytes};
  resolve(checker->operation->shared_from_this(), whole, {memory.bytes}, true);
}

void run_transfer(cpu::Transfer transfer) {
  const std::shared_ptr<Operation> operation = checker->operation->shared_from_this();
  const auto from = transfer.from.begin ? resolve(operation, transfer.from, transfer.box, false) : End{};
  const auto to = resolve(operation, transfer.to, transfer.box, true);
  if (!from || !to) return;
  if (to->area && to->area->shadow.states) {
    carry_states(*to, *from);
  } else if (from->area && (!to->area || to->area->contents == to->area->begin)) {
    check_any_written(*from);
  }
  transfer.run(0, transfer.bytes());
}

}  // namespace heddle::check
