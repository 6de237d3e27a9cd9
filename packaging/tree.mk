# The rest of the staged tree, and the verb that copies it. No file in it names its own place.

PREFIX ?= /usr/local
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)

WRAPPERS := tau_cc.sh tau_cxx.sh tau_f90.sh tau_f77.sh taucc taucxx tauf90 tau_compiler.sh tau_exec
# TAU keeps its programs and libraries in a folder named for the machine, and has a stub makefile
# for each configuration. Scripts have these paths in them.
TAU_ARCH := $(MACHINE:aarch64=arm64_linux)
CONFIGURATIONS := -pdt -pthread -pthread-pdt -openmp -pdt-openmp

PACKAGE_FILES := $(addprefix $(STAGE)/, \
  lib/pkgconfig/tau.pc lib/pkgconfig/TAU.pc lib/pkgconfig/tau-mpi.pc \
  lib/cmake/TAU/TAUConfig.cmake lib/cmake/TAU/TAUConfigVersion.cmake \
  lib/Makefile.tau lib/Makefile.tau-mpi include/Makefile \
  lib/tau/gcc_hooks.specs lib/tau/compiler_cache.h lib/tau/mpi_link_stub.so.0 lib/tau/preload_link_stub.so.0)
LINKS := $(addprefix $(STAGE)/, \
  $(addprefix bin/,$(WRAPPERS)) lib/libTAU.so $(TAU_ARCH)/bin $(TAU_ARCH)/lib \
  $(addprefix lib/Makefile.tau,$(CONFIGURATIONS) $(addprefix -mpi,$(CONFIGURATIONS))))

.PHONY: install

all: $(PACKAGE_FILES) $(LINKS)

# make install [PREFIX=DIR] [DESTDIR=DIR]
install: all
	packaging/copy-tree $(STAGE) "$(DESTDIR)$(patsubst ~/%,$(HOME)/%,$(PREFIX))"

fill = @mkdir -p $(@D) && sed 's/@VERSION@/$(VERSION)/; s/@LIBRARY@/$(1)/; s/@FIRST@/$(2)/' $< >$@

$(STAGE)/lib/pkgconfig/tau.pc $(STAGE)/lib/pkgconfig/TAU.pc: packaging/tau.pc.in Cargo.toml
	$(call fill,tau)

# The wrappers may satisfy all of a program's MPI calls, and the linker would then drop MPI itself.
KEEP_MPI := -Wl,--no-as-needed
$(STAGE)/lib/pkgconfig/tau-mpi.pc: packaging/tau.pc.in Cargo.toml
	$(call fill,tau_mpi,$(KEEP_MPI) )

$(STAGE)/lib/cmake/TAU/%.cmake: packaging/%.cmake.in Cargo.toml
	$(call fill)

$(STAGE)/lib/Makefile.tau $(STAGE)/lib/Makefile.tau-mpi: $(STAGE)/lib/%: packaging/%
	@install -D -m 644 $< $@

$(STAGE)/include/Makefile: packaging/Makefile.default
	@install -D -m 644 $< $@

$(STAGE)/lib/tau/gcc_hooks.specs $(STAGE)/lib/tau/compiler_cache.h: $(STAGE)/lib/tau/%: packaging/%
	@install -D -m 644 $< $@

$(STAGE)/lib/tau/preload_link_stub.so.0:
	@mkdir -p $(@D)
	$(CC) -shared -nostdlib -s -Wl,-soname,libtau_preload.so.0 -x c /dev/null -o $@

$(STAGE)/lib/tau/mpi_link_stub.so.0: $(STAGE)/lib/libtau_mpi.so.0 packaging/link-stub
	CC="$(CC)" packaging/link-stub $< $@

$(addprefix $(STAGE)/bin/,$(WRAPPERS)): TARGET = tauprof
$(STAGE)/lib/libTAU.so: TARGET = libtau.so.0
$(STAGE)/$(TAU_ARCH)/%: TARGET = ../$(@F)
$(STAGE)/lib/Makefile.tau-%: TARGET = Makefile.tau$(findstring -mpi,$(@F))

$(LINKS):
	@mkdir -p $(@D) && ln -sfn $(TARGET) $@
