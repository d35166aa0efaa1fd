// SPDX-License-Identifier: MIT
/* The records of the data section. */
#include <string.h>

#include "recording.h"

#define MISC_KERNEL 1
#define MISC_USER 2
#define MISC_OUT_OR_EXEC 0x2000
#define MISC_PREEMPTED 0x4000
#define FIRST_USER_RECORD 64
#define FIRST_SIMPLEPERF_RECORD 32768
#define HEADER_SIZE 8
#define COMPRESSED2_HEADER_SIZE 16
/* What fills a record 83 whose size is still 16 bits. */
#define LARGEST_PIECE 65519
#define READ_ENABLED 1
#define READ_RUNNING 2
#define READ_ID 4
#define READ_GROUP 8
#define READ_LOST 16

/* A record that is no more than its fields. A field without a size is a string. */
struct plain_record {
	const char *verb;
	unsigned int type;
	struct {
		const char *key;
		size_t size;
	} fields[12];
};

/* clang-format off */
static const struct plain_record plain_records[] = {
	{ "mmap", 1, { { "pid", 4 }, { "tid", 4 }, { "start", 8 }, { "length", 8 },
		       { "offset", 8 }, { "name", 0 } } },
	{ "lost", 2, { { "id", 8 }, { "count", 8 } } },
	{ "comm", 3, { { "pid", 4 }, { "tid", 4 }, { "name", 0 } } },
	{ "exit", 4, { { "pid", 4 }, { "ppid", 4 }, { "tid", 4 }, { "ptid", 4 }, { "time", 8 } } },
	{ "throttle", 5, { { "time", 8 }, { "id", 8 }, { "stream", 8 } } },
	{ "fork", 7, { { "pid", 4 }, { "ppid", 4 }, { "tid", 4 }, { "ptid", 4 }, { "time", 8 } } },
	{ "mmap2", 10, { { "pid", 4 }, { "tid", 4 }, { "start", 8 }, { "length", 8 },
			 { "offset", 8 }, { "device", 8 }, { "inode", 8 }, { "generation", 8 },
			 { "protection", 4 }, { "flags", 4 }, { "name", 0 } } },
	{ "lost_samples", 13, { { "count", 8 } } },
	{ "switch", 14, { { NULL, 0 } } },
	{ "switch_wide", 15, { { "other", 4 }, { "other", 4 } } },
	{ "ksymbol", 17, { { "start", 8 }, { "length", 4 }, { "kind", 2 }, { "flags", 2 },
			   { "name", 0 } } },
	{ "round", 68, { { NULL, 0 } } },
};
/* clang-format on */

static void put_header(struct bytes *out, uint64_t type, uint64_t misc, uint64_t size)
{
	put_number(out, type, 4);
	put_number(out, misc, 2);
	put_number(out, size, 2);
}

void put_record(struct bytes *out, uint64_t type, uint64_t misc, struct bytes *body)
{
	size_t size = HEADER_SIZE + body->size;

	if (type > FIRST_SIMPLEPERF_RECORD)
		misc = size >> 16;
	else if (size > UINT16_MAX)
		die("a record of %zu bytes is too large", size);
	put_header(out, type, misc, size);
	put_bytes(out, body);
	free_bytes(body);
}

/* The line's value for `key`, or else the one that follows from the rest of the line. */
static uint64_t value_of(const struct recording *rec, const struct event *event, struct line *line,
			 const char *key)
{
	uint64_t fallback = 0;

	if (!strcmp(key, "identifier") || !strcmp(key, "id") || !strcmp(key, "stream"))
		return line_number(line, "id", event_id(rec, event, line_number(line, "cpu", 0)));
	if (!strcmp(key, "pid"))
		fallback = line_number(line, "tid", 0);
	else if (!strcmp(key, "ppid"))
		fallback = line_number(line, "ptid", 0);
	else if (!strcmp(key, "period") || !strcmp(key, "kind"))
		fallback = 1;
	return line_number(line, key, fallback);
}

/* `parts` ends in NULL. */
static void put_parts(const struct recording *rec, struct bytes *body, const struct event *event,
		      struct line *line, const char *const *parts)
{
	for (; *parts; parts++) {
		uint64_t value = value_of(rec, event, line, *parts);

		if (!(event->sample_type & sample_bit(*parts)))
			continue;
		if (strcmp(*parts, "tid") == 0) {
			put_number(body, value_of(rec, event, line, "pid"), 4);
			put_number(body, value, 4);
		} else if (strcmp(*parts, "cpu") == 0) {
			put_number(body, value, 4);
			put_zeros(body, 4);
		} else {
			put_number(body, value, 8);
		}
	}
}

