# SPDX-License-Identifier: MIT
# The black-box tests. `make test-cli CLI_TESTS=tests/cli/loss.bats` runs one file.
CLI_TESTS ?= tests/cli

TOOL_DIR := $(BUILD)/tests/tools
TOOL_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/tools/*.c))
CLI_TOOLS := $(addprefix $(TOOL_DIR)/,build-recording kshark-entries mock-debuginfod sample-ends unpack-trace)

$(TOOL_DIR)/build-recording: $(addprefix $(TOOL_DIR)/,build_recording.o events.o forms.o records.o script.o)
$(TOOL_DIR)/kshark-entries: $(TOOL_DIR)/kshark_entries.o
$(TOOL_DIR)/mock-debuginfod: $(TOOL_DIR)/mock_debuginfod.o
$(TOOL_DIR)/sample-ends: $(TOOL_DIR)/sample_ends.o
$(TOOL_DIR)/unpack-trace: $(TOOL_DIR)/unpack_trace.o

# Debian's libkshark.pc requires libtracecmd's, which its package does not bring along.
$(TOOL_DIR)/kshark-entries: TOOL_LDLIBS := -lkshark

$(CLI_TOOLS): $(TOOL_DIR)/bytes.o
	$(call say,LINK,$@)
	$(Q)$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $^ $(TOOL_LDLIBS) $(ALL_LDLIBS)

.PHONY: cli-tools test-cli
cli-tools: $(CLI_TOOLS)

test-cli: $(BUILD)/$(PROGRAM) $(CLI_TOOLS)
	BUILD='$(abspath $(BUILD))' $(BATS_IN_PARALLEL) $(CLI_TESTS)

-include $(TOOL_OBJECTS:.o=.d)
