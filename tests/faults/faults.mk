# SPDX-License-Identifier: MIT
#   make test-faults [SCENARIO='name...']   the scenarios are listed in faults.c
FAULTS_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/faults/*.c) tests/harness/harness.c)
FAULTS_WRAPPED = main $(shell sed -n 's/^WRAP.[^,]*, \([a-z_0-9]*\),.*/\1/p' tests/faults/inject.c)

$(BUILD)/tests/faults/driver: $(FAULTS_OBJECTS) $(OBJECTS)
	$(call say,LINK,$@)
	$(Q)$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) $(FAULTS_WRAPPED:%=-Wl,--wrap=%) -o $@ $^ $(ALL_LDLIBS)

FAULTS_TOOLS = $(BUILD)/tests/faults/driver $(BUILD)/tests/limits/generate $(TOOL_DIR)/build-recording

# Each scenario that is named is a goal of its own, so that -j helps.
.PHONY: test-faults $(SCENARIO:%=test-faults/%)
test-faults: $(FAULTS_TOOLS) $(SCENARIO:%=test-faults/%)
	$(Q)$(if $(SCENARIO),:,tests/faults/run-faults $(FAULTS_TOOLS))

$(SCENARIO:%=test-faults/%): test-faults/%: $(FAULTS_TOOLS)
	$(Q)tests/faults/run-faults $^ $*

-include $(FAULTS_OBJECTS:.o=.d)
