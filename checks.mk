# Checks that take too long for `make test`.

.PHONY: fuzz interleavings miri mutants

# make fuzz [FUZZ_SECONDS=60] [ONLY='xml trace']. It needs nightly Rust and cargo-fuzz.
# Each target's corpus grows in target/fuzz, and an input that fails is left there too.
FUZZ_SECONDS ?= 60
FUZZER = target/$(shell rustc --print host-tuple)/release/tau-fuzz

fuzz:
	$(CARGO) +nightly fuzz build --sanitizer none --codegen-units 16
	@set -e; for target in $(or $(ONLY),$$($(CARGO) run --locked --quiet --package tau-fuzz)); do \
	    echo "== $$target"; mkdir -p target/fuzz/$$target; \
	    FUZZ_TARGET=$$target FUZZ_SEEDS=target/fuzz/$$target $(FUZZER) target/fuzz/$$target \
	        -max_total_time=$(FUZZ_SECONDS) -timeout=10 -max_len=8192 -verbosity=0 -print_final_stats=1 \
	        -artifact_prefix=target/fuzz/$$target-; \
	done

# Every pair of probes against a reader, under loom. `make test` has the pairs that have failed.
interleavings:
	$(CARGO) test --locked --package tau --lib -- --ignored any_two_probes

# The unsafe data structures, under Miri. Recorders are never freed, by design.
MIRI ?= $(CARGO) +nightly miri
MIRI_TESTS := every_row_is_the_models a_reader_on_another_core session::tests every_entry_is_found \
  between_real_threads the_rough_sum squares_carry functions:: heap::sizes sampling::tree sys::heap \
  --skip a_handlers_calls

miri:
	MIRIFLAGS="-Zmiri-ignore-leaks -Zmiri-disable-isolation -Zmiri-permissive-provenance" \
	    $(MIRI) test --locked --package tau --lib -- $(MIRI_TESTS)

# make mutants [SHARD=0/21], which is every 21st. It needs cargo-mutants, and changes the sources in
# place while it runs. The quick C tests run too, against the debug library.
SHARD ?= 0/21
MUTANTS = $(CARGO) mutants --in-place --shard $(SHARD)
QUICK_SUITES := measure timers events paths groups statistics queries misuse tasks dumps
SLOW_TESTS := dumping_while threads_that_switch a_wrong_stop_in_a_loop starts_past_the_depth
QUICK_TESTS := $(QUICK_SUITES:%=%::) $(SLOW_TESTS:%=--skip %)
ON_DEBUG_LIBRARY = CTESTS_DEBUG_ONLY=1 CTESTS_TREE=$(abspath $(STAGE))

# The tests run unchanged first: one that fails anyway would seem to catch every mutant.
mutants: all
	$(ON_DEBUG_LIBRARY) $(CARGO) test --locked --package tau --package tau-ctests --lib --test ctests -- $(QUICK_TESTS)
	$(MUTANTS) --output target/mutants-format --package tau-format -- --tests; readers=$$?; \
	$(ON_DEBUG_LIBRARY) $(MUTANTS) --output target/mutants-core --package tau --test-package tau,tau-ctests \
	    --baseline skip --timeout 120 --cargo-arg=--lib --cargo-arg=--test=ctests \
	    -- -- $(QUICK_TESTS) && exit $$readers
