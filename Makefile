# SPDX-License-Identifier: MIT
#
#   all (default)       build $(BUILD)/perf-data-to-tracedat
#   setup               install the packages that the other goals on the command line need
#   static              build $(BUILD)/static/perf-data-to-tracedat, which needs no libraries
#   demo                convert a real recording and show where its threads waited
#   test                the unit, command-line, fault, limit and packaging tests, in parallel
#   test-cross          compare big-endian and 32-bit builds with this one, under qemu-user
#   lint                formatting, static analysis, strict warnings, the rules for includes
#   coverage            the lines of src/ that `make test` runs
#   install, uninstall  under $(DESTDIR)$(PREFIX)
#   dist                a tarball of the last commit
#   clean               remove $(BUILD)
#
# Each folder of tests brings its own goals in a .mk file. V=1 shows the commands.

PROGRAM := perf-data-to-tracedat

# These are the user's or the packager's; what the code needs is added below.
BUILD ?= build
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
MANDIR ?= $(PREFIX)/share/man
BASH_COMPLETION_DIR ?= $(PREFIX)/share/bash-completion/completions
ZSH_COMPLETION_DIR ?= $(PREFIX)/share/zsh/site-functions
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
INSTALL ?= install

MAKEFLAGS += --no-print-directory
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:

AFTER_SETUP := $(filter-out setup,$(MAKECMDGOALS))

.PHONY: setup
setup:
	@scripts/setup $(or $(AFTER_SETUP),test)

# Reading the rest of this file asks pkg-config and the compiler, which setup may have yet to
# install. So the goals that come with `setup` go to a second make, which starts after it.
ifneq ($(and $(filter setup,$(MAKECMDGOALS)),$(AFTER_SETUP)),)

.PHONY: after-setup $(AFTER_SETUP)
$(AFTER_SETUP): after-setup
	@:
after-setup: setup
	@$(MAKE) $(AFTER_SETUP)

else

VERSION := $(shell sed -n 's/^.define PROGRAM_VERSION "\(.*\)"/\1/p' include/cli/options.h)

ifeq ($(V),1)
Q :=
say = @:
else
Q := @
say = @printf '  %-7s %s\n' '$1' '$2'
endif

# Libraries

LIBRARIES := libtraceevent libtracefs libdw libelf zlib libzstd liblzma
OLDEST_libtraceevent := 1.5
OLDEST_libtracefs := 1.0
OLDEST_libdw := 0.175
OLDEST_libelf := 0.175
OLDEST_zlib := 1.2.3
OLDEST_libzstd := 1.4.0
OLDEST_liblzma := 5.0.0

pkg_config = $(shell $(PKG_CONFIG) $1 2>/dev/null)
is_recent = $(shell $(PKG_CONFIG) --atleast-version=$(OLDEST_$1) $1 2>/dev/null && echo yes)
shortfall = $(if $(call is_recent,$1),,$1 $(OLDEST_$1) or later \
	(found $(or $(call pkg_config,--modversion $1),none));)

links_with = $(shell echo 'int main(void) { return 0; }' | \
	$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -w -o /dev/null -x c - $1 2>/dev/null && echo yes)

# libiberty has no pkg-config file. Debian keeps its header in libiberty/, and other systems do not.
HAS_LIBIBERTY = $(or $(call links_with,-include libiberty/demangle.h -liberty), \
	$(call links_with,-include demangle.h -liberty))

SHORTFALLS = $(strip $(if $(call pkg_config,--version), \
	$(foreach library,$(LIBRARIES),$(call shortfall,$(library))),$(PKG_CONFIG);) \
	$(if $(HAS_LIBIBERTY),,a C compiler that finds libiberty and its demangle.h;))
stop_for = $(if $1,$(error The build needs $1 try `make setup`),:)

# Flags

if_supported = $(shell $(CC) -Werror $1 -S -o /dev/null -x c /dev/null 2>/dev/null && echo $1)

