# SPDX-License-Identifier: MIT
#   make fuzz            each target in turn for FUZZ_SECONDS; `make fuzz-formats` for one
#   make fuzz-coverage   the lines that the seeds and the corpus reach
#   make test-fuzz       the kept findings, then a short run with a fixed seed
# A finding is left in $(FUZZ_BUILD)/found. Once it is fixed, keep it in tests/fuzz/findings/TARGET.
FUZZ_CC ?= clang
FUZZ_SECONDS ?= 1200
FUZZ_TARGETS := conversion formats kallsyms
FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_CFLAGS := -O1 -g -fno-omit-frame-pointer -fno-sanitize-recover=all \
	-fsanitize=fuzzer-no-link,address,undefined
FUZZ_COVERAGE_CFLAGS := -O1 -fsanitize=fuzzer-no-link -fprofile-instr-generate -fcoverage-mapping
FUZZ_RECORDINGS := $(sort $(filter-out %/threads.data,$(wildcard fixtures/*/*.data)) \
	$(wildcard fixtures/*/threads.data/data))
FUZZ_SHARED := $(addprefix $(BUILD)/tests/fuzz/,harness.o oracle_tracedat.o oracle_perfetto.o)

# No input is this large, so such an allocation was sized by a count in the file.
FUZZ_OPTIONS = -dict=tests/fuzz/$*.dict -malloc_limit_mb=300 -timeout=30 -print_final_stats=1 \
	-artifact_prefix=$(FUZZ_BUILD)/found/$*-
FUZZ_INPUTS = $(FUZZ_BUILD)/seeds/$* $(wildcard tests/fuzz/findings/$*)
FUZZ_RUNS_conversion := 4000
FUZZ_RUNS_formats := 20000
FUZZ_RUNS_kallsyms := 50000

.PHONY: fuzz fuzzers fuzz-coverage test-fuzz

# These two are for the sub-makes below, which have their own BUILD and compiler.
$(FUZZ_TARGETS:%=$(BUILD)/%-fuzzer): $(BUILD)/%-fuzzer: $(BUILD)/tests/fuzz/%.o $(FUZZ_SHARED) \
		$(LIBRARY_OBJECTS)
	$(CC) $(ALL_CFLAGS) -fsanitize=fuzzer -o $@ $^ $(ALL_LDLIBS)

$(BUILD)/make-seeds: $(BUILD)/tests/fuzz/seeds.o $(FUZZ_SHARED) $(LIBRARY_OBJECTS)
	$(CC) $(ALL_CFLAGS) -o $@ $^ $(ALL_LDLIBS)

fuzzers:
	$(MAKE) BUILD=$(FUZZ_BUILD) CC=$(FUZZ_CC) CFLAGS='$(FUZZ_CFLAGS)' \
		$(FUZZ_TARGETS:%=$(FUZZ_BUILD)/%-fuzzer) $(FUZZ_BUILD)/make-seeds
	rm -rf $(FUZZ_BUILD)/seeds
	mkdir -p $(FUZZ_BUILD)/found $(FUZZ_TARGETS:%=$(FUZZ_BUILD)/seeds/%) \
		$(FUZZ_TARGETS:%=$(FUZZ_BUILD)/corpus/%)
	@$(FUZZ_BUILD)/make-seeds $(FUZZ_BUILD)/seeds $(FUZZ_RECORDINGS)

fuzz: $(FUZZ_TARGETS:%=fuzz-%)

$(FUZZ_TARGETS:%=fuzz-%): fuzz-%: fuzzers
	$(FUZZ_BUILD)/$*-fuzzer $(FUZZ_OPTIONS) -max_total_time=$(FUZZ_SECONDS) \
		$(FUZZ_BUILD)/corpus/$* $(FUZZ_INPUTS)

-include $(wildcard $(BUILD)/tests/fuzz/*.d)
