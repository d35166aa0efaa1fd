// SPDX-License-Identifier: MIT
/* What surrounds the records: perf's file and pipe forms, and simpleperf's file. */
#include <string.h>

#include "recording.h"

#define MAGIC UINT64_C(0x32454c4946524550)
#define FILE_HEADER_SIZE 104
#define PIPE_HEADER_SIZE 16
#define ATTRS_AT 24
#define DATA_AT 40
#define BITMAP_AT 72
#define SECTION_SIZE 16
#define FIRST_ATTR_SIZE 64
#define FLAGS_AT 40
#define CLOCK_ID_AT 92
#define LAST_FEATURE 32

static size_t attr_size(struct recording *rec)
{
	size_t size = line_number(&rec->machine, "attr_size", 128);

	return size ? size : FIRST_ATTR_SIZE;
}

static void put_attr(struct recording *rec, struct bytes *out, const struct event *event)
{
	uint64_t flags = event->flags | (rec->clock_id ? FLAG_USE_CLOCK_ID : 0);
	size_t start = out->size;
	uint8_t *rest;

	put_number(out, event->type, 4);
	put_number(out, line_number(&rec->machine, "attr_size", attr_size(rec)), 4);
	put_number(out, event->config, 8);
	put_number(out, event->period, 8);
	put_number(out, event->sample_type, 8);
	put_number(out, event->read_format, 8);
	rest = put_zeros(out, attr_size(rec) - FLAGS_AT);
	/* These are bit fields, which a big-endian compiler fills from the top of each byte. */
	for (unsigned int bit = 0; bit < 64; bit++)
		if (flags >> bit & 1)
			rest[bit / 8] |= (uint8_t)(1U << (rec->big_endian ? 7 - bit % 8 : bit % 8));
	if (rec->clock_id)
		set_number(out, start + CLOCK_ID_AT, rec->clock_id, 4);
}

static void put_ids(const struct recording *rec, struct bytes *out, const struct event *event)
{
	for (uint64_t cpu = 0; cpu < rec->cpus; cpu++)
		put_number(out, event_id(rec, event, cpu), 8);
}

/* Points the (offset, size) pair at `at` to all from `start` on. */
static void close_section(struct bytes *out, size_t at, size_t start)
{
	set_number(out, at, start, 8);
	set_number(out, at + 8, out->size - start, 8);
}

static void put_attr_table(struct recording *rec, struct bytes *out)
{
	size_t ids_at = out->size, start;

	for (size_t i = 0; i < rec->event_count; i++)
		put_ids(rec, out, &rec->events[i]);
	start = out->size;
	for (size_t i = 0; i < rec->event_count; i++) {
		put_attr(rec, out, &rec->events[i]);
		put_number(out, ids_at + i * 8 * rec->cpus, 8);
		put_number(out, 8 * rec->cpus, 8);
	}
	close_section(out, ATTRS_AT, start);
}

static void put_features(struct recording *rec, struct bytes *out)
{
	size_t bits = line_number(&rec->machine, "perf_bits", 8 * rec->long_size);
	size_t entry_at = out->size;

	for (size_t id = 0; id < FEATURE_COUNT; id++)
		put_zeros(out, rec->features[id].size ? SECTION_SIZE : 0);
	for (size_t id = 0; id < FEATURE_COUNT; id++) {
		size_t word_at = BITMAP_AT + id / bits * bits / 8, start = out->size;

		if (!rec->features[id].size)
			continue;
		set_number(out, word_at,
			   get_number(out, word_at, bits / 8) | UINT64_C(1) << id % bits, bits / 8);
		put_bytes(out, &rec->features[id]);
		close_section(out, entry_at, start);
		entry_at += SECTION_SIZE;
	}
}

/* `prelude` holds records that go before the script's. */
static void put_file(struct recording *rec, struct bytes *out, const struct bytes *prelude)
{
	bool late = line_flag(&rec->machine, "late");
	size_t start, end;

	put_number(out, MAGIC, 8);
	put_number(out, FILE_HEADER_SIZE, 8);
	put_number(out, attr_size(rec) + SECTION_SIZE, 8);
	pad_to(out, FILE_HEADER_SIZE);
	if (!late)
		put_attr_table(rec, out);
	start = out->size;
	put_bytes(out, prelude);
	put_bytes(out, &rec->data);
	close_section(out, DATA_AT, start);
	end = out->size;
	put_features(rec, out);
	if (late)
		put_attr_table(rec, out);
	if (line_flag(&rec->machine, "killed")) {
		set_number(out, DATA_AT + 8, 0, 8);
		out->size = end;
	}
}

