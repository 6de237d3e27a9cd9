#include "case.h"

#include <Profile/TauOpal.h>
#include <dlfcn.h>
#include <signal.h>
#include <sys/mman.h>

#define KEEP_FRAME() __asm__ volatile("" ::: "memory")

namespace mesh {
__attribute__((always_inline)) static inline void inlined() {
  Tau_backtrace_print(stdout); // innermost call
}

struct Grid {
  __attribute__((noinline)) void relax(int, double) {
    inlined(); // inlined call
    KEEP_FRAME();
  }
};

__attribute__((noinline)) static void solve(const char *) {
  Grid().relax(1, 2); // call of relax
  KEEP_FRAME();
}
} // namespace mesh

CASE(print) {
  puts("before");
  mesh::solve("");
  puts("after");
}

CASE(buffer) {
  char **frames;
  int count;
  CHECK(opal_backtrace_buffer(&frames, &count) == 0); // buffer call
  for (int index = 0; index < count; index++) printf("#%d %s\n", index + 1, frames[index]);
  free(frames);
  CHECK(Tau_backtrace_buffer(NULL, &count) == -5);
}

CASE(into_memory) {
  char *text;
  size_t length;
  FILE *stream = open_memstream(&text, &length);
  Tau_backtrace_print(stream);
  fclose(stream);
  fputs(text, stdout);
}

static void call_back() {
  Tau_backtrace_print(stdout);
  KEEP_FRAME();
}

CASE(through_library) {
  void *library = dlopen(case_argv[1], RTLD_NOW);
  CHECK(library);
  ((void (*)(void (*)()))dlsym(library, "library_entry"))(call_back);
}

CASE(rebuilt) {
  CHECK(unlink(case_argv[1]) == 0);
  call_back();
}

static void print_and_leave(int) {
  Tau_backtrace_print(stdout);
  _exit(0);
}

static void *idle(void *) {
  for (;;) pause();
}

/* The handler has little stack, and malloc's lock is held by the code that it interrupts. */
CASE(in_handler) {
  static void *volatile blocks[3];
  size_t bytes = least_signal_stack() + 8192;
  char *area = (char *)mmap(NULL, bytes + 65536, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  stack_t stack = {area + 65536, 0, bytes};
  struct sigaction action = {};
  action.sa_handler = print_and_leave;
  action.sa_flags = SA_ONSTACK;
  CHECK(mprotect(area, 65536, PROT_NONE) == 0 && sigaltstack(&stack, NULL) == 0);
  CHECK(sigaction(SIGSEGV, &action, NULL) == 0);
  start_thread(idle, NULL);
  blocks[0] = malloc(5000);
  blocks[1] = malloc(5000);
  free(blocks[0]);
  ((void *volatile *)blocks[0])[1] = (void *)8;
  blocks[2] = malloc(6000); // crashing call
  _exit(1);
}
