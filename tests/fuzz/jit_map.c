// SPDX-License-Identifier: MIT
/* Fuzz target: a JIT map. Its names also reach the demanglers. */
#include "symbols/user/jit_map.h"

#include "../harness/harness.h"
#include "inputs.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct context ctx;
	struct functions functions = { 0 };
	struct function function;

	REQUIRE(jit_map_parse(&ctx, (struct span){ data, size }, &functions) == 0);
	/* The first look-up sorts the ranges. */
	REQUIRE(functions_find(&ctx, &functions, 0, &function) == 0);
	for (size_t i = 0; i < functions.ranges.all.count; i++) {
		const struct range *line = &functions.ranges.all.items[i];
		const struct range *winner = ranges_find(&functions.ranges, line->end - 1);

		REQUIRE(winner && winner->rank >= line->rank && winner->end >= line->end);
		function.name = NULL;
		REQUIRE(functions_find(&ctx, &functions, line->start, &function) == 0);
		REQUIRE(function.name && strlen(function.name) <= MOST_NAME_BYTES);
		for (const char *at = function.name; *at; at += utf8_length(at))
			REQUIRE(utf8_length(at) && (uint8_t)*at >= ' ' && *at != 0x7f);
	}
	functions_free(&functions);
	return 0;
}
