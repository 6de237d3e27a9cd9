lib_LTLIBRARIES = libadvance.la libcatching.la
libadvance_la_SOURCES = advance.f90
libcatching_la_SOURCES = catching.cpp

bin_PROGRAMS = mixed
mixed_SOURCES = mixed.c
mixed_LDADD = $(lib_LTLIBRARIES) $(FCLIBS)
