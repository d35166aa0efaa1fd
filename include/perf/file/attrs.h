// SPDX-License-Identifier: MIT
/* The events that were recorded, the layout of their samples, and the ids that tell them apart. */
#ifndef PERF_FILE_ATTRS_H
#define PERF_FILE_ATTRS_H

#include "base/memory.h"
#include "base/table.h"
#include "perf/abi.h"
#include "trace/event_types.h"

#define ATTR_LEAST_SIZE 64U
#define ATTR_NAME_SIZE 64

/* Why a sample is not converted. */
enum skip {
	SKIP_NONE,
	SKIP_NOT_A_TRACEPOINT,
	SKIP_NO_PAYLOAD,
	SKIP_NO_TIME_OR_CPU,
	SKIP_GUEST,
	SKIP_OFF_CPU,
	SKIP_COUNT
};

/* What perf was told to watch. */
enum target {
	TARGET_UNKNOWN,
	TARGET_CPUS,
	TARGET_TASKS
};

/* Offsets from the start of a sample record; 0 for a field that it lacks. */
struct sample_layout {
	uint8_t ip, tid, time, addr, id, cpu, period;
	uint8_t fixed_size;
};

/* Distances from the end of any other record; 0 for a field that it lacks. */
struct trailer_layout {
	uint8_t tid, time, id, cpu;
	uint8_t size;
};

struct attr {
	uint32_t type;
	uint64_t config;
	uint64_t period; /* or the frequency */
	uint64_t sample_type;
	uint64_t read_format;
	uint64_t branch_sample_type;
	uint64_t user_registers; /* sample_regs_user */
	bool by_frequency;
	bool inherit;
	bool context_switch;
	bool backward;
	bool has_clock;
	int32_t clock;
	char name[ATTR_NAME_SIZE]; /* as typed; may be empty */
	struct sample_layout sample;
	struct trailer_layout trailer;

	enum target target;
	enum skip skip;
	struct event_type *event_type; /* NULL if its format is missing, or it is skipped */
	const struct format *format;   /* that of `event_type`, at hand for each sample */
	bool format_is_borrowed;
	uint32_t counter; /* among the trace's counters; NO_INDEX if it is not converted */
	uint64_t samples; /* that are converted */
	bool is_kept;     /* by --event */
};

/* One opening of an event, on a CPU or a task. */
struct sample_id {
	uint64_t id;
	uint32_t attr;
	uint32_t cpu; /* NO_INDEX if unknown, or any */
	bool guest;
};

/*
 * Nearly all samples are of a tracepoint with a time, a CPU and nothing of variable size but the
 * payload. Such "plain" attrs are found by id without hashing: the kernel counts ids up.
 */
struct plain_attrs {
	struct attr **by_id; /* from `first_id` on; NULL for an attr that is not plain */
	uint64_t first_id;
	size_t count;
	size_t id_offset;
	uint64_t id_mask;            /* 0 where there is one attr, and so no need of ids */
	struct sample_layout layout; /* of them all, to be read before the attr is found */
};

/* Zeroed, it is empty. */
struct attrs {
	ARRAY(struct attr) all;
	ARRAY(struct sample_id) ids;
	struct table by_id;
	bool has_guests;
	bool has_switches; /* some attr asks for context-switch records */
	bool has_backward; /* buffers that were overwritten, as by --overwrite */
	uint64_t buffers;  /* how many perf had, by the id index; 0 if unknown */
	bool buffers_are_per_cpu;
	struct plain_attrs plain;
};

/* `bytes` holds at least ATTR_LEAST_SIZE. */
MUST_CHECK int attrs_add(struct context *ctx, struct attrs *attrs, struct span bytes,
			 bool big_endian);
MUST_CHECK int attrs_add_id(struct context *ctx, struct attrs *attrs, uint64_t attr, uint64_t id);
/* Gives the attr that was added last an array of ids. */
MUST_CHECK int attrs_add_ids(struct context *ctx, struct attrs *attrs, struct span ids,
			     bool big_endian);
/* Takes in an ID_INDEX record. Doing so twice is harmless. */
MUST_CHECK int attrs_read_id_index(struct context *ctx, struct attrs *attrs, struct cursor body);
/* Checks that samples can be told apart, and decides which are skipped. There is at least one. */
MUST_CHECK int attrs_seal(struct context *ctx, struct attrs *attrs, bool other_samples);
/* Whether --samples makes a difference to any of the events. */
bool attrs_have_other_samples(const struct attrs *attrs);
/* Whether the kernel wrote a sample for only some of the tracepoint's hits. */
bool attr_is_thinned(const struct attr *attr);
/* Whether its samples are converted as a tracepoint's events, and not as mere samples. */
static inline bool attr_has_payloads(const struct attr *attr)
{
	return attr->type == TYPE_TRACEPOINT && (attr->sample_type & SAMPLE_RAW);
}

/* Whether the trace misses something if its records are lost. */
static inline bool attr_feeds_trace(const struct attr *attr)
{
	return attr->skip == SKIP_NONE || attr->context_switch ||
	       (attr->type == TYPE_SOFTWARE && attr->config == SOFTWARE_DUMMY);
}

/* Whether it is the event of `perf record --off-cpu`. */
bool attr_is_off_cpu(const struct attr *attr);
/* What follows "perf_" in the name of the event that its samples become. */
const char *attr_sample_name(const struct attr *attr);
/* Of those that are converted. */
uint64_t attrs_samples(const struct attrs *attrs);
bool attrs_have_borrowed_formats(const struct attrs *attrs);
void attrs_free(struct attrs *attrs);

static inline struct sample_id *attrs_find_id(const struct attrs *attrs, uint64_t id)
{
	uint32_t index = table_get(&attrs->by_id, id);

	return index == NO_INDEX ? NULL : &attrs->ids.items[index];
}

#endif
