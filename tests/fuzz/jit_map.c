// SPDX-License-Identifier: MIT
/* Fuzz target: a JIT map. Its names also reach the demanglers. */
#include "symbols/user/jit_map.h"

#include "../harness/harness.h"
#include "inputs.h"
#include "names.h"

#define CHECKED_LINES 64

/* The slow way. */
static bool is_ambiguous(const struct functions *functions, uint64_t address)
{
	const char *first = NULL;

	for (size_t i = 0; i < functions->ranges.all.count; i++) {
		const struct range *line = &functions->ranges.all.items[i];
		const char *name = (const char *)functions->names.data + line->value;

		if (address < line->start || address >= line->end)
			continue;
		if (first && strcmp(first, name) != 0)
			return true;
		first = name;
	}
	return false;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct context ctx;
	struct jit_map map = { 0 };
	struct functions *functions = &map.functions;

	REQUIRE(jit_map_parse(&ctx, (struct span){ data, size }, &map) == 0);
	REQUIRE(jit_map_seal(&ctx, &map) == 0);
	for (size_t i = 0; i < functions->ranges.all.count; i++) {
		const struct range *line = &functions->ranges.all.items[i];
		const struct range *winner = ranges_find(&functions->ranges, line->end - 1);
		const uint64_t edges[] = { line->start, line->end - 1, line->end };
		struct function function = { 0 };

		REQUIRE(winner && winner->rank >= line->rank && winner->end >= line->end);
		REQUIRE(functions_find(&ctx, functions, line->start, &function) == 0);
		REQUIRE(function.name);
		check_name(function.name);
		for (size_t k = 0; i < CHECKED_LINES && k < ARRAY_SIZE(edges); k++)
			REQUIRE(!ranges_find(&map.ambiguous, edges[k]) ==
				!is_ambiguous(functions, edges[k]));
	}
	jit_map_free(&map);
	return 0;
}
