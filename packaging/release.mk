# The tarball, and the checks that are too long for `make test`.

# The oldest glibc that the tarball must run on.
GLIBC := 2.28
DIST := tau-$(VERSION)-$(MACHINE)-linux
DIST_GLIBC := target/systems/glibc-$(GLIBC)-$(MACHINE)
DIST_SYSROOT := $(DIST_GLIBC)/$(MACHINE)-conda-linux-gnu/sysroot

.PHONY: check-oldest-rust dist sysroot test-dist test-aarch64 test-on-system released-interface

# make dist [SYSROOT=DIR] [GLIBC=VERSION] [MACHINE=aarch64]
ifeq ($(SYSROOT),)
dist: | $(DIST_SYSROOT)
	$(MAKE) dist SYSROOT=$(DIST_SYSROOT)
else
dist: all
	rm -rf target/dist/$(DIST) target/dist/$(DIST).tar.gz
	@test -f $(RUST_NOTICE) || { echo "a tarball must have the licences of Rust's library: build with rustup's Rust" >&2; exit 1; }
	CC="$(CC) $(SYSROOT_FLAGS)" packaging/check-glibc $(GLIBC) $(STAGE)
	packaging/copy-tree $(STAGE) target/dist/$(DIST)
	tar -czf target/dist/$(DIST).tar.gz --owner=0 --group=0 --sort=name -C target/dist $(DIST)
endif

sysroot: | $(DIST_SYSROOT)

$(DIST_SYSROOT):
	@command -v micromamba >/dev/null || { printf '%s\n' >&2 \
	  "A tarball for glibc $(GLIBC) must be linked with that glibc. Do one of these:" \
	  "  install micromamba, with which make fetches it from conda-forge" \
	  "  make dist SYSROOT=DIR             DIR holds its usr/include and its libraries" \
	  "  make dist SYSROOT=/ GLIBC=$(lastword $(shell getconf GNU_LIBC_VERSION))    for this machine's glibc and later ones"; exit 1; }
	micromamba create --quiet --yes --prefix $(abspath $(DIST_GLIBC)) --override-channels --channel conda-forge \
	    sysroot_linux-$(MACHINE:x86_64=64)=$(GLIBC)

OLDEST_RUST := $(shell sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
TRIPLES := $(addsuffix -unknown-linux-gnu,x86_64 aarch64)

# make check-oldest-rust [ONLY=aarch64]: the stated minimum of Rust takes the product's code.
check-oldest-rust: | target/systems/rust-$(OLDEST_RUST)
	PATH=$(abspath $|)/bin:$$PATH cargo check --locked --target-dir target/oldest-rust \
	    $(addprefix --target ,$(filter $(ONLY)%,$(TRIPLES))) \
	    $(addprefix --package ,tau tau-mpi tau-preload $(ON_REQUEST:%=tau-preload-%) tauprof)

target/systems/rust-%:
	micromamba create --quiet --yes --prefix $(abspath $@) --override-channels --channel conda-forge --no-deps \
	    rust=$* $(TRIPLES:%=rust-std-%=$*)

# make test-dist [ONLY=FILTER]: the C tests of the tarball's tree, on a system with the oldest glibc.
test-dist: dist | $(DIST_SYSROOT) target/systems/old-glibc-$(GLIBC)
	$(MAKE) test-on-system SYSROOT=$(DIST_SYSROOT) SYSTEM=target/systems/old-glibc-$(GLIBC) TREE=target/dist/$(DIST)

# QEMU's user mode has threads of its own, shows itself in /proc/thread-self, reads no memory for us,
# makes a fork of a vfork, and ignores limits and filters. That fails the tests of crashes, of blocked
# threads' samples, and these.
NOT_UNDER_QEMU := used_up_its_memory removed_while_it_ran released_by_one_free keep_their_own_names_at_one \
  under_a_limit_on_address a_child_has_its_parents_blocks a_leak_checker errno_flags_and_a_small \
  the_kernel_reads_no_memory only_a_child_that_moves headroom_follows the_report_names_the_slowest \
  a_script_that_tauprof_run a_full_disk_or a_slow_disk does_not_outlive_the_last is_sampled_unless_the_user \
  samples_name_the_function a_sanitized_child a_host_that_is_measured a_host_without_threads
# These expect x86-64's hooks, its tail calls, or its unwind tables for the PLT.
ONLY_X86 := can_unwind_from_inside_any_hook a_recursion_is_throttled a_system_header_declares \
  a_row_beside_its_function a_driver_is_split a_wait_that_was_a_jump wherever_its_link_names
UNDER_QEMU := backtraces:: current_c:: cxx:: dumps:: events:: files:: fortran:: function_hooks:: \
  function_names:: groups:: heap:: io:: lifetime:: linking:: memory:: misuse:: openmp:: paths:: queries:: \
  settings:: statistics:: tasks:: timers:: tool_hooks:: tracing:: $(addprefix sampling::shares::, \
  a_deep_stack an_unmodified_program dumps_checkpoints it_is_on settings_choose stacks_go the_program_can) \
  $(addprefix --skip ,mpi:: $(NOT_UNDER_QEMU) $(ONLY_X86))

# make test-aarch64 [ONLY=FILTER]: the C tests, under QEMU.
test-aarch64: ONLY = $(UNDER_QEMU)
test-aarch64: | target/systems/aarch64
	$(MAKE) all MACHINE=aarch64
	$(MAKE) test-on-system MACHINE=aarch64 SYSTEM=target/systems/aarch64 ONLY="$(ONLY)"

target/systems/old-glibc-%:
	ctests/systems/make-old-glibc $@ $*

target/systems/aarch64:
	ctests/systems/make-aarch64 $@

# The tests are built for that system too, so they see its machine and its tools.
test-on-system: TREE = $(STAGE)
test-on-system:
	@rm -f $(OUT)/tmp/skipped
	CTESTS_TREE=$(abspath $(TREE)) $(call cargo_for_platform,test) --package tau-ctests --test ctests \
	    --config 'target.$(TRIPLE).runner=["$(abspath ctests/systems/enter)", "$(abspath $(SYSTEM))"]' -- $(ONLY)
	@if [ -f $(OUT)/tmp/skipped ]; then sort -u $(OUT)/tmp/skipped; fi

# At a release: what it exports and declares is what later ones must keep.
released-interface:
	CTESTS_REFRESH_INTERFACE=1 $(CARGO) test --locked --workspace --test ctests linking::released::the_
