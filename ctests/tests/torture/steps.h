/* What a generated program is made of. Each step stirs what it observes into its thread's `sum`,
 * so whatever the profiler changes shows in the output. */
#include <TauCAPI.h>
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>
#ifdef WITH_MPI
#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include <mpi.h>
#endif

#define FUNCTION __attribute__((noinline, used)) static void
#define STEP __attribute__((unused)) static
#define REQUIRE(condition) ((condition) ? (void)0 : give_up(__LINE__))

typedef void (*Body)();

static thread_local uint64_t sum;
static char *own_path, *plugin_path, folder[4096];
static int is_stormy, is_calm;

__attribute__((noreturn)) STEP void give_up(int line) {
  dprintf(2, "steps.h:%d failed, errno %d\n", line, errno);
  syscall(SYS_exit_group, 99);
  __builtin_trap();
}

STEP void stir(uint64_t value) { sum = (sum ^ value) * 0x100000001b3 + 1; }

/* libc may leave anything in these. From here until the next step, only probes run. */
STEP void settle() {
  feclearexcept(FE_ALL_EXCEPT);
  errno = EDOM;
}

STEP void work(long rounds) {
  stir(errno), stir(fetestexcept(FE_ALL_EXCEPT)), stir(fegetround());
  volatile double value = sum % 1000;
  for (long round = 0; round < rounds; round++) value = value * 0.999 + 1.0 / 3;
  stir(value * 1e9);
  settle();
}

STEP void report() {
  dprintf(1, "%016llx\n", (unsigned long long)sum);
  settle();
}

STEP void unblock(int number) {
  sigset_t one;
  sigemptyset(&one), sigaddset(&one, number);
  pthread_sigmask(SIG_UNBLOCK, &one, NULL);
}

STEP struct sigaction handle(int number, void (*handler)(int), int flags) {
  struct sigaction action = {}, before;
  action.sa_handler = handler, action.sa_flags = flags;
  REQUIRE(sigaction(number, &action, &before) == 0);
  return before;
}

/* Threads */

struct Errand {
  Body body;
  uint64_t sum;
  bool signs_in;
};

STEP void *run_errand(void *given) {
  Errand *errand = (Errand *)given;
  struct Farewell {
    Errand *errand;
    ~Farewell() { errand->sum = sum; }
  } farewell{errand};
  sum = errand->sum;
  settle();
  if (errand->signs_in) {
    TAU_TRIGGER_EVENT("signed in", 1);
  }
  errand->body();
  return NULL;
}

STEP void in_threads(int count, int stack_kb, bool signs_in, Body body) {
  pthread_t threads[8];
  Errand errands[8];
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  if (stack_kb) pthread_attr_setstacksize(&attributes, stack_kb * 1024);
  for (int one = 0; one < count; one++) {
    errands[one] = {body, sum + one, signs_in};
    REQUIRE(pthread_create(&threads[one], &attributes, run_errand, &errands[one]) == 0);
  }
  for (int one = 0; one < count; one++) {
    void *result;
    REQUIRE(pthread_join(threads[one], &result) == 0);
    stir(errands[one].sum), stir((uintptr_t)result);
  }
  pthread_attr_destroy(&attributes);
  settle();
}

STEP void be_cancelled() {
  int ends[2];
  char byte;
  REQUIRE(pipe(ends) == 0);
  struct Closer {
    int *ends;
    ~Closer() { unblock(SIGWINCH), close(ends[0]), close(ends[1]); }
  } closer{ends};
#if !defined(__clang__) && !defined(__OPTIMIZE__)
  /* Within the read, cancellation is asynchronous, and GCC's hooks give the handler a destructor to run. */
  sigset_t storm;
  sigemptyset(&storm), sigaddset(&storm, SIGWINCH), pthread_sigmask(SIG_BLOCK, &storm, NULL);
#endif
  pthread_cancel(pthread_self());
  REQUIRE(read(ends[0], &byte, 1) == 1);
}

