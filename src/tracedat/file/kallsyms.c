// SPDX-License-Identifier: MIT
/*
 * Viewers name an address after the nearest symbol below it, however far, except that the highest
 * symbol matches only itself. So the table ends in a stop, and an address that no symbol covers
 * gets an entry of its own, named as viewers print an unknown address.
 */
#include "tracedat/file/kallsyms.h"

#include <inttypes.h>
#include <stdlib.h>

#define MOST_STRAYS 65536

static int add_stray(struct context *ctx, struct used_symbols *used, uint64_t address)
{
	const struct ksyms *symbols = used->symbols;

	if (!symbols->all.count || address < symbols->all.items[0].address ||
	    table_get(&used->stray_index, address) != NO_INDEX)
		return 0;
	if (used->strays.count == MOST_STRAYS) {
		used->too_many_strays = true;
		return 0;
	}
	if (table_set(ctx, &used->stray_index, address, used->strays.count) < 0)
		return -1;
	return array_push(ctx, &used->strays, address);
}

int used_symbols_add(struct context *ctx, struct used_symbols *used, uint64_t address)
{
	const struct ksym *symbol;

	if (used->long_size == 4)
		address &= UINT32_MAX;
	symbol = ksyms_find(used->symbols, address);
	if (!symbol)
		return add_stray(ctx, used, address);
	if (!used->is_used &&
	    !(used->is_used = allocate(ctx, used->symbols->all.count, sizeof(bool))))
		return -1;
	used->is_used[symbol - used->symbols->all.items] = true;
	return 0;
}

int used_symbols_add_fields(struct context *ctx, struct used_symbols *used,
			    const struct event *event, bool big_endian)
{
	const struct format *format = event->type->format;

	if (format->symbol_need == SYMBOLS_ALL) {
		used->all_used = true;
		return 0;
	}
	for (size_t i = 0; i < format->fields.count; i++) {
		const struct field *field = &format->fields.items[i];
		struct span bytes;

		if (!field->is_code_address ||
		    !field_bytes(field, event->payload, big_endian, &bytes))
			continue;
		for (; bytes.size >= field->number_size; span_advance(&bytes, field->number_size))
			if (used_symbols_add(ctx, used,
					     field_number_at(field, bytes.data, big_endian)) < 0)
				return -1;
	}
	return 0;
}

static void put_stop(struct buffer *out, uint64_t address)
{
	buffer_printf(out, "%016" PRIx64 " t [unknown]\n", address);
}

static void put_stray(struct buffer *out, uint64_t address)
{
	buffer_printf(out, "%016" PRIx64 " t 0x%" PRIx64 "\n", address, address);
}

static void put_symbol(struct buffer *out, const struct ksyms *symbols, const struct ksym *symbol)
{
	buffer_printf(out, "%016" PRIx64 " %c %s", symbol->address, symbol->type,
		      ksyms_text(symbols, symbol->name));
	if (symbol->module != NO_INDEX)
		buffer_printf(out, "\t[%s]", ksyms_text(symbols, symbol->module));
	buffer_put_text(out, "\n");
}

static int by_value(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

void used_symbols_put(struct buffer *out, struct used_symbols *used)
{
	/* Where the uncovered addresses are not all known, a stop closes every gap instead. */
	bool close_gaps = used->all_used || used->too_many_strays;
	size_t strays = close_gaps ? 0 : used->strays.count, stray = 0;
	const struct ksyms *symbols = used->symbols;
	const struct ksym *last = NULL;

	array_sort(&used->strays, by_value);
	for (size_t i = 0; i < symbols->all.count; i++) {
		const struct ksym *symbol = &symbols->all.items[i];

		if (!used->all_used && !(used->is_used && used->is_used[i]))
			continue;
		for (; stray < strays && used->strays.items[stray] < symbol->address; stray++)
			if (last)
				put_stray(out, used->strays.items[stray]);
		if (close_gaps && last && last->end != symbol->address)
			put_stop(out, last->end);
		/* preemptirq's events print _stext plus an offset, and viewers look that up. */
		if (used->all_used && symbol->address == symbols->stext)
			buffer_printf(out, "%016" PRIx64 " T _stext\n", symbols->stext);
		put_symbol(out, symbols, symbol);
		last = symbol;
	}
	if (!last)
		return;
	if (stray == strays)
		put_stop(out, last->end);
	for (; stray < strays; stray++)
		put_stray(out, used->strays.items[stray]);
}

void used_symbols_free(struct used_symbols *used)
{
	free(used->is_used);
	free(used->strays.items);
	table_free(&used->stray_index);
}
