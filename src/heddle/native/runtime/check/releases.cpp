#include "check/releases.h"

#include <array>

#include "support/arithmetic.h"

namespace heddle::check {

namespace {

// Which threads of a block an entry is for. It follows a rank, or for a warp the rank of its first lane.
enum Part : uint64_t {
  one_thread = 0,
  its_ordered_accesses = 1 << 10,
  one_warp = 2 << 10,
  every_thread = 3 << 10
};

}  // namespace

const Release* Releases::join(const Release* a, const Release* b) {
  if (!a || !b) return a ? a : b;
  const auto includes = [](const Release* whole, const Release* part) {
    return whole == part || whole->causes[0] == part || whole->causes[1] == part;
  };
  return includes(a, b) ? a : includes(b, a) ? b : add({{a, b}, greater(a->made, b->made)});
}

void Releases::clear() {
  all_.clear();
  channels_.clear();
  root_ = nullptr;
}

const Release* Releases::received_through(const Channel& channel) const {
  if (channels_.empty()) return nullptr;
  const auto found = channels_.find(channel);
  return found == channels_.end() ? nullptr : found->second;
}

// It looks only a little way back, so it may be wrong by saying no.
bool Releases::follows_root(const Release* release) const {
  constexpr size_t most_steps = 64;
  std::array<const Release*, most_steps + 2> found = {release};
  for (size_t next = 0, count = 1; root_ && next < count && count < most_steps; next++) {
    for (const Release* cause : found[next]->causes) {
      if (cause == root_) return true;
      if (cause && cause->made >= root_->made) found[count++] = cause;
    }
  }
  return false;
}

void Releases::take_in(const Release& release) {
  const auto cover = [&](uint64_t threads, Tick tick) {
    if (!tick) return;
    Tick& covered = covered_[{release.block, threads}];
    covered = greater(covered, tick);
  };
  cover(every_thread, release.block_tick);
  cover(one_warp + 32 * release.warp, release.warp_tick);
  const Part part = release.covers_only_ordered ? its_ordered_accesses : one_thread;
  for (uint32_t left = release.lanes; left; left &= left - 1)
    cover(part + 32 * release.warp + __builtin_ctz(left), release.made);
  for (const Release* cause : release.causes) {
    if (cause && std::exchange(cause->visit, visit_) != visit_) frontier_.push(cause);
  }
}

bool Releases::has_reached(const EarlierAccess& access) const {
  const auto covers = [&](uint64_t threads) {
    const auto found = covered_.find({access.block, threads});
    return found != covered_.end() && access.tick < found->second;
  };
  return covers(one_thread + access.rank) || covers(every_thread) ||
         covers(one_warp + access.rank / 32 * 32) ||
         (access.is_ordered && covers(its_ordered_accesses + access.rank));
}

bool Releases::knows(const Release* known, const EarlierAccess& access) {
  if (!known || known->made <= access.tick) return false;
  if (known != root_) {
    if (!follows_root(known)) {
      visit_++;
      frontier_ = {};
      decltype(covered_)().swap(covered_);  // Clearing would take as long as it has ever been large.
    }
    root_ = known;
    known->visit = visit_;
    frontier_.push(known);
  }
  if (has_reached(access)) return true;
  while (!frontier_.empty() && frontier_.top()->made > access.tick) {
    const Release& next = *frontier_.top();
    frontier_.pop();
    take_in(next);
    if (next.block == access.block && has_reached(access)) return true;
  }
  return false;
}

}  // namespace heddle::check
