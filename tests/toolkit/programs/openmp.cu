// Prints each check that fails. openmp_other.cpp is compiled by the host compiler.
#include <omp.h>

#include <atomic>
#include <cstdio>
#include <string>
#include <vector>

#define CHECK(condition) (void)((condition) || printf("line %d: %s\n", __LINE__, #condition))
#define PRAGMA(text) _Pragma(#text)

#ifndef _OPENMP
#error both passes should see _OPENMP
#endif

void count_in_gcc(long& unnamed, long& named);
void call_from_gcc_team(void (*function)());

__global__ void add(int* total, int amount) { atomicAdd(total, amount); }

void threads_run_at_once_and_launch() {
  int* total;
  cudaMallocManaged(&total, sizeof *total);
  *total = 0;
  std::atomic<int> arrived(0);
#pragma omp parallel num_threads(4) proc_bind(spread)
  {
    for (arrived++; arrived < 4;) {
    }
    add<<<1, 2>>>(total, omp_get_thread_num());
  }
  cudaDeviceSynchronize();
  CHECK(*total == 12);
#pragma omp parallel if (*total == 0) num_threads(3)
  CHECK(omp_get_num_threads() == 1 && omp_get_level() == 1);
#pragma omp parallel
  CHECK(omp_get_num_threads() == 5);
}

#define CHECK_LOOP(Index, clauses)                                                       \
  for (Index count : {0, 1, 3, 1000}) {                                                  \
    std::vector<int> visits(count);                                                      \
    long sum = 0, last = -1;                                                             \
    PRAGMA(omp parallel for clauses reduction(+ : sum) lastprivate(last))                \
    for (Index i = 0; i < 3 * count; i += 3) visits[i / 3]++, sum += i, last = i;        \
    CHECK(visits == std::vector<int>(count, 1) && sum == 3L * count * (count - 1L) / 2); \
    CHECK(!count || last == 3 * (count - 1L));                                           \
  }

void loops_visit_each_index_once() {
  CHECK_LOOP(int, )
  CHECK_LOOP(unsigned, schedule(static, 7))
  CHECK_LOOP(long, schedule(static, 1))
  CHECK_LOOP(long, simd schedule(simd : static, 4))
  CHECK_LOOP(int, schedule(dynamic))
  CHECK_LOOP(unsigned, schedule(monotonic : dynamic, 9))
  CHECK_LOOP(long, schedule(guided, 2))
  CHECK_LOOP(long, schedule(runtime))
  CHECK_LOOP(int, schedule(auto))
  std::string order;
#pragma omp parallel for ordered schedule(dynamic, 2)
  for (size_t i = 9; i > 0; i--) {
    int inner = 0;
#pragma omp parallel for schedule(dynamic) reduction(+ : inner)
    for (size_t j = 0; j < i; j++) inner++;
#pragma omp ordered
    order += char('0' + inner);
  }
  CHECK(order == "987654321");
  int cells = 0;
#pragma omp target teams distribute parallel for collapse(2) reduction(+ : cells)
  for (int i = 0; i < 7; i++) {
    for (int j = 0; j < 6; j++) cells++;
  }
  CHECK(cells == 42);
}

int own;
#pragma omp threadprivate(own)

void threads_synchronise() {
  long unnamed = 0, named = 0, once = 0, parts = 0, sum = 0;
#pragma omp parallel
  {
    for (int i = 0; i < 20000; i++) {
      count_in_gcc(unnamed, named);
#pragma omp critical
      unnamed++;
#pragma omp critical(tally)
      named++;
    }
#pragma omp single copyprivate(own)
    own = 7, once++;
    CHECK(own == 7);
#pragma omp master
    once++;
#pragma omp sections reduction(+ : parts)
    {
      parts += 1;
#pragma omp section
      parts += 10;
    }
    CHECK(parts == 11);
#pragma omp atomic
    sum += own;
#pragma omp barrier
    CHECK(sum == 35);
  }
  CHECK(unnamed == 200000 && named == 200000 && once == 2);

  static std::atomic<int> visits;
  call_from_gcc_team([] {
#pragma omp for schedule(dynamic)
    for (int i = 0; i < 100; i++) visits++;
  });
  CHECK(visits == 100);
}

int fibonacci(int n) {
  if (n < 2) return n;
  int a, b;
#pragma omp task shared(a) untied if (n > 5)
  {
#pragma omp taskyield
    a = fibonacci(n - 1);
  }
#pragma omp task shared(b) final(n < 8)
  b = fibonacci(n - 2);
#pragma omp taskwait
  return a + b;
}

void tasks_wait_for_each_other() {
  std::string order, text(40, 'x');
  std::atomic<size_t> letters(0);
  int last = 0;
#pragma omp parallel
#pragma omp single
  {
    CHECK(fibonacci(15) == 610);
    for (char digit = '0'; digit <= '9'; digit++) {
#pragma omp task depend(inout : order) depend(in : text)
      order += digit;
    }
#pragma omp taskloop grainsize(7) firstprivate(text) lastprivate(last)
    for (int i = 0; i < 100; i++) letters += text.size(), last = i;
    CHECK(letters == 4000 && last == 99);
  }
  CHECK(order == "0123456789");
}

void regions_share_many_variables() {
  int a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8, i = 9, j = 10, k = 11, l = 12, m = 13, n = 14;
  double o = 15, p = 16, q = 17, r = 18;
#pragma omp parallel firstprivate(a, r)
  CHECK(a + b + c + d + e + f + g + h + i + j + k + l + m + n + o + p + q + r == 171);
}

int main() {
  omp_set_num_threads(5);
  threads_run_at_once_and_launch();
  loops_visit_each_index_once();
  threads_synchronise();
  tasks_wait_for_each_other();
  regions_share_many_variables();
  puts("done");
}
