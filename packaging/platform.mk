# What the tree is built for: this machine and its glibc, unless MACHINE or SYSROOT names another.

HOST_MACHINE := $(shell uname -m)
MACHINE := $(HOST_MACHINE)
SYSROOT :=
TRIPLE := $(MACHINE)-unknown-linux-gnu

ifneq ($(MACHINE),$(HOST_MACHINE))
CROSS := $(MACHINE)-linux-gnu-
export CC := $(CROSS)gcc
export AR := $(CROSS)ar
export LD := $(CROSS)ld
export NM := $(CROSS)nm
export OBJCOPY := $(CROSS)objcopy
export OBJDUMP := $(CROSS)objdump
endif

# With --sysroot alone, a compiler that is not a cross compiler still finds its own glibc first.
ifneq ($(filter-out /,$(SYSROOT)),)
SYSROOT_LIB := $(dir $(firstword $(wildcard $(foreach lib,lib64 lib/$(MACHINE)-linux-gnu lib,$(abspath $(SYSROOT))/usr/$(lib)/crt1.o))))
$(if $(SYSROOT_LIB),,$(error SYSROOT=$(SYSROOT) has no crt1.o under usr: it must hold glibc's development files))
SYSROOT_FLAGS := --sysroot=$(abspath $(SYSROOT)) -B$(SYSROOT_LIB) -L$(SYSROOT_LIB)
endif

# A build for another platform has a folder of its own, so that neither makes the other stale.
ifeq ($(CROSS)$(SYSROOT_FLAGS),)
OUT := target
else
OUT := target/$(TRIPLE)
CARGO_TARGET := --target $(TRIPLE)
# The compiler's own libgcc_s may need a later glibc. Programs load that of the system they run on.
PLATFORM_RUSTFLAGS := -C linker=$(firstword $(CC)) \
  $(addprefix -C link-arg=,$(SYSROOT_FLAGS)) -C link-arg=-Wl,--allow-shlib-undefined \
  --remap-path-prefix=$(or $(CARGO_HOME),$(HOME)/.cargo)=cargo
endif

# $(call cargo_for_platform,VERB[,RUSTFLAGS]). An empty RUSTFLAGS would hide those of cargo's configuration.
cargo_for_platform = $(if $(PLATFORM_RUSTFLAGS)$(2),RUSTFLAGS="$$RUSTFLAGS $(strip $(PLATFORM_RUSTFLAGS) $(2))" )$(CARGO) $(1) --locked $(CARGO_TARGET)
