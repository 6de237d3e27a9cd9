/* Forks while another thread holds the loader's lock, which the child then never gets. */
#define _GNU_SOURCE
#include <link.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static sem_t is_held, has_forked;

static int hold(struct dl_phdr_info *module, size_t size, void *unused) {
  (void)module, (void)size, (void)unused;
  sem_post(&is_held);
  while (sem_wait(&has_forked) != 0) continue;
  return 1;
}

static void *holder(void *unused) {
  dl_iterate_phdr(hold, unused);
  return unused;
}

static jmp_buf landing;

__attribute__((noinline)) static void jump(void) { longjmp(landing, 1); }

__attribute__((noinline)) static void pass(void) {
  jump();
  __asm__ volatile("");
}

/* Only its frame's size tells that the jump did not land in a function which then called this. */
__attribute__((noinline)) static void large(void) {
  char room[2000];
  __asm__ volatile("" : : "r"(room) : "memory");
}

__attribute__((noinline)) static int only_in_child(void) {
  if (!setjmp(landing)) pass();
  large();
  return 7;
}

int main(void) {
  pthread_t thread;
  int status = 0;
  sem_init(&is_held, 0, 0);
  sem_init(&has_forked, 0, 0);
  pthread_create(&thread, NULL, holder, NULL);
  while (sem_wait(&is_held) != 0) continue;
  if (fork() == 0) {
    alarm(20);
    exit(only_in_child());
  }
  sem_post(&has_forked);
  pthread_join(thread, NULL);
  wait(&status);
  return !WIFEXITED(status) || WEXITSTATUS(status) != 7;
}
