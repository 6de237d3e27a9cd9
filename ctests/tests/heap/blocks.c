#include "case.h"

#include <dlfcn.h>
#include <errno.h>
#include <fenv.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <signal.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <ucontext.h>

#define HOLDER __attribute__((noipa)) static

static void *volatile kept;
static volatile size_t too_much = SIZE_MAX / 2;

static void *aligned(void *block, size_t alignment) {
  CHECK(block && (uintptr_t)block % alignment == 0);
  return block;
}

CASE(every_function) {
  void *volatile blocks[12], *placed;
  TAU_START("allocates");
  blocks[0] = malloc(1);
  blocks[1] = malloc(2);
  blocks[2] = calloc(2, 2);
  blocks[3] = realloc(kept, 8);
  blocks[4] = reallocarray(kept, 4, 4);
  blocks[5] = aligned(aligned_alloc(32, 32), 32);
  blocks[6] = aligned(memalign(128, 64), 128);
  CHECK(posix_memalign(&placed, 256, 128) == 0);
  blocks[7] = aligned(placed, 256);
  blocks[8] = aligned(valloc(256), 4096);
  blocks[9] = strdup("six b");
  blocks[10] = malloc(40000);
  blocks[11] = malloc(5000000000);
  TAU_STOP("allocates");
  TAU_START("fails");
  CHECK(!(kept = malloc(too_much)) && errno == ENOMEM && !(kept = calloc(too_much, 4)));
  free(kept);
  TAU_STOP("fails");
  CHECK(!realloc(blocks[1], too_much));
  TAU_START("grows");
  blocks[0] = realloc(blocks[0], 1000);
  TAU_STOP("grows");
  TAU_START("frees");
  REPEAT(12) free(blocks[repeat]);
  TAU_STOP("frees");
}

HOLDER void *early(void) { return kept = malloc(30000000); }
HOLDER void *grid(void) { return kept = malloc(10000000); }
HOLDER void *halo(void) { return kept = malloc(25000); }
HOLDER void *lost(void) { return kept = malloc(700); }

static void peak(void) {
  void *grids[4], *halos[100];
  free(early());
  TAU_START("setup");
  REPEAT(4) grids[repeat] = grid();
  REPEAT(100) halos[repeat] = halo();
  TAU_STOP("setup");
  REPEAT(4) free(grids[repeat]);
  REPEAT(100) free(halos[repeat]);
  TAU_START("leaks");
  REPEAT(3) lost();
  TAU_STOP("leaks");
  free(early());
}

CASE(peak) { peak(); }

/* As in a container that does not let a process read memory through the kernel. */
CASE(peak_in_a_sandbox) {
  struct sock_filter filter[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, filter}) == 0);
  peak();
}

CASE(peak_then_crash) {
  peak();
  abort();
}

CASE(killed) {
  REPEAT(40) grid();
  while (access("profile.0.0.0", F_OK) != 0) usleep(1000);
  raise(SIGKILL);
}

HOLDER void *node(void *next) {
  void **block = malloc(33);
  *block = next;
  return block;
}
HOLDER void *text(void *next) {
  void **block = malloc(99);
  *block = next;
  return block;
}

static void *build(void *list) {
  REPEAT(250000) {
    list = text(node(list));
    void *volatile brief = malloc(200);
    free(brief);
  }
  return list;
}

/* One thread frees what two others have allocated. */
CASE(many_small_blocks) {
  pthread_t threads[] = {start_thread(build, NULL), start_thread(build, NULL)};
  void *lists[2];
  REPEAT(2) pthread_join(threads[repeat], &lists[repeat]);
  REPEAT(2) for (void **block = lists[repeat], **next; block; block = next) {
    next = *block;
    free(block);
  }
}

static ucontext_t home, away;

static void on_a_small_stack(void) { REPEAT(100) free(halo()); }

CASE(host_state) {
  static char guarded[1 << 16];
  feclearexcept(FE_ALL_EXCEPT);
  errno = EDOM;
  REPEAT(10000) free(lost());
  CHECK(errno == EDOM && !fetestexcept(FE_ALL_EXCEPT) && !dlerror());

  CHECK(getcontext(&away) == 0);
  away.uc_stack = (stack_t){.ss_sp = guarded + sizeof guarded - 4096, .ss_size = 4096};
  away.uc_link = &home;
  makecontext(&away, on_a_small_stack, 0);
  CHECK(swapcontext(&home, &away) == 0);
  REPEAT((long)sizeof guarded - 4096) CHECK(guarded[repeat] == 0);
}

CASE(children) {
  call("parent");
  free(early());
  void *inherited = grid();
  pid_t child = fork();
  if (child == 0) {
    free(lost());
    execl("/bin/true", "true", NULL);
  }
  expect_clean_exit(child);
  if ((child = fork()) == 0) {
    halo();
    call("child");
    free(inherited);
    exit(0);
  }
  expect_clean_exit(child);
}

CASE(purge) {
  REPEAT(2) {
    TAU_DB_PURGE();
    REPEAT(5) lost();
  }
}
