// Reads an ELF file's .debug_line (DWARF 5, section 6.2; and versions 2 to 4), so that a checked program can
// name its own lines with no other tool. On macOS the tables stay in the objects, and host lines are unknown.
#include "check/places.h"

#ifdef __APPLE__
heddle::check::Place heddle::check::place_of_instruction(uintptr_t) { return {}; }
#else
#include <link.h>
#include <sys/stat.h>
#include <unwind.h>

#include <string_view>
#include <vector>

#include "support/files.h"

namespace heddle::check {
namespace {

// Reading past the end gives zeros.
struct Bytes {
  std::string_view rest;

  Bytes take(uint64_t count) {
    const std::string_view part = rest.substr(0, count);
    rest.remove_prefix(part.size());
    return {part};
  }
  uint64_t fixed(uint64_t count) {
    uint64_t value = 0;
    take(count).rest.copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }
  uint64_t number(bool is_signed = false) {
    uint64_t value = 0, byte;
    unsigned shift = 0;
    do {
      byte = fixed(1);
      value |= shift < 64 ? (byte & 0x7f) << shift : 0;
      shift += 7;
    } while (byte & 0x80);
    return is_signed && byte & 0x40 && shift < 64 ? value | ~uint64_t(0) << shift : value;
  }
  std::string text() {
    const std::string_view part = take(rest.find('\0')).rest;
    take(1);
    return std::string(part);
  }
  Bytes from(uint64_t offset) const { return {rest.substr(offset < rest.size() ? offset : rest.size())}; }
};

struct Sections {
  Bytes lines, line_strings, strings;
};

Sections find_sections(Bytes file) {
  const auto read = [&](auto record, uint64_t offset) {
    file.from(offset).rest.copy(reinterpret_cast<char*>(&record), sizeof record);
    return record;
  };
  const auto header = read(Elf64_Ehdr{}, 0);
  const auto section = [&](unsigned index) {
    return read(Elf64_Shdr{}, header.e_shoff + index * sizeof(Elf64_Shdr));
  };
  Sections found;
  for (unsigned index = 0; index < header.e_shnum; index++) {
    const Elf64_Shdr each = section(index);
    if (each.sh_flags & SHF_COMPRESSED) continue;
    const std::string name = file.from(section(header.e_shstrndx).sh_offset + each.sh_name).text();
    const Bytes contents = file.from(each.sh_offset).take(each.sh_size);
    if (name == ".debug_line") found.lines = contents;
    if (name == ".debug_line_str") found.line_strings = contents;
    if (name == ".debug_str") found.strings = contents;
  }
  return found;
}

struct PathEntry {
  std::string path;
  uint64_t folder = 0;
};

std::vector<PathEntry> read_described_paths(Bytes& header, const Sections& sections) {
  enum Content { path = 1, folder = 2 };
  enum Form { data2 = 5, data4, data8, string, data1 = 11, strp = 14, udata, data16 = 30, line_strp };
  std::vector<std::pair<uint64_t, uint64_t> > fields(header.fixed(1));
  for (auto& [content, form] : fields) content = header.number(), form = header.number();
  std::vector<PathEntry> entries;
  for (uint64_t left = header.number(); left && !header.rest.empty(); left--) {
    PathEntry& entry = entries.emplace_back();
    for (const auto& [content, form] : fields) {
      if (form == string || form == strp || form == line_strp) {
        const Bytes& pool = form == strp ? sections.strings : sections.line_strings;
        const std::string text = form == string ? header.text() : pool.from(header.fixed(4)).text();
        if (content == path) entry.path = text;
        continue;
      }
      const unsigned size = form == data1 ? 1 : form == data16 ? 16 : 2 << (form - data2) % 3;
      const uint64_t value = form == udata ? header.number() : header.fixed(size);
      if (content == folder) entry.folder = value;
    }
  }
  return entries;
}

std::vector<PathEntry> read_listed_paths(Bytes& header, bool are_files) {
  std::vector<PathEntry> entries(1);
  for (std::string path; !(path = header.text()).empty();) {
    entries.push_back({path, are_files ? header.number() : 0});
    if (are_files) header.number(), header.number();
  }
  return entries;
}

bool is_system_header(const std::string& path) {
  for (const char* part : {"/usr/include/", "/include/c++/", "/native/include/", "/ziglang/", "/lib/gcc/"}) {
    if (path.find(part) != std::string::npos) return true;
  }
  return false;
}

class LineProgram {
 public:
  LineProgram(Bytes unit, const Sections& sections) {
    const unsigned version = unit.fixed(2);
    unit.take(version >= 5 ? 2 : 0);
    Bytes header = unit.take(unit.fixed(4));
    code_ = unit;
    instruction_bytes_ = header.fixed(1);
    header.take(version >= 4 ? 2 : 1);
    line_base_ = int8_t(header.fixed(1)), line_range_ = header.fixed(1), first_special_ = header.fixed(1);
    operand_counts_ = header.take(first_special_ - 1);
    const auto folders =
        version >= 5 ? read_described_paths(header, sections) : read_listed_paths(header, false);
    for (const auto& [name, index] :
         version >= 5 ? read_described_paths(header, sections) : read_listed_paths(header, true)) {
      const bool is_in_folder = index && index < folders.size() && name[0] != '/';
      const std::string path = is_in_folder ? folders[index].path + "/" + name : name;
      files_.push_back({is_system_header(path) ? "" : path, 0, 0, folders.empty() ? "" : folders[0].path});
    }
  }

