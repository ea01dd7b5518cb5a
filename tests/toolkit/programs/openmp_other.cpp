void count_in_gcc(long& unnamed, long& named) {
#pragma omp critical
  unnamed++;
#pragma omp critical(tally)
  named++;
}

void call_from_gcc_team(void (*function)()) {
#pragma omp parallel
  function();
}