static void finish_record(struct recording *rec, struct line *line, unsigned int type,
			  struct bytes *body)
{
	static const char *const trailer[] = { "tid", "time",       "id", "stream",
					       "cpu", "identifier", NULL };
	const struct event *event = find_event(rec, line_text(line, "event", NULL));

	uint64_t misc = line_flag(line, "kernel") ? MISC_KERNEL : MISC_USER;

	if (line_flag(line, "out") || line_flag(line, "exec"))
		misc |= MISC_OUT_OR_EXEC;
	if (line_flag(line, "preempted"))
		misc |= MISC_OUT_OR_EXEC | MISC_PREEMPTED;
	pad_to(body, 8);
	if (type < FIRST_USER_RECORD && (event->flags & FLAG_SAMPLE_ID_ALL))
		put_parts(rec, body, event, line, trailer);
	put_record(&rec->data, type, line_number(line, "misc", misc), body);
}

static void add_plain(struct recording *rec, struct line *line, const struct plain_record *record)
{
	const struct event *event = find_event(rec, line_text(line, "event", NULL));
	struct bytes body = new_bytes(rec);

	for (size_t i = 0; record->fields[i].key; i++) {
		const char *key = record->fields[i].key;

		if (record->fields[i].size)
			put_number(&body, value_of(rec, event, line, key), record->fields[i].size);
		else
			put_string(&body, line_text(line, key, ""));
	}
	finish_record(rec, line, record->type, &body);
}

static void put_counted_list(struct bytes *body, const char *list)
{
	size_t count_at = body->size;

	put_zeros(body, 8);
	set_number(body, count_at, put_list(body, list, 8), 8);
}

/* The counters are all ones, so that a reader that takes one for a size fails. */
static void put_counters(struct bytes *body, uint64_t format)
{
	size_t members = format & READ_GROUP ? 2 : 1;
	size_t words = members * (size_t)(1 + !!(format & READ_ID) + !!(format & READ_LOST)) +
		       !!(format & READ_ENABLED) + !!(format & READ_RUNNING);

	if (format & READ_GROUP)
		put_number(body, members, 8);
	memset(put_zeros(body, 8 * words), 0xff, 8 * words);
}

static void add_sample(struct recording *rec, struct line *line)
{
	static const char *const parts[] = { "identifier", "ip",     "tid", "time",   "addr",
					     "id",         "stream", "cpu", "period", NULL };
	const struct event *event = find_event(rec, line_word(line, 1));
	struct bytes body = new_bytes(rec);

	put_parts(rec, &body, event, line, parts);
	if (*line_text(line, "read", ""))
		put_list(&body, line_text(line, "read", ""), 8);
	else if (event->sample_type & sample_bit("read"))
		put_counters(&body, event->read_format);
	if (event->sample_type & sample_bit("callchain"))
		put_counted_list(&body, line_text(line, "stack", ""));
	if (event->sample_type & sample_bit("raw"))
		put_payload(rec, &body, event, line);
	put_list(&body, line_text(line, "tail", ""), 8);
	put_record(&rec->data, RECORD_SAMPLE, line_number(line, "misc", MISC_KERNEL), &body);
}

static void add_deferred_stack(struct recording *rec, struct line *line)
{
	struct bytes body = new_bytes(rec);

	put_number(&body, line_number(line, "cookie", 0), 8);
	put_counted_list(&body, line_text(line, "stack", ""));
	finish_record(rec, line, RECORD_DEFERRED_CALLCHAIN, &body);
}

static void add_id_index(struct recording *rec, struct line *line)
{
	struct bytes body = new_bytes(rec);

	put_number(&body, rec->event_count * rec->cpus, 8);
	for (size_t i = 0; i < rec->event_count; i++) {
		for (uint64_t cpu = 0; cpu < rec->cpus; cpu++) {
			put_number(&body, event_id(rec, &rec->events[i], cpu), 8);
			put_number(&body, cpu, 8);
			put_number(&body, cpu, 8);
			put_number(&body, line_number(line, "target", UINT64_MAX), 8);
		}
	}
	finish_record(rec, line, RECORD_ID_INDEX, &body);
}

