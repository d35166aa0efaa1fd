// SPDX-License-Identifier: MIT
/*
 * Fuzz target: the text of one format, as it would reach the user's viewer. libtraceevent must
 * survive parsing and printing whatever passes our check, and every replacement.
 */
#include <event-parse.h>
#include <sanitizer/lsan_interface.h>

#include "../harness/harness.h"
#include "inputs.h"
#include "tracedat/formats/hazards.h"
#include "tracedat/formats/text.h"

/* Room for any field, and for any index that the check lets pass. */
#define PAYLOAD_ROOM MIB(1)

/*
 * A failed parse can leave the parser's globals so that the next format crashes it. Real formats
 * name fields that they do not have, as this one does.
 */
static const char next_format[] = "name: next\nID: 0\nformat:\n"
				  "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
				  "\tfield:int number;\toffset:8;\tsize:4;\tsigned:1;\n\n"
				  "print fmt: \"%d\", REC->ent.pid\n";

static uint8_t payload[PAYLOAD_ROOM];

/* An event in which each number is 1 and each dynamic array is one zero word. Returns its size. */
static size_t fill_payload(const struct format *format)
{
	size_t end = COMMON_SIZE;

	for (size_t i = 0; i < format->fields.count; i++)
		end = MAX(end, format->fields.items[i].offset + format->fields.items[i].size);
	for (size_t i = 0; i < format->fields.count; i++) {
		const struct field *field = &format->fields.items[i];
		size_t base = field->place == FIELD_REL_LOC ? field->offset + field->size : 0;

		if (field->place == FIELD_DATA_LOC || field->place == FIELD_REL_LOC)
			store32(payload + field->offset, 8 << 16 | (uint16_t)(end - base), false);
		else if (field->kind == FIELD_NUMBER)
			payload[field->offset] = 1;
	}
	store_number(payload, format->id, 2, false);
	return end + 8;
}

static void view(const struct format *format, struct span text, struct span event)
{
	struct tep_record record = { .data = payload, .size = (int)event.size };
	struct tep_event *parsed = NULL;
	struct tep_handle *tep;
	struct trace_seq line;

	/* It leaks on text that it cannot parse, which does a viewer no harm. */
	__lsan_disable();
	tep = tep_alloc();
	REQUIRE(tep);
	tep_set_long_size(tep, 8);
	tep_parse_format(tep, &parsed, (const char *)text.data, text.size, "sched");
	trace_seq_init(&line);
	if (parsed && format_fits(format, event, false))
		tep_print_event(tep, &line, &record, "%s", TEP_PRINT_INFO);
	trace_seq_destroy(&line);
	tep_parse_event(tep, next_format, strlen(next_format), "sched");
	tep_free(tep);
	__lsan_enable();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct context ctx;
	struct span text = { data, size }, name, event = { payload, 0 };
	struct divisors divisors = { 0 };
	struct buffer stored = { 0 };
	struct format *format;
	uint16_t id;

	format = format_peek(text, &name, &id) ? format_parse(&ctx, "sched", text, 8) : NULL;
	if (!format)
		return 0;
	event.size = fill_payload(format);
	if (format_hazard(format, format_text_put_recorded(&stored, format), &divisors) ||
	    payload_hazard(format, &divisors, event, false)) {
		stored.size = 0;
		format_text_put_plain(&stored, format);
	}
	view(format, buffer_span(&stored), event);
	buffer_free(&stored);
	memset(payload, 0, event.size);
	format_free(format);
	return 0;
}
