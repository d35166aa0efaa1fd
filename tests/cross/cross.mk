# SPDX-License-Identifier: MIT
# `make test-cross`: a big-endian and a 32-bit build must write what the native one writes.
# clang compiles for any target, whereas Debian's cross gcc would install a foreign libc.

CROSS := $(BUILD)/cross
CROSS_TRIPLET_s390x := s390x-linux-gnu
CROSS_TRIPLET_armhf := arm-linux-gnueabihf
CROSS_QEMU_s390x := qemu-s390x
CROSS_QEMU_armhf := qemu-arm
CROSS_ARCHITECTURES := s390x armhf
CROSS_GOALS := $(CROSS_ARCHITECTURES:%=test-cross-%)

.PHONY: test-cross $(CROSS_GOALS)
test-cross: $(CROSS_GOALS)

$(CROSS_ARCHITECTURES:%=$(CROSS)/%/sysroot): $(CROSS)/%/sysroot: tests/cross/make-sysroot
	$< $* $@

$(CROSS_GOALS): SYSROOT = $(abspath $(CROSS)/$*/sysroot)
$(CROSS_GOALS): test-cross-%: $(CROSS)/%/sysroot $(BUILD)/$(PROGRAM) $(TOOL_DIR)/build-recording
	$(Q)PKG_CONFIG_PATH= PKG_CONFIG_SYSROOT_DIR=$(SYSROOT) \
		PKG_CONFIG_LIBDIR=$(SYSROOT)/usr/lib/$(CROSS_TRIPLET_$*)/pkgconfig \
		$(MAKE) all BUILD=$(CROSS)/$* CPPFLAGS= LDFLAGS= \
		CC='clang --target=$(CROSS_TRIPLET_$*) --sysroot=$(SYSROOT)' \
		CFLAGS='-O2 $(STRICT_WARNINGS)'
	$(Q)NATIVE=$(abspath $(BUILD)/$(PROGRAM)) FOREIGN=$(abspath $(CROSS)/$*/$(PROGRAM)) \
		BUILDER=$(abspath $(TOOL_DIR)/build-recording) \
		QEMU=$(CROSS_QEMU_$*) SYSROOT=$(SYSROOT) $(BATS) tests/cross
