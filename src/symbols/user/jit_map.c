// SPDX-License-Identifier: MIT
#include "symbols/user/jit_map.h"

int jit_map_parse(struct context *ctx, struct span text, struct jit_map *map)
{
	struct line_reader reader = lines_of(text);
	struct span line;

	while (read_line(&reader, &line)) {
		uint64_t address, size;

		if (!text_is_hex(text_take_word(&line), &address) ||
		    !text_is_hex(text_take_word(&line), &size))
			continue;
		text_skip_blanks(&line);
		if (checkpoint(ctx, 0) < 0 ||
		    functions_add(ctx, &map->functions, address, size, line) < 0)
			return -1;
	}
	return 0;
}

/* Goes through the functions by their starts, and compares each with those that reach farthest. */
static int find_ambiguous(struct context *ctx, struct jit_map *map)
{
	const struct functions *functions = &map->functions;
	const char *farthest_name = "";
	uint64_t farthest = 0, farthest_of_others = 0;

	for (size_t i = 0; i < functions->ranges.all.count; i++) {
		struct range range = functions->ranges.all.items[i], overlap = range;
		const char *name = (const char *)functions->names.data + range.value;
		bool is_other = strcmp(name, farthest_name) != 0;

		overlap.end = MIN(range.end, is_other ? farthest : farthest_of_others);
		if (ranges_add(ctx, &map->ambiguous, overlap) < 0)
			return -1;
		if (is_other)
			farthest_of_others = MAX(farthest_of_others, overlap.end);
		if (range.end > farthest) {
			farthest = range.end;
			farthest_name = name;
		}
	}
	return ranges_seal(ctx, &map->ambiguous, HIGHEST_RANK_WINS);
}

int jit_map_seal(struct context *ctx, struct jit_map *map)
{
	struct functions *functions = &map->functions;

	/* The lines that were left out might have covered any of the others. */
	if (functions->ranges.all.count == MOST_RANGES)
		ranges_free(&functions->ranges);
	functions->is_sealed = true;
	if (ranges_seal(ctx, &functions->ranges, HIGHEST_RANK_WINS) < 0)
		return -1;
	return find_ambiguous(ctx, map);
}

void jit_map_free(struct jit_map *map)
{
	functions_free(&map->functions);
	ranges_free(&map->ambiguous);
}
