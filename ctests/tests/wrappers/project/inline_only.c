/* No file defines `three` as a function, and the system's headers declare `y1`. */
#include <math.h>

inline __attribute__((always_inline)) int three(void) { return 3; }

static volatile double offset;
__attribute__((noinline)) double y1(double x) { return x + offset; }

int main(int count, char **words) { return !words || y1(count + three()) != 4; }
