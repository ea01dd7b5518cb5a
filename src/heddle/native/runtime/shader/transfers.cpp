#include "shader/transfers.h"

#include <string.h>

namespace heddle::shader {
namespace {

constexpr size_t spans_in_a_command = 4096;

// A Region, in a buffer unless it is pageable.
struct Side {
  char* host;
  Place place;
  size_t row_pitch, slice_pitch;

  size_t distance(const cudaPos& at) const { return at.x + at.y * row_pitch + at.z * slice_pitch; }
  size_t extent(const Box& box) const { return distance({box.width, box.height - 1, box.depth - 1}); }
  Side moved(const cudaPos& at) const {
    return {host + distance(at), place + distance(at), row_pitch, slice_pitch};
  }
};

Side locate(Memory& memory, const Region& region, const Box& box) {
  size_t left = 0;
  Side side = {region.begin, memory.find(region.begin, &left), region.row_pitch, region.slice_pitch};
  if (side.extent(box) > left) side.place = {};
  return side;
}

Side packed(const Place& staged, const Box& box) {
  return {staged.host(), staged, box.width, box.width * box.height};
}

size_t volume(const Box& box) { return box.width * box.height * box.depth; }

// The same bytes in as few rows as both sides allow.
Box join_rows(Box box, const Side& a, const Side& b) {
  if (box.height == 1 || (a.row_pitch == box.width && b.row_pitch == box.width))
    box = {box.width * box.height, 1, box.depth};
  if (box.height == 1 && a.slice_pitch == box.width && b.slice_pitch == box.width) box = {volume(box)};
  return box;
}

template <class Visit>
void for_each_row(const Box& box, Visit visit) {
  for (size_t z = 0; z < box.depth; z++) {
    for (size_t y = 0; y < box.height; y++) visit(cudaPos{0, y, z});
  }
}

// Cuts a box into pieces that each fit in a block of staging memory.
template <class Visit>
void for_each_piece(const Box& box, Visit visit) {
  constexpr size_t most = Staging::block_bytes;
  const size_t width = lesser(box.width, most), height = lesser(box.height, most / width);
  const size_t depth = lesser(box.depth, most / (width * height));
  for (size_t z = 0; z < box.depth; z += depth) {
    for (size_t y = 0; y < box.height; y += height) {
      for (size_t x = 0; x < box.width; x += width) {
        visit(cudaPos{x, y, z}, Box{lesser(width, box.width - x), lesser(height, box.height - y),
                                    lesser(depth, box.depth - z)});
      }
    }
  }
}

void copy_on_host(const Side& to, const Side& from, const Box& box) {
  for_each_row(box, [&](const cudaPos& at) {
    memmove(to.host + to.distance(at), from.host + from.distance(at), box.width);
  });
}

void record_copy(Queue& queue, const Side& to, const Side& from, const Box& box) {
  std::vector<Span> spans;
  auto finish_command = [&] {
    if (!spans.empty()) queue.copy(to.place, from.place, spans.data(), spans.size());
    spans.clear();
  };
  for_each_row(box, [&](const cudaPos& at) {
    spans.push_back({from.place.offset + from.distance(at), to.place.offset + to.distance(at), box.width});
    if (spans.size() == spans_in_a_command) finish_command();
  });
  finish_command();
}

// As a step of the device if it can reach both sides, and else of the host.
void submit_step(Scheduler& scheduler, Lane& lane, const Side& to, const Side& from, const Box& box) {
  if (to.place && from.place) {
    scheduler.on_device(lane, [=](Queue& queue) { record_copy(queue, to, from, box); });
  } else {
    scheduler.on_host(lane, [=] { return copy_on_host(to, from, box), true; });
  }
}

bool may_overlap(const Side& a, const Side& b, const Box& box) {
  return a.place.buffer == b.place.buffer && a.place.offset < b.place.offset + b.extent(box) &&
         b.place.offset < a.place.offset + a.extent(box);
}

uint32_t repeated(Pattern pattern) {
  return pattern.value * (pattern.bytes == 1 ? 0x01010101 : pattern.bytes == 2 ? 0x00010001 : 1);
}

void record_row_fill(Queue& queue, const Place& row, size_t bytes, uint32_t word) {
  constexpr size_t seed_bytes = 4 * KiB;
  if (const uint8_t value = word; word == repeated({value})) {
    const size_t head = lesser(-row.offset % 4, bytes), middle = (bytes - head) / 4 * 4;
    queue.write(row, &word, head);
    queue.fill(row + head, middle, value);
    return queue.write(row + head + middle, &word, bytes - head - middle);
  }
  const std::vector<uint32_t> seed(seed_bytes / sizeof word, word);
  queue.write(row, seed.data(), lesser(bytes, seed_bytes));
  for (size_t done = seed_bytes; done < bytes; done *= 2)
    queue.copy(row + done, row, lesser(done, bytes - done));
}

// Fills the first row, and copies it to the others.
void record_fill(Queue& queue, const Side& to, const Box& box, uint32_t word) {
  record_row_fill(queue, to.place, box.width, word);
  const Side first_row = {to.host, to.place, 0, 0};
  record_copy(queue, to.moved({0, 1, 0}), first_row, {box.width, box.height - 1, 1});
  record_copy(queue, to.moved({0, 0, 1}), first_row, {box.width, box.height, box.depth - 1});
}

void fill_on_host(const Side& to, const Box& box, uint32_t word) {
  for_each_row(box, [&](const cudaPos& at) {
    for (size_t x = 0; x < box.width; x++) to.host[to.distance(at) + x] = word >> x % 4 * 8;
  });
}

}  // namespace

void submit_copy(Engine& engine, Lane& lane, const Copy& copy) {
  Scheduler& scheduler = engine.scheduler;
  const Side to = locate(engine.memory, copy.to, copy.box), from = locate(engine.memory, copy.from, copy.box);
  const Box box = join_rows(copy.box, to, from);
  const bool reads_now = copy.from_pageable && !copy.reads_late;
  scheduler.require_driver();

  if (reads_now && to.place && !from.place && volume(box) <= Staging::block_bytes) {
    const Side snapshot = packed(engine.staging.take(volume(box)), box);
    copy_on_host(snapshot, from, box);
    return submit_step(scheduler, lane, to, snapshot, box);
  }
  if (to.place ? from.place && !may_overlap(to, from, box) : !from.place) {
    submit_step(scheduler, lane, to, from, box);
  } else {
    const Place staged = engine.staging.take(lesser(volume(box), Staging::block_bytes));
    for_each_piece(box, [&](const cudaPos& at, const Box& piece) {
      submit_step(scheduler, lane, packed(staged, piece), from.moved(at), piece);
      submit_step(scheduler, lane, to.moved(at), packed(staged, piece), piece);
    });
  }
  if (reads_now) engine.wait(scheduler.end_of(lane));
}

void submit_fill(Engine& engine, Lane& lane, const Region& region, const Box& given, Pattern pattern) {
  const Side to = locate(engine.memory, region, given);
  const Box box = join_rows(given, to, to);
  const uint32_t word = repeated(pattern);
  if (to.place) {
    engine.scheduler.on_device(lane, [=](Queue& queue) { record_fill(queue, to, box, word); });
  } else {
    engine.scheduler.on_host(lane, [=] { return fill_on_host(to, box, word), true; });
  }
}

}  // namespace heddle::shader
