# SPDX-License-Identifier: MIT
#   make fuzz            each target in turn for FUZZ_SECONDS; `make fuzz-formats` for one
#   make fuzz-coverage   the lines that the seeds and the corpus reach
#   make test-fuzz       the seeds and the kept findings, then the same mutations each time
# A finding is left in $(FUZZ_BUILD)/found. Once it is fixed, keep it in tests/fuzz/findings/TARGET.
FUZZ_CC ?= clang
FUZZ_SECONDS ?= 1200
FUZZ_OWN_TARGETS := conversion formats kallsyms elf unwind jit_map jit_dump
# libtraceevent has no end of crashes, so `viewer` is fuzzed only on request: `make fuzz-viewer`.
FUZZ_TARGETS := $(FUZZ_OWN_TARGETS) viewer
FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_CFLAGS := -O1 -g1 -fno-omit-frame-pointer -fno-sanitize-recover=all \
	-fsanitize=fuzzer-no-link,address,undefined
FUZZ_COVERAGE := $(BUILD)/fuzz-coverage
FUZZ_COVERAGE_CFLAGS := -O1 -fsanitize=address -fprofile-instr-generate -fcoverage-mapping
FUZZ_RECORDINGS := $(sort $(filter-out %/threads.data,$(wildcard fixtures/*/*.data)) \
	$(wildcard fixtures/*/threads.data/data) \
	$(foreach path,$(wildcard fixtures/programs/*/*.data),$(or $(wildcard $(path)/*),$(path))))
FUZZ_BUILT := $(patsubst tests/fuzz/scripts/%,$(FUZZ_BUILD)/built/%,$(sort $(wildcard tests/fuzz/scripts/*)))
FUZZ_PROGRAMS := $(sort $(wildcard fixtures/programs/*/root/opt/demo/*))
FUZZ_SHARED := $(addprefix $(BUILD)/tests/,harness/harness.o fuzz/oracle_tracedat.o fuzz/oracle_perfetto.o)

# `viewer` reads what `formats` does, so it has the same seeds and dictionary.
fuzz_kind = $(subst viewer,formats,$1)
fuzz_inputs = $(FUZZ_BUILD)/seeds/$(call fuzz_kind,$1) $(wildcard tests/fuzz/findings/$1)
# No input is near the limit on malloc, so only a count in the file could lead there.
FUZZ_COMMAND = $(FUZZ_BUILD)/$*-fuzzer \
	$(addprefix -dict=,$(wildcard tests/fuzz/$(call fuzz_kind,$*).dict)) \
	-malloc_limit_mb=300 -timeout=60 -artifact_prefix=$(FUZZ_BUILD)/found/$*-

FUZZ_RUNS_conversion := 2500
FUZZ_RUNS_formats := 15000
FUZZ_RUNS_kallsyms := 30000
FUZZ_RUNS_elf := 1500
FUZZ_RUNS_unwind := 20000
FUZZ_RUNS_jit_map := 10000
FUZZ_RUNS_jit_dump := 10000
FUZZ_RUNS_viewer := 0

.PHONY: fuzzers fuzz fuzz-coverage test-fuzz $(FUZZ_TARGETS:%=fuzz-%) $(FUZZ_TARGETS:%=test-fuzz-%)

# These three rules are for the second make, which has its own BUILD, compiler and flags.
$(FUZZ_TARGETS:%=$(BUILD)/%-fuzzer): $(BUILD)/%-fuzzer: $(BUILD)/tests/fuzz/%.o $(FUZZ_SHARED) \
		$(LIBRARY_OBJECTS)
	$(call say,LINK,$@)
	$(Q)$(CC) $(ALL_CFLAGS) -fsanitize=fuzzer -o $@ $^ $(ALL_LDLIBS)

$(FUZZ_TARGETS:%=$(BUILD)/%-mutator): $(BUILD)/%-mutator: $(BUILD)/tests/fuzz/%.o \
		$(BUILD)/tests/fuzz/mutate.o $(FUZZ_SHARED) $(LIBRARY_OBJECTS)
	$(call say,LINK,$@)
	$(Q)$(CC) $(ALL_CFLAGS) -o $@ $^ $(ALL_LDLIBS)

$(BUILD)/make-seeds: $(BUILD)/tests/fuzz/seeds.o $(BUILD)/tests/harness/harness.o $(LIBRARY_OBJECTS)
	$(call say,LINK,$@)
	$(Q)$(CC) $(ALL_CFLAGS) -o $@ $^ $(ALL_LDLIBS)

$(FUZZ_BUILT): $(FUZZ_BUILD)/built/%: tests/fuzz/scripts/% $(TOOL_DIR)/build-recording
	@mkdir -p $(@D)
	$(Q)$(TOOL_DIR)/build-recording <$< >$@

fuzzers: $(FUZZ_BUILT)
	$(Q)$(MAKE) -s BUILD=$(FUZZ_BUILD) CC=$(FUZZ_CC) CFLAGS='$(FUZZ_CFLAGS)' \
		$(FUZZ_TARGETS:%=$(FUZZ_BUILD)/%-fuzzer) $(FUZZ_TARGETS:%=$(FUZZ_BUILD)/%-mutator) \
		$(FUZZ_BUILD)/make-seeds
	$(Q)rm -rf $(FUZZ_BUILD)/seeds
	$(Q)mkdir -p $(FUZZ_BUILD)/found $(FUZZ_TARGETS:%=$(FUZZ_BUILD)/corpus/%) \
		$(addprefix $(FUZZ_BUILD)/seeds/,$(call fuzz_kind,$(FUZZ_TARGETS)))
	$(Q)$(FUZZ_BUILD)/make-seeds $(FUZZ_BUILD)/seeds $(FUZZ_RECORDINGS) $(FUZZ_BUILT)
	$(Q)$(foreach path,$(FUZZ_PROGRAMS),cp $(path) $(FUZZ_BUILD)/seeds/elf/$(subst /,-,$(path)) &&) true
	$(Q)cp fixtures/programs/*/root/tmp/*.map $(FUZZ_BUILD)/seeds/jit_map
	$(Q)for big in 0 1; do BIG=$$big tests/fuzz/jit-dump-seed >$(FUZZ_BUILD)/seeds/jit_dump/$$big || exit; done

fuzz: $(FUZZ_OWN_TARGETS:%=fuzz-%)

$(FUZZ_TARGETS:%=fuzz-%): fuzz-%: fuzzers
	$(FUZZ_COMMAND) -max_total_time=$(FUZZ_SECONDS) -print_final_stats=1 \
		-entropic_scale_per_exec_time=1 $(FUZZ_BUILD)/corpus/$* $(call fuzz_inputs,$*)

test-fuzz: $(FUZZ_TARGETS:%=test-fuzz-%)

$(FUZZ_TARGETS:%=test-fuzz-%): test-fuzz-%: fuzzers
	$(call say,MUTATE,$* $(FUZZ_RUNS_$*) times)
	$(Q)LC_ALL=C; $(FUZZ_BUILD)/$*-mutator $(FUZZ_RUNS_$*) $(FUZZ_BUILD)/found/$*-last \
		$(addsuffix /*,$(call fuzz_inputs,$*))
	$(Q)rm $(FUZZ_BUILD)/found/$*-last

fuzz-coverage: fuzzers
	$(Q)$(MAKE) BUILD=$(FUZZ_COVERAGE) CC=$(FUZZ_CC) CFLAGS='$(FUZZ_COVERAGE_CFLAGS)' \
		$(FUZZ_OWN_TARGETS:%=$(FUZZ_COVERAGE)/%-fuzzer)
	$(Q)rm -f $(FUZZ_COVERAGE)/*.profraw
	$(Q)$(foreach target,$(FUZZ_OWN_TARGETS),LLVM_PROFILE_FILE=$(FUZZ_COVERAGE)/%p.profraw \
		find $(FUZZ_BUILD)/corpus/$(target) $(call fuzz_inputs,$(target)) -type f \
		-exec $(FUZZ_COVERAGE)/$(target)-fuzzer {} + 2>/dev/null &&) true
	$(Q)llvm-profdata merge -o $(FUZZ_COVERAGE)/all.profdata $(FUZZ_COVERAGE)/*.profraw
	$(Q)llvm-cov show $(FUZZ_COVERAGE)/conversion-fuzzer \
		-instr-profile=$(FUZZ_COVERAGE)/all.profdata src >$(FUZZ_COVERAGE)/lines.txt
	$(Q)llvm-cov report $(FUZZ_COVERAGE)/conversion-fuzzer \
		-instr-profile=$(FUZZ_COVERAGE)/all.profdata src
	@echo 'Line by line: $(FUZZ_COVERAGE)/lines.txt'

-include $(wildcard $(BUILD)/tests/fuzz/*.d)