# Fortification needs the optimizer, hides calls from the sanitizers, and may be set only once.
IS_OPTIMIZED := $(filter-out -O0,$(lastword $(filter -O%,$(CFLAGS))))
FORTIFY_CONFLICTS := $(findstring _FORTIFY_SOURCE,$(CPPFLAGS) $(CFLAGS))$(filter -fsanitize=%,$(CFLAGS))
FORTIFY := $(if $(FORTIFY_CONFLICTS),,$(if $(IS_OPTIMIZED),-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2))
HARDENING := $(FORTIFY) -fstack-protector-strong $(call if_supported,-fstack-clash-protection) \
	$(call if_supported,-fcf-protection)
# gcc clears a struct of 100 bytes with `rep stos` on x86, which takes longer than a call.
TUNING := $(call if_supported,-mstringop-strategy=libcall)
WARNINGS := -Wall -Wextra -Wformat-security

# The user's flags come last, so that they win. -isystem keeps the libraries' warnings out.
LIBRARY_CFLAGS := $(patsubst -I%,-isystem %,$(call pkg_config,--cflags $(LIBRARIES)))
ALL_CPPFLAGS := -Iinclude -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 $(LIBRARY_CFLAGS) $(CPPFLAGS)
ALL_CFLAGS := -std=c11 -pthread -fPIE $(WARNINGS) $(HARDENING) $(TUNING) $(CFLAGS)
ALL_LDFLAGS := -Wl,-z,relro,-z,now $(LDFLAGS)
OTHER_LDLIBS := -liberty -ldl $(LDLIBS)
ALL_LDLIBS := $(call pkg_config,--libs $(LIBRARIES)) $(OTHER_LDLIBS)

# The program

