# SPDX-License-Identifier: MIT
# `make test-packaging`: the help, the manual and the completions against the source; installing.

.PHONY: test-packaging
test-packaging: $(BUILD)/$(PROGRAM)
	$(Q)CONVERTER=$(abspath $<) INSTRUMENTED='$(filter -fsanitize=% --coverage,$(CFLAGS))' \
		$(BATS) tests/packaging