  Place find(uint64_t function, uint64_t wanted) {
    Row row, own = {0, 0, 0};
    uint64_t start = UINT64_MAX;  // of the sequence; 0 if the linker dropped its code
    while (line_range_ && !code_.rest.empty()) {
      const Effect effect = step(row);
      if (effect == Effect::none) continue;
      if (start && start <= wanted && wanted < row.address) break;
      if (start == UINT64_MAX) start = row.address;
      if (row.line && row.address >= function && row.file < files_.size() && !files_[row.file].file.empty())
        own = row;
      if (effect == Effect::ends_sequence) row = {}, own.line = 0, start = UINT64_MAX;
    }
    return own.line ? Place{files_[own.file].file, own.line, 0, files_[own.file].folder} : Place{};
  }

 private:
  struct Row {
    uint64_t address = 0, file = 1;
    unsigned line = 1;
  };
  enum class Effect { none, adds_row, ends_sequence };

  Effect step(Row& row) {
    enum { extended, copy, advance_address, advance_line, set_file, add_constant = 8, add_fixed };
    enum { end_sequence = 1, set_address };
    const unsigned opcode = code_.fixed(1);
    if (opcode >= first_special_) {
      row.address += (opcode - first_special_) / line_range_ * instruction_bytes_;
      row.line += line_base_ + (opcode - first_special_) % line_range_;
      return Effect::adds_row;
    }
    if (opcode == extended) {
      Bytes operands = code_.take(code_.number());
      const unsigned kind = operands.fixed(1);
      if (kind == set_address) row.address = operands.fixed(8);
      return kind == end_sequence ? Effect::ends_sequence : Effect::none;
    }
    if (opcode == advance_address) {
      row.address += code_.number() * instruction_bytes_;
    } else if (opcode == advance_line) {
      row.line += code_.number(true);
    } else if (opcode == set_file) {
      row.file = code_.number();
    } else if (opcode == add_constant) {
      row.address += (255 - first_special_) / line_range_ * instruction_bytes_;
    } else if (opcode == add_fixed) {
      row.address += code_.fixed(2);
    } else {
      for (uint64_t left = operand_counts_.from(opcode - 1).fixed(1); left; left--) code_.number();
    }
    return opcode == copy ? Effect::adds_row : Effect::none;
  }

  Bytes code_, operand_counts_;
  unsigned instruction_bytes_, line_range_, first_special_;
  int line_base_;
  std::vector<Place> files_;
};

}  // namespace

Place place_of_instruction(uintptr_t address) {
  const auto function = uintptr_t(_Unwind_FindEnclosingFunction(reinterpret_cast<void*>(address + 1)));
  struct Image {
    uintptr_t address;
    std::string path;
  } image = {address, ""};
  const auto holds = [](dl_phdr_info* each, size_t, void* state) {
    Image& image = *static_cast<Image*>(state);
    for (unsigned index = 0; index < each->dlpi_phnum; index++) {
      const auto& segment = each->dlpi_phdr[index];
      if (segment.p_type != PT_LOAD || image.address - each->dlpi_addr - segment.p_vaddr >= segment.p_memsz)
        continue;
      image = {image.address - each->dlpi_addr, *each->dlpi_name ? each->dlpi_name : "/proc/self/exe"};
      return 1;
    }
    return 0;
  };
  dl_iterate_phdr(holds, &image);
  const File file(open(image.path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status;
  void* contents =
      fstat(file, &status) ? MAP_FAILED : mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
  if (contents == MAP_FAILED) return {};
  const Sections sections = find_sections({{static_cast<char*>(contents), size_t(status.st_size)}});
  Place place;
  for (Bytes units = sections.lines; !place.line && !units.rest.empty();)
    place = LineProgram(units.take(units.fixed(4)), sections)
                .find(image.address - (address - function), image.address);
  munmap(contents, status.st_size);
  return place;
}

}  // namespace heddle::check
#endif