SOURCES := $(sort $(wildcard src/*/*.c src/*/*/*.c))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
LIBRARY_OBJECTS := $(filter-out $(BUILD)/src/cli/main.o,$(OBJECTS))

.PHONY: all libraries static static-libraries demo test coverage install uninstall dist clean
all: $(BUILD)/$(PROGRAM)

libraries:
	@$(call stop_for,$(SHORTFALLS))

$(BUILD)/$(PROGRAM): $(OBJECTS)
	$(call say,LINK,$@)
	$(Q)$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $^ $(ALL_LDLIBS)

$(BUILD)/%.o: %.c | libraries
	$(call say,CC,$<)
	@mkdir -p $(@D)
	$(Q)$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

# One file

STATIC_LDLIBS = $(call pkg_config,--static --libs $(LIBRARIES)) $(OTHER_LDLIBS)
# Addresses stay random wherever the C library can relocate itself.
STATIC_LDFLAGS ?= $(if $(call links_with,-fPIE -static-pie),-static-pie,-static)
missing_archive = $(if $(call links_with,-static $2 $1),,$(1:-l%=lib%.a);)
missing_archives = $(foreach flag,$(sort $(filter -l%,$1)), \
	$(call missing_archive,$(flag),$(filter -L%,$1)))
STATIC_SHORTFALLS = $(strip $(or $(call missing_archive,-lc), \
	$(call missing_archives,$(STATIC_LDLIBS))))
# All other objects are those of the ordinary build.
STATIC_SOURCES := $(shell grep -l STATIC_BUILD $(SOURCES))
STATIC_OBJECTS := $(patsubst %.c,$(BUILD)/static/%.o,$(STATIC_SOURCES)) \
	$(patsubst %.c,$(BUILD)/%.o,$(filter-out $(STATIC_SOURCES),$(SOURCES)))

static: static-libraries $(BUILD)/static/$(PROGRAM)

static-libraries: libraries
	@$(call stop_for,$(STATIC_SHORTFALLS))

$(BUILD)/static/$(PROGRAM): $(STATIC_OBJECTS) $(BUILD)/src/static_link.o | static-libraries
	$(call say,LINK,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(ALL_CFLAGS) $(STATIC_LDFLAGS) -Wl,--wrap=dlopen $(ALL_LDFLAGS) -o $@ \
		$(STATIC_OBJECTS) -Wl,--start-group $(STATIC_LDLIBS) -Wl,--end-group $(lastword $^)

$(BUILD)/static/%.o: %.c | libraries
	$(call say,CC,$<)
	@mkdir -p $(@D)
	$(Q)$(CC) -DSTATIC_BUILD $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

DEMO := fixtures/programs/x86_64-6.1

demo: $(BUILD)/$(PROGRAM)
	@echo 'Three workers queue for one lock. For the picture: kernelshark $(BUILD)/demo.dat'
	$< --force --quiet --waits - --kernelshark --symfs $(DEMO)/root $(DEMO)/by-task.data $(BUILD)/demo.dat

# Tests

BATS ?= bats
CPUS := $(shell nproc)
# Within a file, bats would sleep for a second whenever it finds no CPU free.
BATS_IN_PARALLEL = $(BATS) $(if $(filter-out 1,$(CPUS)),--jobs $(CPUS) --no-parallelize-within-files)

# Those that use one CPU come first, so that none is left to run alone.
TESTS := test-limits test-packaging test-unit test-faults test-cli

# By itself, `make test` uses every CPU unless -j says otherwise.
ifeq ($(MAKECMDGOALS),test)
test:
	@$(MAKE) $(if $(filter -j%,$(MAKEFLAGS)),,-j $(CPUS)) --output-sync=target $(TESTS)
else
test: $(TESTS)
endif

# Counters left by an earlier run would be added to this one's.
coverage:
	$(Q)rm -rf $(BUILD)/coverage
	$(Q)$(MAKE) test BUILD=$(BUILD)/coverage CFLAGS='-O0 -g --coverage -fprofile-update=atomic'
	$(Q)gcovr --root . --filter src/ --print-summary $(BUILD)/coverage

# Installing

INSTALLED_PROGRAM = $(DESTDIR)$(BINDIR)/$(PROGRAM)
INSTALLED_MANUAL = $(DESTDIR)$(MANDIR)/man1/$(PROGRAM).1
INSTALLED_REFERENCE = $(DESTDIR)$(MANDIR)/man7/$(PROGRAM).7
INSTALLED_BASH = $(DESTDIR)$(BASH_COMPLETION_DIR)/$(PROGRAM)
INSTALLED_ZSH = $(DESTDIR)$(ZSH_COMPLETION_DIR)/_$(PROGRAM)

install: $(BUILD)/$(PROGRAM)
	$(INSTALL) -D -m 755 $< '$(INSTALLED_PROGRAM)'
	$(INSTALL) -D -m 644 man/$(PROGRAM).1 '$(INSTALLED_MANUAL)'
	$(INSTALL) -D -m 644 man/$(PROGRAM).7 '$(INSTALLED_REFERENCE)'
	$(INSTALL) -D -m 644 scripts/completions/$(PROGRAM).bash '$(INSTALLED_BASH)'
	$(INSTALL) -D -m 644 scripts/completions/$(PROGRAM).zsh '$(INSTALLED_ZSH)'

uninstall:
	rm -f '$(INSTALLED_PROGRAM)' '$(INSTALLED_MANUAL)' '$(INSTALLED_REFERENCE)' \
		'$(INSTALLED_BASH)' '$(INSTALLED_ZSH)'

dist:
	@mkdir -p $(BUILD)
	git archive --prefix=$(PROGRAM)-$(VERSION)/ -o $(BUILD)/$(PROGRAM)-$(VERSION).tar.gz HEAD

clean:
	rm -rf $(BUILD)

-include $(sort $(OBJECTS:.o=.d) $(STATIC_OBJECTS:.o=.d))
include $(sort $(wildcard tests/*.mk tests/*/*.mk))
include scripts/lint.mk

endif