#ifdef _OPENMP
STEP void as_member(uint64_t start, uint64_t *total, Body body) {
  uint64_t own = sum;
  int rounding = fegetround();
  sum = start;
  fesetround(FE_TONEAREST), settle();
  body();
  __atomic_fetch_add(total, sum, __ATOMIC_RELAXED);
  sum = own;
  fesetround(rounding);
}

/* Clang starts its library at the entry of the function that has a construct, which changes errno. */
__attribute__((noinline)) STEP void in_team(int count, Body body) {
  uint64_t start = sum, total = 0, entries = 0;
#pragma omp parallel num_threads(count)
  {
    as_member(start, &total, body);
#pragma omp barrier
#pragma omp critical
    entries++;
  }
  stir(total), stir(entries), settle();
}

__attribute__((noinline)) STEP void in_tasks(int count, Body body) {
  uint64_t start = sum, total = 0;
#pragma omp parallel num_threads(3) shared(total)
#pragma omp single
  for (int task = 0; task < count; task++) {
#pragma omp task shared(total)
    as_member(start + task, &total, body);
  }
  stir(total), settle();
}
#endif

/* Jumps, handlers and other stacks */

static thread_local sigjmp_buf *landing;

STEP void until_jump(Body body) {
  sigjmp_buf here, *volatile outer = landing;
  landing = &here;
  if (sigsetjmp(here, 1) == 0) settle(), body(), REQUIRE(false);
  landing = outer;
  settle();
}

STEP void until_throw(Body body) {
  try {
    body();
    REQUIRE(false);
  } catch (long thrown) {
    stir(thrown);
  }
  settle();
}

static thread_local Body handlers_body;

STEP void on_signal(int) { settle(), handlers_body(); }

STEP void in_handler(Body body) {
  handlers_body = body;
  handle(SIGUSR2, on_signal, SA_NODEFER | SA_ONSTACK);
  unblock(SIGUSR2);
  raise(SIGUSR2);
  settle();
}

STEP void on_signal_stack(Body body) {
  stack_t own = {malloc(1 << 19), 0, 1 << 19}, before;
  REQUIRE(sigaltstack(&own, &before) == 0);
  in_handler(body);
  REQUIRE(sigaltstack(&before, NULL) == 0);
  free(own.ss_sp), settle();
}

STEP void with_signals_blocked(Body body) {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  settle(), body();
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  settle();
}

static char *guarded;

STEP void mend_a_fault() {
  guarded = (char *)mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  struct sigaction before = handle(SIGSEGV, [](int) { mprotect(guarded, 4096, PROT_READ | PROT_WRITE); }, 0);
  unblock(SIGSEGV);
  stir(*(volatile char *)guarded);
  sigaction(SIGSEGV, &before, NULL);
  munmap(guarded, 4096), settle();
}

struct Coroutine {
  ucontext_t own, resumer;
  Body body;
  bool is_done;
};
static thread_local Coroutine *coroutine;

STEP void give_way() { swapcontext(&coroutine->own, &coroutine->resumer), settle(); }

STEP void in_coroutine(Body body) {
  Coroutine *outer = coroutine, *one = (Coroutine *)calloc(1, sizeof *one);
  void *stack = malloc(1 << 19);
  getcontext(&one->own);
  one->own.uc_stack = {stack, 0, 1 << 19}, one->own.uc_link = &one->resumer, one->body = body;
  makecontext(&one->own, [] { settle(), coroutine->body(), coroutine->is_done = true; }, 0);
  for (coroutine = one; !one->is_done;) swapcontext(&one->resumer, &one->own), settle(), work(20);
  coroutine = outer;
  free(stack), free(one), settle();
}

#ifndef FULLY_STATIC
STEP void in_plugin(Body body) {
  struct Plugin {
    void *handle = dlopen(plugin_path, RTLD_NOW);
    ~Plugin() { dlclose(handle), settle(); }
  } plugin;
  REQUIRE(plugin.handle);
  auto call_back = (int (*)(Body, int))dlsym(plugin.handle, "call_back");
  stir(dlerror() == NULL), settle();
  stir(call_back(body, 1));
}
#endif

