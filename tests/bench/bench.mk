# SPDX-License-Identifier: MIT
# make bench [RECORDING=perf.data] [RUNS=5] [ROWS=pattern] [AGAINST=program]: see docs/performance.md.
$(BUILD)/tests/bench/derive: $(BUILD)/tests/bench/derive.o $(LIBRARY_OBJECTS)
	$(call say,LINK,$@)
	$(Q)$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $^ $(ALL_LDLIBS)

$(BUILD)/tests/bench/measure: $(BUILD)/tests/bench/measure.o
	$(Q)$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $^

$(BUILD)/tests/bench/unpack-records: $(BUILD)/tests/bench/unpack_records.o
	$(Q)$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $^ $(ALL_LDLIBS)

.PHONY: bench bench-tools
bench-tools: $(BUILD)/$(PROGRAM) $(addprefix $(BUILD)/tests/,bench/derive bench/measure \
	bench/unpack-records tools/build-recording)

bench: bench-tools
	$(Q)RUNS='$(RUNS)' ROWS='$(ROWS)' AGAINST='$(AGAINST)' tests/bench/run $(BUILD) $(RECORDING)

-include $(wildcard $(BUILD)/tests/bench/*.d)
