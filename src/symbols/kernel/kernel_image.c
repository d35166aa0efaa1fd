// SPDX-License-Identifier: MIT
#include "symbols/kernel/kernel_image.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/limits.h"
#include "base/text.h"

#define SMALLEST_PAGE UINT64_C(4096)
#define SMALLEST_KERNEL KIB(64)
#define LARGEST_KERNEL MIB(512)
#define MODULE_NAME_MOST 64

/* The name as kallsyms has it: no folder, brackets or suffix, and no hyphens. */
static struct span module_name(struct span path, char name[MODULE_NAME_MOST])
{
	struct span file = { 0 };
	size_t size = 0;

	while (path.size)
		file = text_take_until(&path, '/');
	text_take_prefix(&file, "[");
	for (; size < MIN(file.size, MODULE_NAME_MOST) && !strchr(".]", file.data[size]); size++)
		name[size] = (char)(file.data[size] == '-' ? '_' : file.data[size]);
	return (struct span){ (const uint8_t *)name, size };
}

int kernel_image_add_module(struct context *ctx, struct kernel_image *image, struct span path,
			    uint64_t start, uint64_t length)
{
	struct kernel_region region = { .start = start, .end = add_saturating(start, length) };
	char name[MODULE_NAME_MOST];

	if (image->modules.count == LIMIT_MAPS)
		return fail_limit_with(ctx, "kernel modules", LIMIT_MAPS,
				       "fetch the file again, since no kernel has so many");
	if (intern_name(ctx, &image->names, module_name(path, name), &region.name) < 0)
		return -1;
	return array_push(ctx, &image->modules, region);
}

bool kernel_image_length_is_plausible(const struct kernel_image *image)
{
	/* Where perf finds no end of the text, it takes the start of the first module. */
	for (size_t i = 0; i < image->modules.count; i++)
		if (image->modules.items[i].start == image->anchor_address + image->length)
			return false;
	return image->anchor[0] && image->length >= SMALLEST_KERNEL &&
	       image->length <= LARGEST_KERNEL;
}

/* 0 if the kernel proper has no such symbol. */
static uint64_t address_of(const struct ksyms *symbols, const char *name)
{
	for (size_t i = 0; i < symbols->all.count; i++) {
		const struct ksym *symbol = &symbols->all.items[i];

		if (symbol->module == NO_INDEX && !strcmp(ksyms_text(symbols, symbol->name), name))
			return symbol->address;
	}
	return 0;
}

/*
 * perf measures the kernel anew once it has loaded its symbols, as it has for the later parts of
 * --switch-output: up to _end by /proc/kcore, or else to a page past the last code or data symbol.
 */
static bool is_end_of_loaded_map(const struct ksyms *symbols, uint64_t end)
{
	uint64_t last = 0;

	for (size_t i = 0; i < symbols->all.count; i++) {
		const struct ksym *symbol = &symbols->all.items[i];

		if (symbol->module == NO_INDEX && strchr("tTwWdDbB", symbol->type))
			last = MAX(last, symbol->address);
	}
	return end == ROUND_UP(address_of(symbols, "_end"), SMALLEST_PAGE) ||
	       end == ROUND_UP(last, SMALLEST_PAGE) + SMALLEST_PAGE;
}

static int check_length(struct context *ctx, const struct kernel_image *image,
			const struct ksyms *symbols, uint64_t anchor, enum symbol_fit *fit)
{
	uint64_t text_end = address_of(symbols, "_etext"), data_end = address_of(symbols, "_edata");

	*fit = FIT_LENGTH_UNKNOWN;
	if (!kernel_image_length_is_plausible(image) || (!text_end && !data_end))
		return 0;
	if (text_end - anchor != image->length && data_end - anchor != image->length &&
	    !is_end_of_loaded_map(symbols, anchor + image->length))
		return fail(
			ctx, ERROR_SYMBOLS,
			"they are of another kernel build: the recorded kernel was 0x%" PRIx64
			" bytes long, which matches neither their _etext nor their _edata; give "
			"the recorded kernel's symbols, or --kallsyms none",
			image->length);
	*fit = FIT_VERIFIED;
	return 0;
}

static bool is_code(const struct ksym *symbol)
{
	return strchr("tTwW", symbol->type);
}

/*
 * Moves the kernel proper by `slide`, and ends each symbol where its part of the kernel does.
 * `anchor` may be 0 for unknown. A symbol is dropped by leaving its `end` at 0.
 */
static void place_kernel(struct ksyms *symbols, uint64_t anchor, uint64_t slide)
{
	static const char *const ends[] = { "_etext", "_einittext", "_end" };
	uint64_t stops[ARRAY_SIZE(ends) + 1] = { 0 }, *highest = &stops[ARRAY_SIZE(ends)];

	for (size_t i = 0; i < ARRAY_SIZE(ends); i++)
		stops[i] = address_of(symbols, ends[i]);
	for (size_t i = 0; i < symbols->all.count; i++)
		if (symbols->all.items[i].module == NO_INDEX)
			*highest = MAX(*highest, add_saturating(symbols->all.items[i].address,
								SMALLEST_PAGE));
	for (size_t i = 0; i < symbols->all.count; i++) {
		struct ksym *symbol = &symbols->all.items[i];
		const char *name = ksyms_text(symbols, symbol->name);
		uint64_t end = *highest;

		/* Far below the text lie per-CPU offsets, which are not addresses. */
		if (symbol->module != NO_INDEX || !symbol->address ||
		    add_saturating(symbol->address, LARGEST_KERNEL) < anchor)
			continue;
		for (size_t stop = 0; stop < ARRAY_SIZE(ends); stop++)
			if (stops[stop] > symbol->address ||
			    (stops[stop] == symbol->address && !strcmp(name, ends[stop])))
				end = MIN(end, stops[stop]);
		symbol->address += slide;
		symbol->end = end + slide;
	}
}

