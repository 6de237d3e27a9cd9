__attribute__((noinline)) static void hidden_step(void (*call_back)(void)) {
  call_back(); /* call back */
  __asm__ volatile("" ::: "memory");
}

void library_entry(void (*call_back)(void)) {
  hidden_step(call_back);
  __asm__ volatile("" ::: "memory");
}
