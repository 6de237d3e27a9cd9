#include <stdio.h>

void kokkosp_init_library(void) { puts("another tool"); }
