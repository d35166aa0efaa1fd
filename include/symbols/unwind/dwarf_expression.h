// SPDX-License-Identifier: MIT
/* The DWARF expressions of call-frame information, as libdw has parsed them. */
#ifndef SYMBOLS_UNWIND_DWARF_EXPRESSION_H
#define SYMBOLS_UNWIND_DWARF_EXPRESSION_H

#include <elfutils/libdw.h>

#include "symbols/unwind/registers.h"

/* All that an expression can read. */
struct expression_input {
	const struct architecture *arch;
	const struct registers *registers;
	const struct stack_dump *stack;
	uint64_t cfa; /* 0 while it is being worked out */
};

/* Returns false if the expression is malformed, takes too long or needs what is not known. */
bool dwarf_expression_evaluate(const Dwarf_Op *ops, size_t count,
			       const struct expression_input *input, uint64_t *result);

#endif
