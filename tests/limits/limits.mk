# SPDX-License-Identifier: MIT
#   make test-limits   past each limit the refusal is clear, within 1 GiB of address space
#   make scaling       times at a tenth of each limit and at the limit, to read for quadratic growth;
#                      KINDS=... for only some
LIMITS_GENERATOR := $(BUILD)/tests/limits/generate
# A sanitizer reserves terabytes of addresses at its start.
LIMITS_ENVIRONMENT = CONVERTER=$(abspath $(BUILD)/$(PROGRAM)) GENERATOR=$(abspath $(LIMITS_GENERATOR)) \
	ADDRESS_SPACE_KIB=$(if $(filter -fsanitize=%,$(CFLAGS)),,1048576)

$(LIMITS_GENERATOR): $(LIMITS_GENERATOR).o $(BUILD)/tests/harness/harness.o $(LIBRARY_OBJECTS)
	$(call say,LINK,$@)
	$(Q)$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $^ $(ALL_LDLIBS)

.PHONY: test-limits scaling
test-limits: $(BUILD)/$(PROGRAM) $(LIMITS_GENERATOR)
	$(Q)$(LIMITS_ENVIRONMENT) $(BATS) tests/limits

scaling: $(BUILD)/$(PROGRAM) $(LIMITS_GENERATOR)
	$(Q)$(LIMITS_ENVIRONMENT) tests/limits/scaling $(KINDS)

-include $(LIMITS_GENERATOR).d
