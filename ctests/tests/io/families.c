/* Each family of calls writes a file of its own and reads all of it back, so the file's size is the
 * right count in both directions. */
#include "case.h"

#include <aio.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>

static char data[100000];
/* The compiler cannot prove these to fit, and so keeps the fortified forms. */
static volatile size_t hundred = 100;
static volatile int read_only = O_RDONLY;

static int create(const char *name) {
  int file = open(name, O_RDWR | O_CREAT, 0644);
  CHECK(file >= 0);
  return file;
}

static FILE *stream_for(const char *name) {
  FILE *stream = fopen(name, "w+");
  CHECK(stream);
  return stream;
}

static void descriptors(void) {
  int file = creat("plain.dat", 0644);
  REPEAT(7) CHECK(write(file, data, 100) == 100);
  close(file);
  file = open("plain.dat", read_only);
  while (read(file, data, hundred) > 0) continue;
  close(file);

  file = create("placed.dat");
  CHECK(pwrite(file, data, 100, 0) == 100 && pread(file, data, hundred, 0) == 100);
  struct iovec parts[] = {{data, 30}, {data, 12}};
  CHECK(pwritev(file, parts, 2, 100) == 42 && preadv(file, parts, 2, 100) == 42);
  CHECK(pwritev2(file, parts, 2, 142, 0) == 42 && preadv2(file, parts, 2, 142, 0) == 42);
  CHECK(lseek(file, 184, SEEK_SET) == 184 && writev(file, parts, 2) == 42);
  CHECK(lseek(file, 184, SEEK_SET) == 184 && readv(file, parts, 2) == 42);
  CHECK(fsync(file) == 0 && close(file) == 0);

  file = create("duplicated.dat");
  int copies[] = {dup(file), dup2(file, 50), dup3(file, 51, 0), fcntl(file, F_DUPFD_CLOEXEC, 60)};
  close(file);
  for (int i = 0; i < 4; i++) CHECK(dprintf(copies[i], "%5d", i) == 5);
  CHECK(pread(copies[0], data, hundred, 0) == 20);

  /* Their numbers come round again. */
#if __GLIBC_PREREQ(2, 34)
  CHECK(close_range(3, 100, 0) == 0);
#else
  for (int number = 3; number <= 100; number++) close(number);
#endif
  int ends[2];
  CHECK(pipe(ends) == 0 && write(ends[1], data, 11) == 11 && read(ends[0], data, 11) == 11);
  CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && send(ends[1], data, 13, 0) == 13);
  CHECK(recv(ends[0], data, hundred, MSG_PEEK) == 13 && recv(ends[0], data, hundred, 0) == 13);

  int from = create("source.dat"), to = create("copy.dat");
  CHECK(pwrite(from, data, 5000, 0) == 5000 && sendfile(to, from, NULL, 2000) == 2000);
  CHECK(copy_file_range(from, NULL, to, NULL, 3000, 0) == 3000 && pread(to, data, 9000, 0) == 5000);

  struct aiocb request = {.aio_fildes = create("later.dat"), .aio_buf = data, .aio_nbytes = 900};
  const struct aiocb *const requests[] = {&request};
  CHECK(aio_write(&request) == 0);
  while (aio_error(&request) == EINPROGRESS) aio_suspend(requests, 1, NULL);
  CHECK(aio_return(&request) == 900 && aio_read(&request) == 0);
  while (aio_error(&request) == EINPROGRESS) aio_suspend(requests, 1, NULL);
  CHECK(aio_return(&request) == 900);
}

static void print_list(FILE *stream, const char *format, ...) {
  va_list list;
  va_start(list, format);
  vfprintf(stream, format, list);
  va_end(list);
}

static void streams(void) {
  FILE *stream = stream_for("items.dat");
  CHECK(fwrite(data, 8, 1000, stream) == 1000);
  rewind(stream);
  while (fread(data, 4, hundred, stream) > 0) continue;
  fclose(stream);

  stream = stream_for("lines.dat");
  REPEAT(3) fputs("a line\n", stream), fputc('x', stream), putc('\n', stream);
  rewind(stream);
  CHECK(ungetc(getc(stream), stream) == 'a' && fgets(data, hundred, stream));
  char *line = NULL;
  size_t room = 0;
  while (getline(&line, &room, stream) > 0) continue;
  fclose(stream);

  /* More arguments of both kinds than there are registers. */
  stream = stream_for("numbers.dat");
  for (int i = 0; i < 2000; i++) {
    fprintf(stream, "%d %d %d %d %d %d %d %g %g %g %g %g %g %g %g %g ", i, 2, 3, 4, 5, 6, 7, .1, .2,
            .3, .4, .5, .6, .7, .8, i / 4.);
    print_list(stream, "%s\n", "word");
  }
  rewind(stream);
  for (int i = 0; i < 2000; i++) {
    int n[7];
    double x;
    CHECK(fscanf(stream, "%d %d %d %d %d %d %d", n, n + 1, n + 2, n + 3, n + 4, n + 5, n + 6) == 7);
    CHECK(n[0] == i && n[3] == 4 && n[6] == 7);
    REPEAT(9) CHECK(fscanf(stream, "%lf", &x) == 1 && x == (repeat < 8 ? (repeat + 1) / 10. : i / 4.));
    CHECK(fscanf(stream, "%9s ", data) == 1);
  }
  fclose(stream);

  stream = stream_for("inline.dat");
  fputs("first, a call\n", stream);
  REPEAT(10000) putc_unlocked('i', stream);
  rewind(stream);
  CHECK(fgets(data, hundred, stream));
  REPEAT(10000) CHECK(getc_unlocked(stream) == 'i');
  fclose(stream);

  /* It is no file. */
  stream = open_memstream(&line, &room);
  fprintf(stream, "%d", 1);
  fclose(stream);

  printf("%d %s\n", 1, "a");
  puts("b");
  putchar('c');
  putchar_unlocked('\n');
}

CASE(all) {
  descriptors();
  streams();
}
