// SPDX-License-Identifier: MIT
/* Fuzz target: tracing data, or the text of one format. */
#include <stdlib.h>

#include "../harness/harness.h"
#include "inputs.h"
#include "perf/file/tracefs.h"
#include "tracedat/formats/hazards.h"
#include "tracedat/formats/text.h"

/* Fixtures have ids below this. */
#define WANTED_IDS 4096

static void check_field(const struct field *field, struct span payload)
{
	struct span bytes;
	uint64_t value;

	REQUIRE(field->number_size && field->number_size <= 8 &&
		!(field->number_size & (field->number_size - 1)));
	if (field_bytes(field, payload, false, &bytes))
		REQUIRE(bytes.data >= payload.data &&
			bytes.data + bytes.size <= payload.data + payload.size);
	if (field->kind == FIELD_NUMBER)
		REQUIRE(field_number(field, payload, false, &value) ==
			field_bytes(field, payload, false, &bytes));
}

/* What viewers get must pass our own check, and describe the same bytes. */
static void check_same_layout(struct context *ctx, const struct format *format, struct span text)
{
	struct format *again = format_parse(ctx, format->system, text, 8);
	struct divisors divisors = { 0 };

	REQUIRE(again && !format_hazard(again, again->print_fmt, &divisors));
	REQUIRE(again->id == format->id && again->fields.count == format->fields.count);
	for (size_t i = 0; i < format->fields.count; i++) {
		const struct field *old = &format->fields.items[i], *new = &again->fields.items[i];

		REQUIRE(old->offset == new->offset && old->size == new->size);
	}
	format_free(again);
}

static void check_format(struct context *ctx, struct format *format, struct span payload)
{
	struct divisors divisors = { 0 };
	struct buffer text = { 0 };
	const char *hazard =
		format_hazard(format, format_text_put_recorded(&text, format), &divisors);

	if (!hazard)
		check_same_layout(ctx, format, buffer_span(&text));
	REQUIRE(!format->flaw || (hazard && !format->fields.count));
	for (size_t i = 0; i < format->fields.count; i++)
		check_field(&format->fields.items[i], payload);
	format_fits(format, payload, false);
	payload_hazard(format, &divisors, payload, false);
	text.size = 0;
	format_text_put_plain(&text, format);
	check_same_layout(ctx, format, buffer_span(&text));
	buffer_free(&text);
}

static void read_tracing_data(struct format_taker *taker, struct span data)
{
	struct span kallsyms;
	uint64_t offset = 0;

	/* The byte order follows the magic and the version. */
	taker->trace->big_endian = data.size > 14 && data.data[14];
	if (tracing_data_read(taker, data, &kallsyms, &offset) < 0)
		REQUIRE(taker->ctx->error.code == ERROR_DAMAGED ||
			taker->ctx->error.code == ERROR_LIMIT);
	REQUIRE(offset <= data.size && kallsyms.size <= data.size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct context ctx;
	static struct format_taker taker = { .ctx = &ctx };
	struct span input = { data, size };
	struct trace trace = { 0 };

	while (taker.wanted.count < WANTED_IDS)
		REQUIRE(table_set(&ctx, &taker.wanted, taker.wanted.count, 0) == 0);
	taker.trace = &trace;
	if (!span_starts_with(input, "name", 4))
		read_tracing_data(&taker, input);
	else if (format_take(&taker, "sched", input) < 0)
		REQUIRE(ctx.error.code == ERROR_LIMIT);
	/* Any bytes will do for a payload, and the input's last are as good as others. */
	span_advance(&input, size - MIN(size, 96));
	for (size_t i = 0; i < trace.types.all.count; i++)
		check_format(&ctx, trace.types.all.items[i]->format, input);
	event_types_free(&trace.types);
	buffer_free(&trace.printk_formats);
	return 0;
}
