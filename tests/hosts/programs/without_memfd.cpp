// The runtime's files as they are on a system that is not Linux.
#include <sys/stat.h>

#include "cuda_runtime_api.h"

#undef __linux__
#include "support/files.h"

int main() {
  const heddle::File file(heddle::create_memory_file("heddle-test"));
  if (ftruncate(file, 1 << 16)) return 1;
  auto map = [&] { return (char*)mmap(nullptr, 1 << 16, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0); };
  strcpy(map(), "shared");
  struct stat status;
  fstat(file, &status);
  printf("%s, %d names, regular %d, inherited %d\n", map(), int(status.st_nlink), S_ISREG(status.st_mode),
         !(fcntl(file, F_GETFD) & FD_CLOEXEC));
}
