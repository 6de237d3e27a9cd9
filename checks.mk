# Checks that take too long for `make test`.

.PHONY: fuzz interleavings mutants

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
