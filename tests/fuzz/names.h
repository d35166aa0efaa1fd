// SPDX-License-Identifier: MIT
/* What holds for every name of a function or a source file that a look-up gives. */
#ifndef TESTS_FUZZ_NAMES_H
#define TESTS_FUZZ_NAMES_H

#include "../harness/harness.h"
#include "inputs.h"
#include "symbols/user/demangle.h"

static inline void check_name(const char *text)
{
	REQUIRE(!text || strlen(text) <= MOST_NAME_BYTES);
	for (; text && *text; text += utf8_length(text))
		REQUIRE(utf8_length(text) && (uint8_t)*text >= ' ' && *text != 0x7f);
}

#endif
