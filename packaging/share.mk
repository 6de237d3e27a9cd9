# What the staged tree has under share: licences, manual pages, completions and the module file.

DOC := $(STAGE)/share/doc/tau
LINKED_PACKAGES := $(LIBRARIES:tau_%=tau-%) tau-preload $(ON_REQUEST:%=tau-preload-%) tauprof
RUST_NOTICE := $(DOC)/COPYRIGHT-rust-library.html
COMPLETIONS := $(addprefix $(STAGE)/share/, \
  bash-completion/completions/tauprof zsh/site-functions/_tauprof fish/vendor_completions.d/tauprof.fish)

all: $(DOC)/LICENSE $(DOC)/LICENSE-crates $(RUST_NOTICE) $(STAGE)/share/man/man1/tauprof.1 \
     $(COMPLETIONS) $(STAGE)/share/modulefiles/tau/$(VERSION)

# A tauprof that this machine can run.
ifeq ($(CROSS),)
NATIVE_TOOL := $(RELEASE)/tauprof
else
NATIVE_TOOL := target/release/tauprof
.PHONY: compile-native-tool
compile-native-tool:
	$(CARGO) build --locked --release --package tauprof
$(NATIVE_TOOL): compile-native-tool ;
endif

$(DOC)/LICENSE: LICENSE
	@install -D -m 644 $< $@

$(DOC)/LICENSE-crates: Cargo.lock $(wildcard Cargo.toml crates/*/Cargo.toml crates/*/*/Cargo.toml) crates/licences/src/main.rs
	@mkdir -p $(@D)
	$(CARGO) run --locked --quiet --release --package tau-licences -- $(TRIPLE) $(LINKED_PACKAGES) >$@

# Another compiler, which has another library, makes a new tauprof.
$(RUST_NOTICE): $(RELEASE)/tauprof packaging/copy-rust-notice
	@packaging/copy-rust-notice $@

$(STAGE)/share/man/man1/tauprof.1: $(NATIVE_TOOL)
	@rm -rf $(@D)
	$< manual-pages $(@D)

$(COMPLETIONS): $(NATIVE_TOOL)
	@mkdir -p $(@D)
	$< completions $(firstword $(subst -, ,$(subst /, ,$(@:$(STAGE)/share/%=%)))) >$@

$(STAGE)/share/modulefiles/tau/$(VERSION): packaging/modulefile.in Cargo.toml
	@rm -rf $(@D)
	$(call fill)
