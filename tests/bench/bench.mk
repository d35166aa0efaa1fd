# SPDX-License-Identifier: MIT
# make bench [RECORDING=perf.data] [RUNS=10] [ROWS=pattern]: see docs/performance.md.
$(BUILD)/tests/bench/derive: $(BUILD)/tests/bench/derive.o $(LIBRARY_OBJECTS)
	$(call say,LINK,$@)
	$(Q)$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $^ $(ALL_LDLIBS)

$(BUILD)/tests/bench/measure: $(BUILD)/tests/bench/measure.o
	$(Q)$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $^

.PHONY: bench bench-tools
bench-tools: $(BUILD)/$(PROGRAM) $(BUILD)/tests/bench/derive $(BUILD)/tests/bench/measure

bench: bench-tools
	$(Q)RUNS='$(RUNS)' ROWS='$(ROWS)' tests/bench/run $(BUILD) $(RECORDING)

-include $(wildcard $(BUILD)/tests/bench/*.d)