/* One module as the symbol table has it. */
struct module_extent {
	uint64_t first_code;
	uint64_t last_code;
	uint64_t last;
	const struct kernel_region *region;
};

/* `extents` has one beside each module's name. NULL if it has no such name. */
static struct module_extent *extent_of(const struct interner *extents, const char *module)
{
	uint32_t handle = interner_find(extents, span_of(module));

	return handle == NO_HANDLE ? NULL : interned_value(extents, handle);
}

static int measure_modules(struct context *ctx, const struct kernel_image *image,
			   const struct ksyms *symbols, struct interner *extents)
{
	for (size_t i = 0; i < symbols->all.count; i++) {
		const struct ksym *symbol = &symbols->all.items[i];
		struct module_extent *extent;
		uint32_t handle;
		int is_new;

		if (symbol->module == NO_INDEX)
			continue;
		is_new = intern(ctx, extents, span_of(ksyms_text(symbols, symbol->module)),
				sizeof(*extent), &handle);
		if (is_new < 0)
			return -1;
		extent = interned_value(extents, handle);
		if (is_new)
			extent->first_code = UINT64_MAX;
		extent->last = MAX(extent->last, symbol->address);
		if (is_code(symbol)) {
			extent->first_code = MIN(extent->first_code, symbol->address);
			extent->last_code = MAX(extent->last_code, symbol->address);
		}
	}
	for (size_t i = 0; i < image->modules.count; i++) {
		const struct kernel_region *region = &image->modules.items[i];
		struct module_extent *extent =
			extent_of(extents, interned_name(&image->names, region->name));

		if (extent)
			extent->region = region;
	}
	return 0;
}

/* A module is loaded at a page boundary with its code first, so it moves by whole pages. */
static void place_in_region(struct ksym *symbol, const struct module_extent *extent)
{
	const struct kernel_region *region = extent->region;
	uint64_t slide = (region->start & -SMALLEST_PAGE) - (extent->first_code & -SMALLEST_PAGE);

	/* Data may be allocated apart from code; code that overflows is of another build. */
	if ((slide && !is_code(symbol)) || extent->first_code > extent->last_code ||
	    extent->last_code + slide >= region->end)
		return;
	symbol->address += slide;
	if (symbol->address >= (region->start & -SMALLEST_PAGE))
		symbol->end = region->end;
}

static int place_modules(struct context *ctx, const struct kernel_image *image,
			 struct ksyms *symbols, bool keep_unmapped)
{
	struct interner extents = { 0 };
	int status = measure_modules(ctx, image, symbols, &extents);

	for (size_t i = 0; status == 0 && i < symbols->all.count; i++) {
		struct ksym *symbol = &symbols->all.items[i];
		const struct module_extent *extent;

		if (symbol->module == NO_INDEX)
			continue;
		extent = extent_of(&extents, ksyms_text(symbols, symbol->module));
		if (extent->region && extent->region->start)
			place_in_region(symbol, extent);
		else if (keep_unmapped && symbol->address)
			symbol->end = add_saturating(
				is_code(symbol) ? extent->last_code : extent->last, SMALLEST_PAGE);
	}
	interner_free(&extents);
	return status;
}

int kernel_image_fit(struct context *ctx, const struct kernel_image *image, struct ksyms *symbols,
		     bool same_boot, enum symbol_fit *fit)
{
	uint64_t anchor = image->anchor[0] ? address_of(symbols, image->anchor) : 0;

	*fit = FIT_ANCHOR_UNKNOWN;
	if (anchor && check_length(ctx, image, symbols, anchor, fit) < 0)
		return -1;
	place_kernel(symbols, anchor ? anchor : address_of(symbols, "_stext"),
		     anchor ? image->anchor_address - anchor : 0);
	return place_modules(ctx, image, symbols, same_boot || !anchor);
}

/*
 * Whether no module has moved, and most are still there. Some may have been unloaded since, and one
 * without code may have no symbols.
 */
static bool modules_stay(const struct kernel_image *image, const struct interner *extents)
{
	size_t staying = 0;

	for (size_t i = 0; i < image->modules.count; i++) {
		const struct kernel_region *region = &image->modules.items[i];
		const struct module_extent *extent =
			extent_of(extents, interned_name(&image->names, region->name));

		if (!extent || extent->first_code > extent->last_code)
			continue;
		if ((extent->first_code ^ region->start) >= SMALLEST_PAGE)
			return false;
		staying++;
	}
	return !image->modules.count || staying > image->modules.count / 2;
}

int kernel_image_is_unmoved(struct context *ctx, const struct kernel_image *image,
			    const struct ksyms *symbols)
{
	struct interner extents = { 0 };
	int status;

	if (!image->anchor[0] || address_of(symbols, image->anchor) != image->anchor_address)
		return 0;
	status = measure_modules(ctx, image, symbols, &extents) < 0 ? -1
								    : modules_stay(image, &extents);
	interner_free(&extents);
	return status;
}

void kernel_image_free(struct kernel_image *image)
{
	free(image->modules.items);
	free(image->programs.items);
	interner_free(&image->names);
}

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

/*
 * A trace has one symbol table for its whole length, so an address that had two names in turn gets
 * neither.
 */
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

/* A name must be one word of a kallsyms line. It keeps the dots that compilers put in. */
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
