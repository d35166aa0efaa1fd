/* SPDX-License-Identifier: MIT */
/* The recording that build-recording puts together. */
#ifndef TOOLS_RECORDING_H
#define TOOLS_RECORDING_H

#include <zstd.h>

#include "script.h"

#define MOST_EVENTS 16
#define MOST_FIELDS 16
#define FEATURE_COUNT 256
#define COMMON_FIELDS_SIZE 8
#define TYPE_TRACEPOINT 2
#define FLAG_FREQUENCY (1U << 10)
#define FLAG_SAMPLE_ID_ALL (1U << 18)
#define FLAG_USE_CLOCK_ID (1U << 25)
#define FLAG_CONTEXT_SWITCH (1U << 26)
#define FLAG_WRITE_BACKWARD (1U << 27)

enum record_type {
	RECORD_SAMPLE = 9,
	RECORD_DEFERRED_CALLCHAIN = 22,
	RECORD_ATTR = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_ID_INDEX = 69,
	RECORD_AUXTRACE = 71,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
	RECORD_SIMPLEPERF_KALLSYMS = 32769,
	RECORD_SIMPLEPERF_SPLIT = 32772,
	RECORD_SIMPLEPERF_SPLIT_END = 32773,
	RECORD_SIMPLEPERF_TRACING_DATA = 32777,
};

enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOST = 3,
	FEATURE_RELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCHITECTURE = 6,
	FEATURE_CPUS = 7,
	FEATURE_COMMAND_LINE = 11,
	FEATURE_EVENT_NAMES = 12,
	FEATURE_CLOCK_RESOLUTION = 23,
	FEATURE_DIRECTORY = 24,
	FEATURE_COMPRESSED = 27,
	FEATURE_CLOCK_DATA = 29,
	FEATURE_SIMPLEPERF_META = 129,
};

struct field {
	char key[64]; /* ".NAME", as a sample's line has it */
	size_t offset;
	size_t size;
	size_t element_size;
	bool is_text;
	bool is_dynamic;
};

/* One attr, with its format if it has one of its own. */
struct event {
	const char *name;
	const char *system; /* NULL without a format */
	const char *print;
	const char *whole_format;
	struct bytes field_lines;
	struct field fields[MOST_FIELDS];
	size_t field_count;
	size_t payload_size;
	uint64_t type;
	uint64_t config;
	uint64_t period;
	uint64_t sample_type;
	uint64_t read_format;
	uint64_t flags;
};

struct recording {
	struct line machine; /* how to lay the file out, which is read last */
	bool big_endian;
	size_t long_size;
	uint64_t cpus;
	uint64_t clock_id;
	uint64_t first_id;
	struct event events[MOST_EVENTS];
	size_t event_count;
	struct bytes features[FEATURE_COUNT];
	struct bytes kallsyms;
	struct bytes printk;
	struct bytes data;
	size_t packed_size; /* `pack` leaves this much of the data alone */
	ZSTD_CCtx *packer;
	struct bytes unflushed; /* compressed, and held back until the next `pack` */
	uint64_t noise;
};

static inline struct bytes new_bytes(const struct recording *rec)
{
	return (struct bytes){ .big_endian = rec->big_endian };
}

/* events.c */
void add_event(struct recording *rec, struct line *line);
void add_field(struct recording *rec, struct line *line);
struct event *find_event(struct recording *rec, const char *name);
uint64_t event_id(const struct recording *rec, const struct event *event, uint64_t cpu);
/* The bit of sample_type for a part such as "time". */
uint64_t sample_bit(const char *part);
void put_payload(struct recording *rec, struct bytes *out, const struct event *event,
		 struct line *line);
void put_tracing_data(struct recording *rec, struct bytes *out);

/* records.c */
/* Empties `body`. */
void put_record(struct bytes *out, uint64_t type, uint64_t misc, struct bytes *body);
/* Returns false if the line's verb is no record. */
bool add_record(struct recording *rec, struct line *line);
void pack_records(struct recording *rec, struct line *line);

/* forms.c */
void put_recording(struct recording *rec, struct bytes *out);

#endif
