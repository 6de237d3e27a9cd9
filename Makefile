# `make` lays out what users get in target/stage. Tests, examples and benchmarks use that tree.

CARGO ?= cargo
export CARGO_TARGET_DIR := target

include packaging/platform.mk

RELEASE := $(OUT)/release
PRELOAD := $(OUT)/preload/libtau_preload.a
# Preloaded only on request, each from the package tau-preload-NAME.
ON_REQUEST := io heap
STAGE := $(OUT)/stage
PAGE_TOOLS := crates/tauprof/node_modules/.package-lock.json
SKIPPED := target/tmp/skipped
LIBRARIES := tau tau_mpi
PROGRAMS := tauprof pprof
HEADERS := $(shell find include -type f)

.PHONY: all compile compile-preload compile-tool header demo test soak lint bench clean
.DELETE_ON_ERROR:

all: $(foreach name,$(LIBRARIES) tau_preload,$(addprefix $(STAGE)/lib/lib$(name),.a .so .so.0)) \
     $(ON_REQUEST:%=$(STAGE)/lib/libtau_%.so.0) $(addprefix $(STAGE)/bin/,$(PROGRAMS)) \
     $(addprefix $(STAGE)/,$(HEADERS)) $(STAGE)/lib/tau/module.o $(STAGE)/lib/tau/gcc_hooks.s

include packaging/tree.mk packaging/share.mk packaging/release.mk
include checks.mk

header:
	TAU_REFRESH_HEADER=1 $(CARGO) test --locked --package tau --test header

demo: all
	@rm -rf target/demo && mkdir -p target/demo
	$(CC) -O2 -g examples/median.c -o target/demo/median
	$(STAGE)/bin/tauprof run -o target/demo target/demo/median 8000
	$(STAGE)/bin/tauprof report target/demo
	$(STAGE)/bin/tauprof html target/demo -o target/demo/median.html

test: all
	@rm -f $(SKIPPED)
	$(CARGO) test --locked --workspace --no-fail-fast
	@if [ -f $(SKIPPED) ]; then sort -u $(SKIPPED); fi

# make soak [SEEDS=FIRST..END]: the torture test, with far more programs. It takes hours.
SEEDS := 0..1000
soak: all
	TORTURE_SEEDS=$(SEEDS) $(CARGO) test --locked --workspace --test ctests torture::generated -- --nocapture \
	    >target/soak.log 2>&1 || { grep -a ^FAILED target/soak.log || tail target/soak.log; exit 1; }

lint: $(PAGE_TOOLS)
	$(CARGO) fmt --all --check
	$(CARGO) clippy --locked --workspace --all-targets -- -D warnings
	shellcheck .ci/run scripts/* benches/gate-rates packaging/copy-tree packaging/link-stub \
	    packaging/check-glibc packaging/copy-rust-notice ctests/systems/* ctests/tests/wrappers/project/mock_compiler
	ruff check --no-cache .
	npm --prefix crates/tauprof run --silent lint

$(PAGE_TOOLS): crates/tauprof/package-lock.json
	npm --prefix crates/tauprof ci --ignore-scripts --no-audit --no-fund

# make bench [ONLY=probes,scale] [BASE_PREFIX=DIR] [TAU_PREFIX=DIR] [GPTL_PREFIX=DIR]
bench: all
	$(CARGO) run --locked --quiet --package tau-benches -- $(ONLY)

clean:
	$(CARGO) clean

# Cargo decides what is stale; the rules below run only when it has replaced a library.
compile:
	$(call cargo_for_platform,build) --release $(addprefix --package ,$(LIBRARIES:tau_%=tau-%))

$(foreach name,$(LIBRARIES),$(RELEASE)/lib$(name).a $(RELEASE)/lib$(name).so): compile ;

$(STAGE)/lib/%.a: $(RELEASE)/%.a $(RELEASE)/%.so scripts/seal-archive scripts/check-bare-code
	scripts/seal-archive $(RELEASE)/$*.a $(RELEASE)/$*.so $@
	scripts/check-bare-code $@

# `install` replaces the file, where `cp` would write into one that a running program has mapped.
$(STAGE)/lib/%.so.0: $(RELEASE)/%.so
	install -D $< $@

$(STAGE)/lib/%.so: $(STAGE)/lib/%.so.0
	ln -sf $(<F) $@

# A cancellation or an exception passes through their frames, and older compilers leave out the tables.
compile-preload:
	$(call cargo_for_platform,build,-C force-unwind-tables) --profile preload \
	    --package tau-preload $(ON_REQUEST:%=--package tau-preload-%)

$(PRELOAD) $(ON_REQUEST:%=$(OUT)/preload/libtau_preload_%.a): compile-preload ;

link_preload = @mkdir -p $(@D) && rm -f $@ && $(CC) $(SYSROOT_FLAGS) -shared \
    -Wl,-soname,$(@F),--version-script=crates/preload/exports.map,--gc-sections,-S,-z,relro,-z,now,-z,nodelete \
    $(1) $< -ldl -Wl,--no-as-needed -lpthread -o $@
# A variadic stand-in must reach its own form with a list, and not that of another library.
LINK_FLAGS_io := -Wl,-Bsymbolic-functions

$(STAGE)/lib/libtau_preload.so.0: $(PRELOAD) crates/preload/exports.map
	$(call link_preload,-u sigaction)

$(ON_REQUEST:%=$(STAGE)/lib/libtau_%.so.0): $(STAGE)/lib/libtau_%.so.0: $(OUT)/preload/libtau_preload_%.a crates/preload/exports.map
	$(call link_preload,-u Tau_$*_attach $(LINK_FLAGS_$*))

# Nothing can stand in for libc in a static program, and only the linker knows for sure that it
# is making one. It then takes this archive, which is empty.
$(STAGE)/lib/libtau_preload.a:
	@mkdir -p $(@D)
	$(AR) crD $@

# The wrappers put these into each program and library that they build.
$(STAGE)/lib/tau/module.o: module/hooks.S module/jumps.c
	@mkdir -p $(@D)
	$(CC) $(SYSROOT_FLAGS) -O2 -fPIC -fno-stack-protector -Wall -Wextra -Werror -r -nostdlib -no-pie -Wl,--build-id=none $^ -o $@

$(STAGE)/lib/tau/gcc_hooks.s: module/gcc_hooks.s
	@install -D -m 644 $< $@

# Apart from the libraries, or cargo would give them the readers' dependencies too.
compile-tool:
	$(call cargo_for_platform,build) --release --package tauprof

$(RELEASE)/tauprof: compile-tool ;

$(STAGE)/bin/tauprof: $(RELEASE)/tauprof
	install -D $< $@

$(addprefix $(STAGE)/bin/,$(filter-out tauprof,$(PROGRAMS))): | $(STAGE)/bin/tauprof
	ln -sf tauprof $@

$(STAGE)/include/%: include/%
	@install -D -m 644 $< $@
