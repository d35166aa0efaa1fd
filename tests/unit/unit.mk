# SPDX-License-Identifier: MIT
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(sort $(wildcard tests/unit/test_*.c)))

$(UNIT_TESTS): %: %.o $(LIBRARY_OBJECTS)
	$(call say,LINK,$@)
	$(Q)$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $^ $(ALL_LDLIBS) $(call pkg_config,--libs cmocka)

.PHONY: test-unit
test-unit: $(UNIT_TESTS)
	$(Q)for test in $^; do $$test || exit; done

-include $(UNIT_TESTS:=.d)
