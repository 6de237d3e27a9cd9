static __attribute__((noinline)) int twice(volatile int number) { return 2 * number; }

int main(void) { return twice(twice(0)); }
