# SPDX-License-Identifier: MIT
# Needs the corpus and Perfetto's trace processor from $(SHARED), so it is no part of `make test`.
SHARED ?= ../shared

.PHONY: test-perfetto
test-perfetto: $(BUILD)/$(PROGRAM)
	$(Q)CONVERTER='$(abspath $<)' SHARED='$(abspath $(SHARED))' bats tests/perfetto
