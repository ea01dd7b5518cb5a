// Uses the Metal driver and the double directly, for the tests of both. The first argument says how.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "double/encoding.h"
#include "metal/driver.h"
#include "metal/messages.h"

using namespace heddle;
using namespace heddle::metal;

namespace {

template <class Function>
Function* in_double(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

void finish(shader::Commands& commands) {
  commands.submit();
  commands.wait(UINT64_MAX);
}

// Runs the source on standard input in one threadgroup, and prints a word for each thread.
void run(shader::Driver& driver, uint32_t threads, uint32_t threadgroup_bytes) {
  std::string text;
  for (int c; (c = getchar()) != EOF;) text += char(c);
  shader::PipelineSource source = {
      "probe", reinterpret_cast<const unsigned char*>(text.c_str()), text.size(), 0, {}};
  source.constants[HEDDLE_GROUP_THREADS] = threads;
  source.constants[HEDDLE_GROUP_BYTES] = threadgroup_bytes;
  const auto pipeline = driver.compile(source);
  const auto words = driver.allocate(4 * threads, shader::Placement::device);
  HeddleShaderLaunch launch = {};
  launch.state = words->address;
  launch.variables = uintptr_t(words->host);
  launch.memory = driver.allocate(4, shader::Placement::device)->address;  // freed at once
  const auto commands = driver.begin();
  commands->dispatch(*pipeline, launch, 1);
  finish(*commands);
  for (unsigned rank = 0; rank < threads; rank++)
    printf("%u ", reinterpret_cast<uint32_t*>(words->host)[rank]);
}

void transfer(shader::Driver& driver) {
  const size_t page = getpagesize();
  char* const text =
      static_cast<char*>(mmap(nullptr, page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  strcpy(text, "abcdefgh");
  const auto own = driver.allocate(16, shader::Placement::device), borrowed = driver.import(text, page);
  const shader::Span there[] = {{1, 2, 3}, {5, 6, 1}}, back = {0, 0, 8};
  const auto commands = driver.begin();
  commands->timestamp(0);
  commands->fill(*own, 0, 8, '.');
  commands->copy(*own, *borrowed, there, 2);
  commands->copy(*borrowed, *own, &back, 1);
  const unsigned slots = shader::Commands::most_timestamps;
  for (unsigned slot = 1; slot < slots; slot++) commands->timestamp(slot);
  finish(*commands);
  bool is_in_order = commands->nanoseconds_at(0);
  for (unsigned slot = 1; slot < slots; slot++)
    is_in_order &= commands->nanoseconds_at(slot - 1) <= commands->nanoseconds_at(slot);
  printf("%s\ntimes %s\n", text, is_in_order ? "in order" : "out of order");
  driver.begin()->fill(*own, 0, 8, 0);  // abandoned
}

template <class Result, class... Arguments>
void compare(const char* receiver, const Message<Result(Arguments...)>& message) {
  const char* known =
      in_double<const char*(const char*, const char*)>("twin_signature")(receiver, message.name);
  printf("%s %s %s %s\n", receiver, message.name, signature<Result, Arguments...>().c_str(),
         known ? known : "none");
}

void misuse(const std::string& how) {
  if (how == "no-pool") string_of("");
  const Pool pool;
  const Id device = objc.MTLCreateSystemDefaultDevice(), queue = MTLDevice::newCommandQueue(device, 1);
  const Id commands = MTLCommandQueue::commandBuffer(queue),
           encoder = MTLCommandBuffer::blitCommandEncoder(commands);
  if (how == "unknown-selector") MTLBuffer::contents(device);
  if (how == "wrong-class") MTLBlitCommandEncoder::updateFence(encoder, device);
  if (how == "open-encoder") MTLCommandBuffer::commit(commands);
  if (how == "full-queue") MTLCommandQueue::commandBuffer(queue);
  if (how == "fast-math") MTLDevice::newLibrary(device, string_of(""), nullptr, nullptr);
  MTLCommandEncoder::endEncoding(encoder);
  if (how == "over-release") NSObject::release(encoder);
  if (how == "unordered") MTLCommandEncoder::endEncoding(MTLCommandBuffer::blitCommandEncoder(commands));
  MTLCommandBuffer::commit(commands);
  NSObject::release(device);
  if (how == "use-after-free") MTLDevice::name(device);
  MTLCommandBuffer::waitUntilCompleted(commands);
  if (how != "leak") NSObject::release(queue);
}

}  // namespace

int main(int, char** arguments) {
  const char* why_none;
  shader::Driver* const driver = find_driver(why_none);
  if (!driver) return puts(why_none), 1;
  const std::string mode = arguments[1];
  try {
    driver->open();
    if (mode == "run") run(*driver, atoi(arguments[2]), atoi(arguments[3]));
    if (mode == "transfer") transfer(*driver);
    if (mode == "misuse") misuse(arguments[2]);
#define X(receiver, name, ...) compare(#receiver, receiver::name);
    if (mode == "signatures") {
      HEDDLE_METAL_MESSAGES(X)
    }
  } catch (const Failure& failure) {
    printf("error %d", failure.code);
  }
  driver->close();
  in_double<void()>("twin_report_leaks")();
}
