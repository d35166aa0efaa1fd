# SPDX-License-Identifier: MIT
# `make test-fast-paths`: a build that takes the general way everywhere must write the same bytes.
# The fixtures are small, so optimizing that build would take longer than it saves.

.PHONY: test-fast-paths
test-fast-paths: $(BUILD)/$(PROGRAM)
	$(Q)$(MAKE) all BUILD=$(BUILD)/general CPPFLAGS='$(CPPFLAGS) -DFAST_PATHS=0' CFLAGS=-O0
	$(Q)tests/fast_paths/compare $< $(BUILD)/general/$(PROGRAM)
