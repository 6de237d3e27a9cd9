volatile int cells[100];

__attribute__((noinline)) void sweep(void) {
#pragma omp parallel for num_threads(1)
  for (int i = 0; i < 100; i++) cells[i] = i;
}

int main(void) {
  for (int i = 0; i < 4; i++) sweep();
  return 0;
}
