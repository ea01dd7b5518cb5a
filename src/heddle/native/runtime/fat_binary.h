// Reads the container that heddle.fatbin writes. docs/fat-binary.md gives the layout.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include <memory>
#include <vector>

namespace heddle {

struct Parameter {
  uint32_t offset;
  uint32_t size;
};

class RecoveredKernel;

struct KernelInfo {
  const char* name;
  uint32_t max_threads;  // from __launch_bounds__; 0 if there is no bound
  uint32_t parameter_bytes;
  std::vector<Parameter> parameters;
  uint32_t architecture = 0;  // what __CUDA_ARCH__ was, over 10; 0 if the fat binary does not say
  std::shared_ptr<RecoveredKernel> recovered = {};  // null unless recovery was tried on it

  // Lays a launch's arguments out in a buffer of parameter_bytes.
  void pack(void* const* arguments, char* buffer) const;
};

struct PtxImage {
  uint32_t architecture;  // 80 for sm_80
  const char* text;
};

struct CpuImage {
  const char* level;  // null if there is no image
  uint32_t bytes;
  const unsigned char* shared_object;
};

// As fatbin/shaders.py has it.
struct ShaderImage {
  struct Data {
    const unsigned char* begin;
    uint32_t size;
  };
  struct Segment {
    uint32_t is_managed, size;
    Data data;
  };
  struct Relocation {
    uint32_t segment, position, target;
    int32_t offset;
  };
  struct Variable {
    const char* name;
    uint32_t segment, offset, size;
  };
  struct Piece {
    uint32_t needs, lacks;
    Data code;
  };
  struct Kernel {
    const char *name, *refusal;
    uint32_t flags, static_shared_bytes, dynamic_offset, local_bytes, exchange_bytes[2];
    std::vector<Piece> pieces;
  };

  const char* target;
  std::vector<Segment> segments;
  std::vector<Relocation> relocations;
  std::vector<Variable> variables;
  std::vector<Kernel> kernels;
};

struct PlanStep {
  uint32_t op;
  int64_t number;
  std::vector<uint32_t> operands;
  const char* name;
};

struct PlanImage {
  const char* name;
  uint32_t arguments;
  std::vector<PlanStep> steps;
};

struct RecoveryImage {
  struct Field {
    uint32_t parameter, offset, size;
  };

  const char *kernel, *refusal, *library;
  uint32_t tile_rows, tile_columns, element_bytes, format, precision;
  std::vector<Field> fields;
  std::vector<PlanImage> plans;
};

// A view: the bytes must outlive it. A section is checked only when it is asked for, so that a program on the
// CPU never pages in its PTX. Damaged or newer input fails with a message.
class FatBinary {
 public:
  FatBinary(const unsigned char* bytes, size_t size);

  std::vector<KernelInfo> kernels() const;
  std::vector<PtxImage> ptx() const;
  bool has_ptx() const;
  CpuImage cpu() const;
  std::vector<ShaderImage> shaders(const char* target) const;
  PlanImage plan(const char* name) const;
  // Those of a newer version are left out, so that their kernels run as they are.
  std::vector<RecoveryImage> recoveries() const;
  std::vector<unsigned char> library(const char* name) const;
  void verify() const;  // every section

 private:
  class Cursor;
  struct Section {
    uint32_t tag;
    uint32_t checksum;
    const unsigned char* payload;
    size_t size;

    Cursor open() const;
  };

  uint32_t architecture() const;
  static PlanImage read_plan(Cursor&);
  static ShaderImage read_shaders(Cursor&);

  std::vector<Section> sections_;
};

// For PTX text that carries the rest of a fat binary in a comment.
void append_ptx(std::vector<unsigned char>& binary, const PtxImage&);
uint32_t crc32(const unsigned char* bytes, size_t size);
void check_version(const char* what, uint32_t found, uint32_t known);

}  // namespace heddle