/* The payload is zeros, which are damage to a reader that takes them for records. */
static void add_auxtrace(struct recording *rec, struct line *line)
{
	size_t length = line_number(line, "length", 0);
	struct bytes body = new_bytes(rec);

	put_number(&body, length, 8);
	put_zeros(&body, 32);
	finish_record(rec, line, RECORD_AUXTRACE, &body);
	put_zeros(&rec->data, length);
}

static void add_any_record(struct recording *rec, struct line *line)
{
	size_t length = line_number(line, "length", 0);

	put_header(&rec->data, line_number(line, "type", 0), 0,
		   line_number(line, "size", HEADER_SIZE + length));
	put_zeros(&rec->data, length);
}

bool add_record(struct recording *rec, struct line *line)
{
	const char *verb = line_word(line, 0);

	for (size_t i = 0; i < COUNT_OF(plain_records); i++) {
		if (strcmp(verb, plain_records[i].verb) == 0) {
			add_plain(rec, line, &plain_records[i]);
			return true;
		}
	}
	if (strcmp(verb, "sample") == 0)
		add_sample(rec, line);
	else if (strcmp(verb, "deferred") == 0)
		add_deferred_stack(rec, line);
	else if (strcmp(verb, "id_index") == 0)
		add_id_index(rec, line);
	else if (strcmp(verb, "auxtrace") == 0)
		add_auxtrace(rec, line);
	else if (strcmp(verb, "record") == 0)
		add_any_record(rec, line);
	else
		return false;
	return true;
}

/* Takes the records since the last `pack` out of the data, and returns them compressed. */
static struct bytes compress_records(struct recording *rec, ZSTD_EndDirective ending)
{
	size_t size = rec->data.size - rec->packed_size, room = ZSTD_compressBound(size) + 64;
	ZSTD_inBuffer in = { bytes_at(&rec->data, rec->packed_size, size), size, 0 };
	struct bytes packed = rec->unflushed;
	size_t held = packed.size;
	ZSTD_outBuffer out = { put_zeros(&packed, room), room, 0 };

	if (!rec->packer)
		rec->packer = ZSTD_createCCtx();
	if (!rec->packer || ZSTD_compressStream2(rec->packer, &out, &in, ending) != 0)
		die("cannot compress");
	packed.size = held + out.pos;
	rec->unflushed = (struct bytes){ 0 };
	rec->data.size = rec->packed_size;
	return packed;
}

static void put_piece(struct bytes *out, uint64_t type, const uint8_t *data, size_t size,
		      bool misframed)
{
	struct bytes body = { .big_endian = out->big_endian };

	if (type == RECORD_COMPRESSED2)
		put_number(&body, misframed ? UINT64_C(0xdeadbeefdeadbeef) : size, 8);
	put_data(&body, data, size);
	if (type == RECORD_COMPRESSED2 && !misframed)
		pad_to(&body, 8);
	put_record(out, type, 0, &body);
}

void pack_records(struct recording *rec, struct line *line)
{
	bool misframed = line_flag(line, "misframed");
	uint64_t type = line_number(line, "type", RECORD_COMPRESSED);
	size_t piece = line_number(line, "piece", misframed ? LARGEST_PIECE : 60000);
	struct bytes packed =
		compress_records(rec, line_flag(line, "end") ? ZSTD_e_end : ZSTD_e_flush);
	size_t start = rec->data.size, held = line_number(line, "hold", 0);

	if (held) {
		put_data(&rec->unflushed, bytes_at(&packed, packed.size - held, held), held);
		packed.size -= held;
	}
	for (size_t at = 0; at < packed.size; at += piece)
		put_piece(&rec->data, type, packed.data + at,
			  packed.size - at < piece ? packed.size - at : piece, misframed);
	if (misframed) {
		size_t whole = rec->data.size - start;

		if (packed.size <= LARGEST_PIECE)
			die("perf frames %zu bytes well; add noise", packed.size);
		/* perf sized the first record as if it were the only one. */
		set_number(&rec->data, start + 6, (whole + 7) / 8 * 8, 2);
		set_number(&rec->data, start + HEADER_SIZE, whole - COMPRESSED2_HEADER_SIZE, 8);
	}
	rec->packed_size = rec->data.size;
	free_bytes(&packed);
}
