/* Takes the median of many random series. It has no timers: build it with tau_cc.sh.
 *
 * Usage: median [LENGTH] */
#include <stdio.h>
#include <stdlib.h>

enum { SERIES = 200, LONGEST = 100000 };

static void fill(int *values, int length) {
  for (int i = 0; i < length; i++) values[i] = rand() % 1000;
}

static void sort(int *values, int length) {
  for (int i = 1; i < length; i++) {
    int value = values[i], place = i;
    for (; place > 0 && values[place - 1] > value; place--) values[place] = values[place - 1];
    values[place] = value;
  }
}

static int median(int *values, int length) {
  sort(values, length);
  return values[length / 2];
}

int main(int argc, char **argv) {
  static int values[LONGEST];
  int length = argc > 1 ? atoi(argv[1]) : 2000;
  if (length < 1 || length > LONGEST) {
    fprintf(stderr, "median: the length must be from 1 to %d\n", LONGEST);
    return 2;
  }
  long sum = 0;
  for (int series = 0; series < SERIES; series++) {
    fill(values, length);
    sum += median(values, length);
  }
  printf("mean median: %ld\n", sum / SERIES);
  return 0;
}
