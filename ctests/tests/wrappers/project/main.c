#include "work.h"

int main(void) {
  work();
  work();
  return 0;
}
