/* Preloaded, it gives a machine without a PMU one whose counts are known: the hardware event for
 * instructions counts page faults, and every other counts minor faults.
 *
 * MOCK_CPU=n       the events count on that processor only, as on one type of a hybrid's cores
 * MOCK_COUNTERS=n  a group holds at most n events; with 0 there is no PMU
 * MOCK_RDPMC=1     the events' pages offer `rdpmc`, which a handler of SIGSEGV then plays
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

/* Set by the program: a pinned group that has lost its counters reads as the end of a file. */
int mock_counters_are_taken;

static long setting(const char *name, long otherwise) {
  const char *text = getenv(name);
  return text ? atol(text) : otherwise;
}

static int is_counter(int descriptor) {
  uint64_t id;
  return ioctl(descriptor, PERF_EVENT_IOC_ID, &id) == 0;
}

long syscall(long number, ...) {
  static long (*next)(long, ...);
  static __thread long in_group;
  long word[6];
  struct perf_event_attr event;
  va_list words;
  va_start(words, number);
  for (int at = 0; at < 6; at++) word[at] = va_arg(words, long);
  va_end(words);
  if (!next) next = dlsym(RTLD_NEXT, "syscall");
  if (number == SYS_read && mock_counters_are_taken && is_counter(word[0])) return 0;
  if (number == SYS_perf_event_open && ((struct perf_event_attr *)word[0])->type != PERF_TYPE_SOFTWARE) {
    in_group = (int)word[3] < 0 ? 1 : in_group + 1;
    if (in_group > setting("MOCK_COUNTERS", 99)) return errno = in_group == 1 ? ENOENT : EINVAL, -1;
    event = *(struct perf_event_attr *)word[0];
    int is_instructions = event.type == PERF_TYPE_HARDWARE && event.config == PERF_COUNT_HW_INSTRUCTIONS;
    event.type = PERF_TYPE_SOFTWARE;
    event.config = is_instructions ? PERF_COUNT_SW_PAGE_FAULTS : PERF_COUNT_SW_PAGE_FAULTS_MIN;
    word[0] = (long)&event;
    word[2] = setting("MOCK_CPU", -1);
  }
  return next(number, word[0], word[1], word[2], word[3], word[4], word[5]);
}

#ifdef __x86_64__
/* No processor has a counter with such an index, so `rdpmc` faults even where it is permitted. */
enum { FIRST_INDEX = 0x7000, MOST_PAGES = 16, OWN_DESCRIPTORS = 100 };

static struct {
  struct perf_event_mmap_page *page;
  int descriptor, has_fresh_times;
} mapped[MOST_PAGES];
static int pages;

static void play_rdpmc(int signal, siginfo_t *info, void *context) {
  (void)signal, (void)info;
  greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
  if (*(uint16_t *)registers[REG_RIP] != 0x330F) abort();
  __typeof__(*mapped) *counter = &mapped[(uint32_t)registers[REG_RCX] - FIRST_INDEX];
  uint64_t words[64], id, count = 0;
  if (read(counter->descriptor, words, sizeof words) <= 0) abort();
  ioctl(counter->descriptor, PERF_EVENT_IOC_ID, &id);
  for (uint64_t member = 0; member < words[0]; member++)
    if (words[4 + 2 * member] == id) count = words[3 + 2 * member];
  /* As when the kernel updates the page during a read: the reader must start again. */
  if ((counter->has_fresh_times ^= 1)) {
    counter->page->time_enabled = words[1];
    counter->page->time_running = words[2];
    counter->page->lock += 2;
  }
  registers[REG_RAX] = (uint32_t)count;
  registers[REG_RDX] = count >> 32;
  registers[REG_RIP] += 2;
}

void *mmap64(void *address, size_t length, int protection, int flags, int descriptor, off64_t offset) {
  if (descriptor < 0 || !setting("MOCK_RDPMC", 0) || !is_counter(descriptor))
    return (void *)syscall(SYS_mmap, address, length, (long)protection, (long)flags, (long)descriptor, offset);
  struct perf_event_mmap_page *page = mmap64(NULL, length, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MOST_PAGES || madvise(page, length, MADV_DONTFORK) != 0) abort();
  page->cap_user_rdpmc = 1;
  page->pmc_width = 48;
  page->index = FIRST_INDEX + pages + 1;
  mapped[pages].page = page;
  mapped[pages++].descriptor = fcntl(descriptor, F_DUPFD, OWN_DESCRIPTORS);
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = play_rdpmc, .sa_flags = SA_SIGINFO}, NULL);
  return page;
}
#endif
