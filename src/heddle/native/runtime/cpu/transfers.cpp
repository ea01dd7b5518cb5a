#include "cpu/transfers.h"

#include <string.h>

#include "cpu/worker.h"

namespace heddle::cpu {
namespace {

// A large transfer is cut at the target's huge pages, so that two workers never fault in, and zero, the same
// one.
size_t piece_bytes(const Transfer& transfer) { return transfer.bytes() >= 8 * MiB ? 2 * MiB : 128 * KiB; }
size_t misalignment(const Transfer& transfer) { return uintptr_t(transfer.to.begin) % piece_bytes(transfer); }

template <class Element>
void repeat(char* to, Element value, size_t bytes) {
  for (size_t at = 0; at < bytes; at += sizeof value) memcpy(to + at, &value, sizeof value);
}

void fill(char* to, Pattern pattern, size_t bytes) {
  if (pattern.bytes == 1 || !pattern.value) {
    memset(to, pattern.value, bytes);
  } else if (pattern.bytes == 2) {
    repeat<uint16_t>(to, pattern.value, bytes);
  } else {
    repeat<uint32_t>(to, pattern.value, bytes);
  }
}

class TransferTask final : public Task {
 public:
  TransferTask(const Transfer& transfer, bool snapshot)
      : Task(divide_up(misalignment(transfer) + transfer.bytes(), piece_bytes(transfer)), UINT64_MAX),
        transfer_(transfer) {
    if (!snapshot) return;
    snapshot_.reset(new char[transfer.bytes()]);
    transfer_.from = {snapshot_.get(), transfer.box.width, transfer.box.width * transfer.box.height};
    Transfer{transfer_.from, transfer.from, transfer.box, {}}.run(0, transfer.bytes());
  }

  bool run(Worker& worker) override {
    const size_t piece = piece_bytes(transfer_), skew = misalignment(transfer_);
    for_each_chunk(worker.block().worker_count, true, [&](uint64_t begin, uint64_t end) {
      transfer_.run(greater(begin * piece, skew) - skew, lesser(end * piece - skew, transfer_.bytes()));
    });
    return true;
  }

 private:
  Transfer transfer_;
  std::unique_ptr<char[]> snapshot_;
};

}  // namespace

void Transfer::run(size_t begin, size_t end) const {
  size_t x = begin % box.width, y = begin / box.width % box.height, z = begin / box.width / box.height;
  auto address = [&](const Region& region) {
    return region.begin + x + y * region.row_pitch + z * region.slice_pitch;
  };
  while (begin < end) {
    const size_t count = lesser(box.width - x, end - begin);
    if (from.begin) {
      memmove(address(to), address(from), count);
    } else {
      fill(address(to), pattern, count);
    }
    begin += count;
    x = 0;
    if (++y == box.height) {
      y = 0;
      z++;
    }
  }
}

std::unique_ptr<Task> make_transfer_task(const Transfer& transfer, bool snapshot) {
  return std::make_unique<TransferTask>(transfer, snapshot);
}

}  // namespace heddle::cpu
