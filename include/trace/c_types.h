// SPDX-License-Identifier: MIT
/* What the name of one of the kernel's C types says about its values. */
#ifndef TRACE_C_TYPES_H
#define TRACE_C_TYPES_H

#include "base/text.h"

struct c_type {
	uint32_t size; /* 0 if the name does not tell */
	bool is_char;
	bool is_pointer;
	bool is_long; /* it is as wide as a pointer */
};

/* `name` ends at its first '[', if it has one, so an array is described by its elements. */
struct c_type c_type_named(struct span name, unsigned int long_size);

#endif
