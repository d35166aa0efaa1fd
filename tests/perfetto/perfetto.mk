# SPDX-License-Identifier: MIT
# Needs the corpus and Perfetto's trace processor from $(SHARED), so it is no part of `make test`.
SHARED ?= ../shared

.PHONY: trace-processor test-perfetto

# The first query fetches it, which two must not do at once.
trace-processor:
	$(Q)$(SHARED)/perfetto/query /dev/null 'select 1'

test-perfetto: $(BUILD)/$(PROGRAM) trace-processor
	$(Q)CONVERTER='$(abspath $<)' SHARED='$(abspath $(SHARED))' $(BATS_IN_PARALLEL) tests/perfetto
