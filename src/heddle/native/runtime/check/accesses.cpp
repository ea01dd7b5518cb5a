// Loads, stores, atomics and fences.
//
// A write that follows a fence, and is atomic or volatile, passes on what came before the fence, to any
// thread that reads that word atomically after it. CUDA code seldom has a second fence on the reader's side,
// and none is asked for.
#include "check/accesses.h"

#include "check/meetings.h"
#include "entry_points.h"

namespace heddle::check {
namespace {

void fence(const Caller& caller, const Site& site) {
  View& view = caller.thread.view;
  view.fenced = release_by(caller, nullptr);
  if (!(site.flags & HEDDLE_SITE_IN_BLOCK)) view.fenced_widely = view.fenced;
}

// A word of global memory is one channel for the whole grid, and another for each block's own fences.
Channel channel_in_block(const Caller& caller, const Target& target, const char* address) {
  return {uintptr_t(address), (target.owner ? target.owner : &caller.block)->number};
}

// What a word passes on only grows, so a thread that polls it need keep only the latest.
void acquire(const Caller& caller, const Target& target, const char* address) {
  Releases& releases = checker->releases;
  const Release* widely = target.area ? releases.received_through({uintptr_t(address), never}) : nullptr;
  const Release* in_block = releases.received_through(channel_in_block(caller, target, address));
  if (!widely && !in_block) return;
  const Release*& known = caller.thread.view.known;
  Poll& poll = caller.thread.poll;
  if (poll.address != address || poll.known_after != known) poll = {address, known};
  if (widely != poll.widely || in_block != poll.in_block)
    known = releases.join(releases.join(poll.known_before, widely), in_block);
  poll = {address, poll.known_before, widely, in_block, known};
}

// The write itself is passed on too, so that a reader may reset the word with a plain store.
void publish(const Caller& caller, const Channel& channel, const Release* fenced) {
  const Release*& sent = checker->releases.sent_through(channel);
  const uint16_t warp = caller.rank / lanes;
  sent = checker->releases.add(
      {{fenced, sent}, checker->advance(), caller.block.number, 0, 0, caller.lane_bit(), warp, true});
}

void release(const Caller& caller, const Target& target, const char* address) {
  const View& view = caller.thread.view;
  const Release* widely = target.area ? view.fenced_widely : nullptr;
  if (widely) publish(caller, {uintptr_t(address), never}, widely);
  if (view.fenced && view.fenced != widely)
    publish(caller, channel_in_block(caller, target, address), view.fenced);
}

void report_unfinished_copy(const MemoryAccess& access, size_t offset) {
  const BlockState& block = *access.target.owner;
  checker->report(access.caller, Kind::unfinished_copy, &access.site, nullptr, [&] {
    Finding finding = {
        Kind::unfinished_copy,
        "read of shared memory before the asynchronous copy into it has been waited for",
        {checker->step(access.caller, access.site, describe_access(access.site, access.bytes))},
        access.target.subject(offset)};
    for (unsigned rank = 0; rank < block.threads.size(); rank++) {
      for (const AsyncCopy& copy : block.threads[rank].copies) {
        if (offset - copy.offset < copy.site->bytes && finding.steps.size() == 1)
          finding.steps.push_back(
              Checker::step(*checker->operation, block.number, rank, *copy.site, "began the copy"));
      }
    }
    return finding;
  });
}

// The commonest access of all: a word of a shared tile that two other threads have read since it was written,
// and they no nearer to each other than to this one.
bool is_needless_read(const HeddleThread* thread, const char* address) {
  const BlockState& block = *checker->block;
  const size_t offset = uintptr_t(address) - uintptr_t(thread->block->shared), word = offset / word_bytes;
  if (thread->block != block.record || offset % word_bytes || offset >= thread->block->shared_bytes)
    return false;
  const Shadow& shadow = block.shared;
  if (shadow.depth < 2 || shadow.states[word] != Slot::bytes_mask || block.is_in_cluster) return false;
  const Slot first = shadow.planes[0][word], second = shadow.planes[1][word];
  const unsigned distance = first.rank() ^ second.rank();
  if (!first.is_plain_word_read() || !second.is_plain_word_read()) return false;
  if (distance < lanes && (first.rank() ^ thread->rank) >= lanes) return false;
  const Slot floor = checker->slot_at(block.barrier_tick);
  for (unsigned plane = 2; plane < shadow.depth; plane++) {
    if (shadow.planes[plane][word].bits >= floor.bits) return false;
  }
  const Slot since = distance < lanes ? checker->slot_at(block.warps[thread->rank / lanes].tick) : floor;
  return lesser(first.bits, second.bits) >= greater(floor.bits, since.bits);
}

// With the size and the direction known, this compiles to much less than the next.
[[gnu::noinline]] char* check_word_read(const HeddleThread* thread, const Site& site, char* address) {
  const Caller caller = checker->caller(thread);
  const Target target = locate(caller, site, address, word_bytes);
  check_read(caller, site, target, word_bytes, false);
  return target.contents;
}

[[gnu::noinline]] char* check_access(const HeddleThread* thread, const Site& site, char* address,
                                     uint64_t value) {
  const Caller caller = checker->caller(thread);
  const Target target = locate(caller, site, address, site.bytes);
  if (site.flags & HEDDLE_SITE_WRITES) {
    check_write(caller, site, target, site.bytes, site.bytes <= sizeof value ? &value : nullptr);
  } else {
    check_read(caller, site, target, site.bytes, site.bytes > sizeof value);
  }
  return target.contents;
}

}  // namespace

void report_unwritten(const MemoryAccess& access, size_t offset) {
  checker->report(access.caller, Kind::unwritten, &access.site, nullptr, [&] {
    const Step step = checker->step(access.caller, access.site, describe_access(access.site, access.bytes));
    const std::string message = text_of("read of %s memory that has not been written", access.target.space());
    return Finding{Kind::unwritten, message, {step}, access.target.subject(offset)};
  });
}

void examine_unready_word(const MemoryAccess& access, size_t word, unsigned mask) {
  const unsigned state = access.target.shadow->states[word],
                 in_flight = state >> Shadow::in_flight_shift & mask;
  if (in_flight) return report_unfinished_copy(access, word * word_bytes + __builtin_ctz(in_flight));
  report_unwritten(access, word * word_bytes + __builtin_ctz(mask & ~state));
}

}  // namespace heddle::check

