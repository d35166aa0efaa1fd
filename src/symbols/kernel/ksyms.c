// SPDX-License-Identifier: MIT
#include "symbols/kernel/ksyms.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/limits.h"
#include "base/search.h"
#include "base/text.h"
#include "base/unpack.h"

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

static bool starts_by(const void *symbol, const void *address)
{
	return ((const struct ksym *)symbol)->address <= *(const uint64_t *)address;
}

struct ksym *ksyms_find(const struct ksyms *symbols, uint64_t address)
{
	size_t started = array_count_before(&symbols->all, starts_by, &address);
	struct ksym *symbol = started ? &symbols->all.items[started - 1] : NULL;

	return symbol && address < symbol->end ? symbol : NULL;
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

struct line {
	uint64_t address;
	char type;
	struct span name;
	struct span module;
};

static bool is_printable(struct span word)
{
	for (size_t i = 0; i < word.size; i++)
		if (word.data[i] < '!' || word.data[i] > '~')
			return false;
	return true;
}

static bool parse_line(struct span text, struct line *line)
{
	struct span address = text_take_word(&text), type;

	/* nm leaves the address of an undefined symbol blank. */
	if (span_equals(address, "U") || span_equals(address, "w")) {
		*line = (struct line){ .type = 'U', .name = text_take_word(&text) };
		return line->name.size;
	}
	/* Some kernels print a hidden address as "(null)". */
	line->address = 0;
	if (!span_equals(address, "(null)") && !text_is_hex(address, &line->address))
		return false;
	type = text_take_word(&text);
	line->name = text_take_word(&text);
	line->module = text_take_word(&text);
	if (type.size != 1 || !line->name.size)
		return false;
	line->type = (char)type.data[0];
	if (!line->module.size)
		return true;
	if (!text_take_prefix(&line->module, "[") || line->module.size < 2 ||
	    line->module.data[--line->module.size] != ']')
		return false;
	return !text_take_word(&text).size;
}

/* Absolute, undefined and debugging symbols, and the assembler's own, name no kernel address. */
static bool names_a_place(const struct line *line)
{
	return !strchr("AaUNn?", line->type) && line->name.data[0] != '$' &&
	       is_printable(line->name) && is_printable(line->module) && line->type >= 'A' &&
	       line->type <= 'z';
}

int kallsyms_parse(struct context *ctx, struct span text, struct ksyms *symbols)
{
	struct line_reader reader = lines_of(text);
	bool has_address = false;
	struct span raw;

	if (span_starts_with(text, "\xff\xfe", 2) || span_starts_with(text, "\xfe\xff", 2))
		return fail(ctx, ERROR_SYMBOLS, "it is UTF-16; convert it with `iconv -f UTF-16`");
	while (read_line(&reader, &raw)) {
		struct line line;

		/* Files that were joined can have the Ctrl-Z of DOS between them. */
		if (raw.data[0] == '#' || span_equals(raw, "\x1a"))
			continue;
		if (!parse_line(raw, &line))
			return fail(ctx, ERROR_SYMBOLS,
				    "line %zu is not `ADDRESS TYPE NAME`: \"%.*s\"; give a copy of "
				    "/proc/kallsyms or a System.map",
				    reader.number, (int)MIN(raw.size, 60), (const char *)raw.data);
		if (!names_a_place(&line))
			continue;
		has_address |= line.address != 0;
		if (ksyms_add(ctx, symbols,
			      (struct ksym){ .address = line.address, .type = line.type },
			      line.name, line.module) < 0)
			return -1;
	}
	if (!symbols->all.count)
		return fail(
			ctx, ERROR_SYMBOLS,
			"it holds no symbols; copy them with `sudo cat /proc/kallsyms >kallsyms`");
	if (!has_address)
		return fail(ctx, ERROR_SYMBOLS,
			    "all its addresses are zero, since it was read without privilege; copy "
			    "it again as root: `sudo cat /proc/kallsyms >kallsyms`");
	return 0;
}

static int unpack_all(struct context *ctx, struct unpacker *unpacker, struct span packed,
		      struct buffer *plain)
{
	const size_t step = KIB(256);
	size_t full;

	do {
		full = plain->size + step;
		if (plain->size > LIMIT_SECTION_BYTES)
			return fail_limit_with(ctx, "bytes", LIMIT_SECTION_BYTES,
					       "use a smaller symbol file, or --kallsyms none");
		if (!buffer_reserve(plain, step))
			return fail_no_memory(ctx);
		if (unpacker_step(unpacker, &packed, plain->data, &plain->size, full) < 0)
			return -1;
	} while (plain->size == full);
	return unpacker_is_finished(unpacker) ? 0 : fail(ctx, ERROR_DAMAGED, "it is cut short");
}

/* Replaces the content by what it unpacks to, if it is wrapped. */
static int unwrap(struct context *ctx, struct buffer *content)
{
	enum wrapper wrapper = wrapper_of(buffer_span(content));
	struct buffer plain = { 0 };
	struct unpacker *unpacker;
	int status;

	if (wrapper == WRAPPER_NONE)
		return 0;
	unpacker = unpacker_new(ctx, wrapper);
	status = unpacker ? unpack_all(ctx, unpacker, buffer_span(content), &plain) : -1;
	unpacker_free(unpacker);
	buffer_free(content);
	*content = plain;
	return status;
}

int kallsyms_read(struct context *ctx, const char *path, struct ksyms *symbols)
{
	struct buffer content = { 0 };
	int status = read_file(ctx, path, LIMIT_SECTION_BYTES, &content);

	if (status == 0) {
		status = unwrap(ctx, &content);
		if (status == 0)
			status = kallsyms_parse(ctx, buffer_span(&content), symbols);
		if (status < 0)
			error_prepend(ctx, "cannot use the symbols in %s: ", path);
	}
	if (status < 0 && (ctx->error.code == ERROR_INPUT || ctx->error.code == ERROR_DAMAGED))
		ctx->error.code = ERROR_SYMBOLS;
	buffer_free(&content);
	return status;
}
