# SPDX-License-Identifier: MIT
# `make lint` and its parts. Each file is a goal of its own, so -j helps and -k shows every finding.

CLANG_FORMAT ?= clang-format
CLANG_TIDY ?= clang-tidy

C_FILES := $(sort $(shell find src include tests -name '*.[ch]'))
SHELL_FILES = $(sort $(shell find .ci scripts tests -type f \( -name '*.bats' -o -name '*.bash' \)) \
	$(shell grep -rlE '^.!/.*\<(ba)?sh$$' .ci scripts tests))

STRICT_WARNINGS := -Werror -Wconversion -Wsign-conversion -Wshadow -Wformat=2 -Wundef -Wvla \
	-Wstrict-prototypes -Wmissing-prototypes -Wold-style-definition -Wwrite-strings \
	-Wpointer-arith -Wdouble-promotion -Wimplicit-fallthrough -Wredundant-decls
STRICT_WARNINGS_gcc := -Wlogical-op -Wduplicated-cond -Wduplicated-branches -Wtrampolines
STRICT_WARNINGS_clang := -Wcomma -Wmissing-variable-declarations -Wunreachable-code

TIDY_GOALS := $(addprefix tidy/,$(filter %.c,$(C_FILES)))

.PHONY: lint lint-format lint-tidy lint-shell lint-includes lint-warnings
.PHONY: lint-warnings-gcc lint-warnings-clang $(TIDY_GOALS)
lint: lint-format lint-shell lint-includes lint-warnings lint-tidy

lint-format:
	$(call say,FORMAT,$(words $(C_FILES)) files)
	$(Q)$(CLANG_FORMAT) --dry-run --Werror $(C_FILES)

lint-shell:
	$(call say,SHELL,$(words $(SHELL_FILES)) scripts)
	$(Q)shellcheck --external-sources --source-path=SCRIPTDIR $(SHELL_FILES)

lint-includes:
	scripts/check-includes

lint-warnings: lint-warnings-gcc lint-warnings-clang

# A whole build, since gcc finds some faults only while it optimizes.
lint-warnings-gcc:
	$(Q)$(MAKE) all BUILD=$(BUILD)/strict-gcc CC=gcc CFLAGS='-O2 $(STRICT_WARNINGS) $(STRICT_WARNINGS_gcc)'

# clang warns as it parses. `make test-cross` has whole builds by it.
lint-warnings-clang: | libraries
	$(call say,CLANG,$(words $(SOURCES)) files)
	$(Q)clang -fsyntax-only -std=c11 -O2 $(ALL_CPPFLAGS) $(FORTIFY) $(WARNINGS) $(STRICT_WARNINGS) \
		$(STRICT_WARNINGS_clang) $(SOURCES)

lint-tidy: $(TIDY_GOALS)
$(TIDY_GOALS): tidy/%: | libraries
	$(call say,TIDY,$*)
	$(Q)$(CLANG_TIDY) --quiet $* -- -std=c11 -fno-caret-diagnostics $(ALL_CPPFLAGS) $(TIDY_CPPFLAGS)