namespace heddle {

using namespace check;

char* api::__heddle_check_access(const HeddleThread* thread, const HeddleCheckSite* site, char* address,
                                 uint64_t value) {
  if (site->bytes != word_bytes || site->flags & HEDDLE_SITE_WRITES)
    return check_access(thread, *site, address, value);
  return is_needless_read(thread, address) ? address : check_word_read(thread, *site, address);
}

char* api::__heddle_check_prepare(const HeddleThread* thread, const HeddleCheckSite* site, char* address) {
  return locate(checker->caller(thread), *site, address, site->bytes).contents;
}

void api::__heddle_check_ordered(const HeddleThread* thread, const HeddleCheckSite* site, char* address,
                                 uint32_t has_written, uint32_t has_changed) {
  const Caller caller = checker->caller(thread);
  const Target target = locate(caller, *site, address, site->bytes);
  if (!target.shadow) return;
  checker->keep_within_bounds();
  if (site->flags & HEDDLE_SITE_RELEASES && has_written) fence(caller, *site);
  if (site->flags & HEDDLE_SITE_ACQUIRES) acquire(caller, target, address);
  const MemoryAccess access = {
      caller, *site, target, site->bytes, has_written != 0, has_changed ? nullptr : target.contents};
  look_for_races(access);
  if (site->flags & HEDDLE_SITE_READS) check_written(access, false);
  if (site->flags & HEDDLE_SITE_ACQUIRES && !(site->flags & HEDDLE_SITE_VOLATILE)) {
    caller.thread.last_acquired = target.contents;
    caller.thread.acquired_at = checker->advance();
  }
  if (site->flags & HEDDLE_SITE_POLLS) checker->awaits_host |= target.area && target.contents == address;
  if (!has_written) return;
  target.shadow->mark_written(target.offset, site->bytes);
  release(caller, target, address);
  if (has_changed) checker->idle_spins = 0;
}

void api::__heddle_check_fence(const HeddleThread* thread, const HeddleCheckSite* site) {
  const Caller caller = checker->caller(thread);
  checker->keep_within_bounds();
  fence(caller, *site);
}

}  // namespace heddle
