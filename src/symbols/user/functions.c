// SPDX-License-Identifier: MIT
#include "symbols/user/functions.h"

int functions_add(struct context *ctx, struct functions *functions, uint64_t address, uint64_t size,
		  struct span name)
{
	struct range range = {
		.start = address,
		.end = address + size,
		.value = (uint32_t)functions->names.size,
		.rank = (uint32_t)functions->ranges.all.count,
	};

	if (!name.size || !name.data[0] || functions->names.size > INT32_MAX)
		return 0;
	buffer_put(&functions->names, name.data, name.size);
	buffer_put_zeros(&functions->names, 1);
	if (buffer_check(ctx, &functions->names) < 0)
		return -1;
	return ranges_add(ctx, &functions->ranges, range);
}

int functions_find(struct context *ctx, struct functions *functions, uint64_t address,
		   struct function *function)
{
	const struct range *range;

	if (!functions->is_sealed && ranges_seal(ctx, &functions->ranges, functions->rule) < 0)
		return -1;
	functions->is_sealed = true;
	range = ranges_find(&functions->ranges, address);
	if (!range)
		return 0;
	function->offset = address - range->start;
	function->name = demangle(ctx, &functions->demangler,
				  (const char *)functions->names.data + range->value);
	return function->name ? 0 : -1;
}

void functions_free(struct functions *functions)
{
	buffer_free(&functions->names);
	ranges_free(&functions->ranges);
	demangler_free(&functions->demangler);
}
