/* Forks while another thread has the loader's lock, and runs a package's region in the child. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static sem_t has_lock, may_leave;

static int stay(struct dl_phdr_info *module, size_t size, void *unused) {
  (void)module, (void)size, (void)unused;
  sem_post(&has_lock);
  while (sem_wait(&may_leave) != 0) continue;
  return 1;
}

/* The package's constructor opens a region, whose team a child could not use. */
static void *load(void *path) { return dlsym(dlopen(path, RTLD_NOW), "too_early"); }

static void *hold_lock(void *unused) {
  dl_iterate_phdr(stay, NULL);
  return unused;
}

/* From now on, it is fatal to read memory through the kernel. */
static void enter_sandbox(void) {
  struct sock_filter filter[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  int is_done = prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, filter}) == 0;
  /* QEMU has neither filters nor that call. */
  if (!is_done && syscall(SYS_process_vm_readv, getpid(), NULL, 0, NULL, 0, 0) == 0) exit(2);
}

int main(int argc, char **argv) {
  pthread_t thread;
  void *too_early;
  int status;
  if (argc > 2) enter_sandbox();
  sem_init(&has_lock, 0, 0), sem_init(&may_leave, 0, 0);
  pthread_create(&thread, NULL, load, argv[argc - 1]);
  pthread_join(thread, &too_early);
  pthread_create(&thread, NULL, hold_lock, NULL);
  while (sem_wait(&has_lock) != 0) continue;
  if (fork() == 0) alarm(30), _exit(((int (*)(void))too_early)());
  sem_post(&may_leave);
  pthread_join(thread, NULL);
  return wait(&status) < 0 || status != 0;
}
