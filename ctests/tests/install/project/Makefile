include $(TAU_MAKEFILE)

COMPILE = $(TAU_CC) $(CFLAGS) $(TAU_INCLUDE) $(TAU_MPI_INCLUDE) $(TAU_DEFS) timed.c

static:
	$(COMPILE) $(TAU_MPI_LIBS) $(TAU_LIBS)
shared:
	$(COMPILE) $(TAU_SHLIBS) $(TAU_MPI_LIBS)
in_cxx:
	$(TAU_CXX) $(CFLAGS) $(TAU_INCLUDE) $(TAU_MPI_INCLUDE) $(TAU_DEFS) timed.c $(TAU_MPI_LIBS)
instrumented:
	$(TAU_COMPILER) $(TAU_CC) timed.c
