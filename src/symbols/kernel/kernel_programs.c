// SPDX-License-Identifier: MIT
/* The part of a kernel's image that is made at run time, such as BPF programs. */
#include "symbols/kernel/kernel_image.h"

#include "base/limits.h"
#include "base/text.h"

int kernel_image_add_program(struct context *ctx, struct kernel_image *image, struct span name,
			     uint64_t start, uint64_t length)
{
	struct kernel_region region = { .start = start, .end = add_saturating(start, length) };

	if (image->programs.count == LIMIT_SYMBOLS)
		return fail_limit_with(
			ctx, "symbols", LIMIT_SYMBOLS,
			"record with `perf record --no-bpf-event`, or for less time");
	if (intern_name(ctx, &image->names, name, &region.name) < 0)
		return -1;
	return array_push(ctx, &image->programs, region);
}

static int by_start(const void *left, const void *right)
{
	const struct kernel_region *a = left, *b = right;

	if (a->start != b->start)
		return COMPARE(a->start, b->start);
	return a->end != b->end ? COMPARE(a->end, b->end) : COMPARE(a->name, b->name);
}

/* A trace has one table for all its time, so an address with two names can have neither. */
static void find_ambiguous(struct kernel_region *regions, size_t count)
{
	for (size_t first = 0, next; first < count; first = next) {
		uint64_t end = regions[first].end;
		bool mixed = false;

		for (next = first + 1; next < count && regions[next].start < end; next++) {
			mixed |= regions[next].name != regions[first].name;
			end = MAX(end, regions[next].end);
		}
		for (size_t i = first; i < next; i++)
			regions[i].ambiguous = mixed;
	}
}

/* A name is one word of a kallsyms line, and compilers put dots in theirs. */
static void put_symbol_name(struct buffer *out, struct span name)
{
	size_t start = out->size;

	buffer_put_identifier(out, name);
	for (size_t i = 0; !out->failed && i < name.size; i++)
		if (name.data[i] == '.')
			out->data[start + i] = '.';
}

int kernel_image_name_programs(struct context *ctx, struct kernel_image *image,
			       struct ksyms *symbols)
{
	struct buffer name = { 0 };
	int status = 0;

	array_sort(&image->programs, by_start);
	find_ambiguous(image->programs.items, image->programs.count);
	for (size_t i = 0; status == 0 && i < image->programs.count; i++) {
		const struct kernel_region *region = &image->programs.items[i];
		struct ksym symbol = { .address = region->start, .end = region->end, .type = 't' };

		name.size = 0;
		put_symbol_name(&name, span_of(interned_name(&image->names, region->name)));
		status = buffer_check(ctx, &name);
		if (status == 0 && name.size && !region->ambiguous)
			status = ksyms_add(ctx, symbols, symbol, buffer_span(&name), span_of(""));
	}
	buffer_free(&name);
	return status;
}