static void put_pipe_preamble(struct recording *rec, struct bytes *out)
{
	struct bytes body = new_bytes(rec), *tracing = &rec->features[FEATURE_TRACING_DATA];
	bool is_old = line_flag(&rec->machine, "old");

	for (size_t i = 0; i < rec->event_count; i++) {
		put_attr(rec, &body, &rec->events[i]);
		put_ids(rec, &body, &rec->events[i]);
		put_record(out, RECORD_ATTR, 0, &body);
	}
	for (size_t id = FEATURE_BUILD_ID; id < FEATURE_COUNT && !is_old; id++) {
		if (!rec->features[id].size && id != LAST_FEATURE)
			continue;
		put_number(&body, id, 8);
		put_bytes(&body, &rec->features[id]);
		put_record(out, RECORD_FEATURE, 0, &body);
	}
	pad_to(tracing, 8);
	put_number(&body, tracing->size, 4);
	put_zeros(&body, is_old ? 0 : 4);
	put_record(out, RECORD_TRACING_DATA, 0, &body);
	put_bytes(out, tracing);
}

static void put_pipe(struct recording *rec, struct bytes *out)
{
	bool late = line_flag(&rec->machine, "late");

	put_number(out, MAGIC, 8);
	put_number(out, PIPE_HEADER_SIZE, 8);
	if (!late)
		put_pipe_preamble(rec, out);
	put_bytes(out, &rec->data);
	if (late)
		put_pipe_preamble(rec, out);
}

/* Empties `content`. */
static void put_simpleperf_record(struct recording *rec, struct bytes *out, uint64_t type,
				  struct bytes *content)
{
	size_t piece = line_number(&rec->machine, "split", 0);
	struct bytes body = new_bytes(rec), whole = new_bytes(rec);

	put_number(&body, content->size, 4);
	pad_to(content, 64);
	put_bytes(&body, content);
	put_record(piece ? &whole : out, type, 0, &body);
	for (size_t at = 0; at < whole.size; at += piece) {
		put_data(&body, whole.data + at, whole.size - at < piece ? whole.size - at : piece);
		put_record(out, RECORD_SIMPLEPERF_SPLIT, 0, &body);
	}
	if (piece)
		put_record(out, RECORD_SIMPLEPERF_SPLIT_END, 0, &body);
	free_bytes(&whole);
	free_bytes(content);
}

/* Moves what simpleperf has as records to `prelude`, and drops the features that it lacks. */
static void make_simpleperf(struct recording *rec, struct bytes *prelude)
{
	struct bytes *tracing = &rec->features[FEATURE_TRACING_DATA];

	if (rec->kallsyms.size)
		put_simpleperf_record(rec, prelude, RECORD_SIMPLEPERF_KALLSYMS, &rec->kallsyms);
	put_tracing_data(rec, tracing);
	put_simpleperf_record(rec, prelude,
			      line_flag(&rec->machine, "old") ? RECORD_TRACING_DATA
							      : RECORD_SIMPLEPERF_TRACING_DATA,
			      tracing);
	free_bytes(&rec->features[FEATURE_HOST]);
	free_bytes(&rec->features[FEATURE_VERSION]);
	free_bytes(&rec->features[FEATURE_CPUS]);
	free_bytes(&rec->features[FEATURE_COMPRESSED]);
	put_string(&rec->features[FEATURE_SIMPLEPERF_META], "simpleperf_version");
	put_string(&rec->features[FEATURE_SIMPLEPERF_META], "1.0");
}

void put_recording(struct recording *rec, struct bytes *out)
{
	struct bytes prelude = new_bytes(rec);

	if (line_flag(&rec->machine, "simpleperf"))
		make_simpleperf(rec, &prelude);
	else
		put_tracing_data(rec, &rec->features[FEATURE_TRACING_DATA]);
	if (line_flag(&rec->machine, "bare"))
		put_bytes(out, &rec->data);
	else if (line_flag(&rec->machine, "pipe"))
		put_pipe(rec, out);
	else
		put_file(rec, out, &prelude);
	free_bytes(&prelude);
}
