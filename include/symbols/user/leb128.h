// SPDX-License-Identifier: MIT
/* DWARF's numbers of variable length: seven bits to a byte, the lowest first. */
#ifndef SYMBOLS_USER_LEB128_H
#define SYMBOLS_USER_LEB128_H

#include "base/bytes.h"

#define LONGEST_LEB128 10

static inline uint64_t take_leb128(struct cursor *cursor)
{
	uint64_t value = 0;

	for (unsigned int i = 0; i < LONGEST_LEB128; i++) {
		uint64_t byte = cursor_number(cursor, 1);

		value |= (byte & 0x7f) << 7 * i;
		if (byte < 0x80)
			return value;
	}
	cursor->overrun = true;
	return 0;
}

#endif
