/* What a project offers in place of MPI. */
#include <stdio.h>

int MPI_Init(int *count, char ***words) { return printf("serial\n") < 0 || count || words; }
