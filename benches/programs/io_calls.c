/* Prints the nanoseconds of each kind of call, on a file in the page cache. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define PER_ROUND 2000
#define ROUNDS 60
#include "rounds.h"

static char data[64];
static int file;
static FILE *stream;

#define ROUND(name, before, call)                         \
  static void name(void) {                                \
    before;                                               \
    for (int i = 0; i < PER_ROUND; i++) {                 \
      if (!(call)) exit(1);                               \
    }                                                     \
  }

ROUND(writes, lseek(file, 0, SEEK_SET), write(file, data, 64) == 64)
ROUND(reads, lseek(file, 0, SEEK_SET), read(file, data, 64) == 64)
ROUND(items, rewind(stream), fwrite(data, 8, 1, stream) == 1)
ROUND(prints, rewind(stream), fprintf(stream, "%d\n", i) > 0)
ROUND(scans, rewind(stream), fscanf(stream, "%d", &(int){0}) == 1)
ROUND(opens, , close(open("plain", O_RDONLY)) == 0)

int main(void) {
  file = open("plain", O_RDWR | O_CREAT, 0644);
  stream = fopen("stream", "w+");
  void (*const rounds[])(void) = {writes, reads, prints, scans, items, opens};
  for (int i = 0; i < 6; i++) printf("%f\n", best_of_rounds(rounds[i]));
}
