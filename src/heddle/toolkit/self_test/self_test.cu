// What `heddle doctor --self-test` builds and runs: the things that a new GPU or driver could get wrong.
#include "memory.h"
#include "numbers.h"
#include "report.h"
#include "services.h"
#include "threads.h"

int main(int count, char** arguments) {
  const std::vector<Check> checks = {
      {"launch", check_launch},
      {"copies", check_copies},
      {"variables", check_variables},
      {"pointers-in-memory", check_pointers_in_memory},
      {"mixed-pointers", check_mixed_pointers},
      {"managed-memory", check_managed_memory},
      {"pinned-memory", check_pinned_memory},
      {"large-shared-memory", check_large_shared_memory},
      {"barriers-after-exits", check_barriers_after_exits},
      {"divergent-shuffles", check_divergent_shuffles},
      {"divergent-votes", check_divergent_votes},
      {"atomics", check_atomics<unsigned>},
      {"atomics-64-bit", check_atomics<unsigned long long>},
      {"atomics-float", check_atomics<float>},
      {"atomics-double", check_atomics<double>},
      {"integers", check_integers},
      {"multiply-add", check_multiply_add<float>},
      {"division", check_division<float>},
      {"sqrt", check_sqrt<float>},
      {"conversions", check_conversions},
      {"doubles", check_doubles},
      {"denormal-floats", check_denormals<float>},
      {"denormal-doubles", check_denormals<double>},
      {"halves", check_halves},
      {"mma.sync", check_matrix_product},
      {"printf", check_printf},
      {"assert", check_assert},
      {"streams-and-events", check_streams_and_events},
  };
  return run_self_test(checks, count, arguments);
}