/* Processes */

STEP void await(pid_t child) {
  int status;
  REQUIRE(child > 0);
  while (waitpid(child, &status, 0) < 0) REQUIRE(errno == EINTR && is_stormy);
  stir(status & ~0x80), settle();
}

/* The body never returns. */
STEP void in_fork(Body body) {
  pid_t child = fork();
  if (child == 0) settle(), body(), REQUIRE(false);
  await(child);
}

STEP void turn_into(const char *entry) { execl(own_path, own_path, entry, plugin_path, NULL); }

STEP void spawn(const char *entry) {
  pid_t child;
  char *words[] = {own_path, (char *)entry, plugin_path, NULL};
  REQUIRE(posix_spawn(&child, own_path, NULL, NULL, words, environ) == 0);
  await(child);
}

STEP void spawn_by_vfork(const char *entry) {
  pid_t child = vfork();
  if (child == 0) execl(own_path, own_path, entry, plugin_path, NULL), _exit(98);
  await(child);
}

STEP void ask_a_shell() {
  FILE *answer = popen("echo 42; exit 3", "re");
  int number = 0;
  REQUIRE(answer && fscanf(answer, "%d", &number) == 1);
  stir(number), stir(pclose(answer)), settle();
}

/* Calls that block, files and the heap */

STEP void nap(int milliseconds, bool by_poll) {
  struct timespec length = {0, milliseconds * 1000000L};
  int result = by_poll ? poll(NULL, 0, milliseconds) : nanosleep(&length, NULL);
  REQUIRE(result == 0 || is_stormy);
  settle();
}

STEP void write_and_read(int bytes, bool by_stream) {
  char path[4200], *text = (char *)malloc(bytes);
  snprintf(path, sizeof path, "%s/scratch.%ld", folder, syscall(SYS_gettid));
  memset(text, sum, bytes);
  if (by_stream) {
    FILE *file = fopen(path, "w+e");
    REQUIRE(file);
    stir(fwrite(text, 1, bytes, file)), rewind(file), stir(fread(text, 1, bytes, file)), fclose(file);
  } else {
    int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    stir(write(file, text, bytes)), stir(pread(file, text, bytes, 0)), close(file);
  }
  stir(text[bytes - 1]), stir(unlink(path)), free(text), settle();
}

STEP void allocate(int bytes) {
  TAU_START("allocating");
  char *volatile block = (char *)calloc(1, bytes);
  stir(block[bytes - 1]);
  free(block);
  TAU_STOP("allocating");
  settle();
}

STEP void close_descriptors() {
  for (int descriptor = 3; descriptor < 256; descriptor++) close(descriptor);
  settle();
}

STEP void reset_signals() {
  for (int number = 1; number < NSIG; number++) signal(number, SIG_DFL);
  settle();
}

/* Nothing of the profiler's is among the descriptors, the children, or the blocked signals. */
STEP void look_around() {
  DIR *descriptors = opendir("/proc/thread-self/fd");
  while (dirent *entry = readdir(descriptors)) stir(atoi(entry->d_name));
  closedir(descriptors);
  stir(waitpid(-1, NULL, WNOHANG | __WALL)), stir(errno);
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, NULL, &blocked);
  for (int number = 1; number < 32; number++) stir(sigismember(&blocked, number));
  settle();
}

/* What goes on beside the steps. Its calls are not counted. */

STEP void make_noise() {
  TAU_START("noise");
  TAU_TRIGGER_CONTEXT_EVENT("din", 1);
  TAU_STOP("noise");
}

STEP void start_storm(int microseconds) {
  is_stormy = 1;
  handle(SIGWINCH, [](int) { make_noise(); }, SA_RESTART);
  sigevent event = {};
  event.sigev_notify = SIGEV_SIGNAL, event.sigev_signo = SIGWINCH;
  itimerspec period = {{0, microseconds * 1000L}, {0, microseconds * 1000L}};
  timer_t timer;
  REQUIRE(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0 && timer_settime(timer, 0, &period, NULL) == 0);
  settle();
}

