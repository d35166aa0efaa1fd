// SPDX-License-Identifier: MIT
#include "symbols/kernel/ksyms.h"

#include <stdlib.h>

#include "base/limits.h"

static uint32_t keep_text(struct ksyms *symbols, struct span text)
{
	uint32_t offset = (uint32_t)symbols->text.size;

	buffer_put(&symbols->text, text.data, text.size);
	buffer_put_zeros(&symbols->text, 1);
	return offset;
}

int ksyms_add(struct context *ctx, struct ksyms *symbols, struct ksym symbol, struct span name,
	      struct span module)
{
	if (symbols->all.count == LIMIT_SYMBOLS)
		return fail_limit_with(ctx, "symbols", LIMIT_SYMBOLS,
				       "use a smaller symbol file, or --kallsyms none");
	if (symbols->text.size > LIMIT_SECTION_BYTES)
		return fail_limit_with(ctx, "bytes of symbol names", LIMIT_SECTION_BYTES,
				       "use a smaller symbol file, or --kallsyms none");
	symbol.name = keep_text(symbols, name);
	symbol.module = module.size ? keep_text(symbols, module) : NO_INDEX;
	if (buffer_check(ctx, &symbols->text) < 0)
		return -1;
	return array_push(ctx, &symbols->all, symbol);
}

static int by_address(const void *left, const void *right)
{
	const struct ksym *a = left, *b = right;

	return a->address != b->address ? COMPARE(a->address, b->address)
					: COMPARE(a->name, b->name);
}

void ksyms_seal(struct ksyms *symbols)
{
	struct ksym *all = symbols->all.items;
	size_t kept = 0;

	array_sort(&symbols->all, by_address);
	for (size_t i = 0; i < symbols->all.count; i++) {
		if (all[i].end <= all[i].address)
			continue;
		if (strcmp(ksyms_text(symbols, all[i].name), "_stext") == 0)
			symbols->stext = all[i].address;
		if (kept && all[kept - 1].address == all[i].address)
			kept--;
		else if (kept)
			all[kept - 1].end = MIN(all[kept - 1].end, all[i].address);
		all[kept++] = all[i];
	}
	symbols->all.count = kept;
}

struct ksym *ksyms_find(const struct ksyms *symbols, uint64_t address)
{
	struct ksym *first = symbols->all.items;
	size_t count = symbols->all.count;

	if (!count)
		return NULL;
	for (; count > 1; count -= count / 2)
		first += first[count / 2].address <= address ? count / 2 : 0;
	return first->address <= address && address < first->end ? first : NULL;
}

bool ksyms_describe(const struct ksyms *symbols, uint64_t address, struct buffer *text)
{
	const struct ksym *symbol = ksyms_find(symbols, address);

	if (!symbol)
		return false;
	buffer_put_text(text, ksyms_text(symbols, symbol->name));
	if (address != symbol->address) {
		buffer_put_text(text, "+0x");
		buffer_put_hex(text, address - symbol->address);
	}
	return true;
}

void ksyms_free(struct ksyms *symbols)
{
	free(symbols->all.items);
	buffer_free(&symbols->text);
	memset(symbols, 0, sizeof(*symbols));
}