STEP void start_neighbour(Body body) {
  auto repeat = [](void *given) -> void * {
    while (!__atomic_load_n(&is_calm, __ATOMIC_RELAXED)) ((Body)given)(), usleep(200);
    return NULL;
  };
  pthread_t thread;
  REQUIRE(pthread_create(&thread, NULL, repeat, (void *)body) == 0);
  pthread_detach(thread), settle();
}

STEP void chatter() {
  for (int round = 0; round < 300; round++) make_noise(), free(strdup(folder));
}

/* No thread can be made during an exec. */
STEP void come_and_go() {
  pthread_t thread;
  if (pthread_create(&thread, NULL, [](void *) -> void * { return make_noise(), nullptr; }, NULL) == 0)
    pthread_join(thread, NULL);
  usleep(5000);
}

STEP void dump_all() {
  TAU_DB_DUMP_PREFIX("dump");
  usleep(5000);
}

/* What a program may be left with at its end */

STEP void use_up_descriptors() {
  rlimit few = {32, 32};
  setrlimit(RLIMIT_NOFILE, &few);
  while (open("/dev/null", O_RDONLY) >= 0) continue;
}

/* Endings */

STEP void die_by(int number) {
  unblock(number), raise(number);
  REQUIRE(false);
}

/* Some way into a probe, or into whatever another thread is doing. */
STEP void be_terminated(int microseconds) {
  sigevent event = {};
  event.sigev_notify = SIGEV_SIGNAL, event.sigev_signo = SIGTERM;
  itimerspec delay = {{0, 0}, {0, microseconds * 1000L}};
  timer_t timer;
  unblock(SIGTERM);
  REQUIRE(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0 && timer_settime(timer, 0, &delay, NULL) == 0);
  for (;;) make_noise(), work(100);
}

STEP void fault() {
  volatile int *volatile nowhere = NULL;
  *nowhere = 1;
}

STEP void overflow(volatile char *outer) {
  volatile char room[2048];
  room[0] = outer ? outer[0] : 1;
  if (room[0]) overflow(room);
  room[1] = 0;
}

STEP void leave_main_thread() {
  __atomic_store_n(&is_calm, 1, __ATOMIC_RELAXED);
  pthread_exit(NULL);
}

#ifdef WITH_MPI
STEP void start_mpi() {
  int provided;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided), settle();
}

STEP void reduce() {
  uint64_t total;
  MPI_Allreduce(&sum, &total, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
  stir(total), settle();
}

STEP void exchange(int bytes) {
  int rank, size, count;
  MPI_Comm ring;
  MPI_Comm_dup(MPI_COMM_WORLD, &ring), MPI_Comm_rank(ring, &rank), MPI_Comm_size(ring, &size);
  char *sent = (char *)calloc(2, bytes);
  memset(sent, rank + 1, bytes);
  MPI_Request requests[2];
  MPI_Status statuses[2];
  MPI_Irecv(sent + bytes, bytes, MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG, ring, &requests[0]);
  MPI_Isend(sent, bytes, MPI_CHAR, (rank + 1) % size, 7, ring, &requests[1]);
  MPI_Waitall(2, requests, statuses), MPI_Get_count(statuses, MPI_CHAR, &count), MPI_Comm_free(&ring);
  stir(count), stir(statuses[0].MPI_SOURCE), stir(sent[2 * bytes - 1]), free(sent), settle();
}
#endif

extern const Body entries[];

/* program ENTRY PLUGIN. No entry returns. */
int main(int, char **words) {
  own_path = words[0], plugin_path = words[2];
  REQUIRE(getcwd(folder, sizeof folder));
  rlimit none = {0, 0};
  setrlimit(RLIMIT_CORE, &none);
  sigset_t nothing;
  sigemptyset(&nothing), sigprocmask(SIG_SETMASK, &nothing, NULL);
  /* A program that is only linked has its handlers and its run from its first probe on. */
  make_noise(), settle();
  entries[atoi(words[1])]();
}
