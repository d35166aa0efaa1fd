// SPDX-License-Identifier: MIT
#include "perf/file/attrs.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/limits.h"

#define FLAGS_OFFSET 40
#define BRANCH_TYPE_OFFSET 72U
#define USER_REGISTERS_OFFSET 80U
#define CLOCK_OFFSET 92U
#define WIDEST_ID_RANGE (1U << 18)

enum flag {
	FLAG_INHERIT = 1,
	FLAG_FREQUENCY = 10,
	FLAG_SAMPLE_ID_ALL = 18,
	FLAG_CLOCK = 25,
	FLAG_CONTEXT_SWITCH = 26,
	FLAG_BACKWARD = 27
};

/* The flags are C bit-fields, which a big-endian compiler fills from the top of each byte. */
static bool has_flag(struct span attr, enum flag flag, bool big_endian)
{
	return attr.data[FLAGS_OFFSET + flag / 8] & (big_endian ? 0x80 >> flag % 8 : 1 << flag % 8);
}

/* The position of the next 8-byte field if it is present, else 0. */
static uint8_t place(uint64_t sample_type, uint64_t field, uint8_t *next)
{
	if (!(sample_type & field))
		return 0;
	*next += 8;
	return *next - 8;
}

static struct sample_layout lay_out_sample(uint64_t type)
{
	struct sample_layout layout;
	uint8_t next = RECORD_HEADER_SIZE, identifier = place(type, SAMPLE_IDENTIFIER, &next);

	layout.ip = place(type, SAMPLE_IP, &next);
	layout.tid = place(type, SAMPLE_TID, &next);
	layout.time = place(type, SAMPLE_TIME, &next);
	layout.addr = place(type, SAMPLE_ADDR, &next);
	layout.id = place(type, SAMPLE_ID, &next);
	place(type, SAMPLE_STREAM_ID, &next);
	layout.cpu = place(type, SAMPLE_CPU, &next);
	layout.period = place(type, SAMPLE_PERIOD, &next);
	layout.fixed_size = next;
	if (identifier)
		layout.id = identifier;
	return layout;
}

static struct trailer_layout lay_out_trailer(uint64_t type)
{
	struct trailer_layout layout;
	uint8_t next = 8, identifier = place(type, SAMPLE_IDENTIFIER, &next);

	layout.cpu = place(type, SAMPLE_CPU, &next);
	place(type, SAMPLE_STREAM_ID, &next);
	layout.id = place(type, SAMPLE_ID, &next);
	layout.time = place(type, SAMPLE_TIME, &next);
	layout.tid = place(type, SAMPLE_TID, &next);
	layout.size = next - 8;
	if (identifier)
		layout.id = identifier;
	return layout;
}

/*
 * struct perf_event_attr: u32 type, size; u64 config, sample_period, sample_type, read_format;
 * the flags; and at fixed places, as far as `size` reaches, the later members.
 */
int attrs_add(struct context *ctx, struct attrs *attrs, struct span bytes, bool big_endian)
{
	struct attr attr = {
		.type = load32(bytes.data, big_endian),
		.config = load64(bytes.data + 8, big_endian),
		.period = load64(bytes.data + 16, big_endian),
		.sample_type = load64(bytes.data + 24, big_endian),
		.read_format = load64(bytes.data + 32, big_endian),
		.by_frequency = has_flag(bytes, FLAG_FREQUENCY, big_endian),
		.inherit = has_flag(bytes, FLAG_INHERIT, big_endian),
		.context_switch = has_flag(bytes, FLAG_CONTEXT_SWITCH, big_endian),
		.counter = NO_INDEX,
		.backward = has_flag(bytes, FLAG_BACKWARD, big_endian),
		.has_clock =
			has_flag(bytes, FLAG_CLOCK, big_endian) && bytes.size >= CLOCK_OFFSET + 4,
	};

	if (attrs->all.count == LIMIT_ATTRS)
		return fail_limit(ctx, "recorded events (attrs)", LIMIT_ATTRS);
	if (attr.has_clock)
		attr.clock = (int32_t)load32(bytes.data + CLOCK_OFFSET, big_endian);
	if (bytes.size >= BRANCH_TYPE_OFFSET + 8)
		attr.branch_sample_type = load64(bytes.data + BRANCH_TYPE_OFFSET, big_endian);
	if (bytes.size >= USER_REGISTERS_OFFSET + 8)
		attr.user_registers = load64(bytes.data + USER_REGISTERS_OFFSET, big_endian);
	attrs->has_backward |= attr.backward;
	attrs->has_switches |= attr.context_switch;
	attr.sample = lay_out_sample(attr.sample_type);
	if (has_flag(bytes, FLAG_SAMPLE_ID_ALL, big_endian))
		attr.trailer = lay_out_trailer(attr.sample_type);
	return array_push(ctx, &attrs->all, attr);
}

int attrs_add_id(struct context *ctx, struct attrs *attrs, uint64_t attr, uint64_t id)
{
	struct sample_id sid = { .id = id, .attr = (uint32_t)attr, .cpu = NO_INDEX };
	uint32_t known = table_get(&attrs->by_id, id);

	if (attr >= attrs->all.count)
		return fail(ctx, ERROR_DAMAGED, "an id belongs to an event that was not recorded");
	if (known != NO_INDEX && id && attrs->ids.items[known].attr != attr)
		return fail(ctx, ERROR_DAMAGED, "two events have the id %" PRIu64, id);
	if (attrs->ids.count == LIMIT_IDS)
		return fail_limit(ctx, "event ids", LIMIT_IDS);
	/* A repeat takes a place too, so that the limit bounds the work as well as the memory. */
	if (array_push(ctx, &attrs->ids, sid) < 0)
		return -1;
	return known != NO_INDEX ? 0 : table_set(ctx, &attrs->by_id, id, attrs->ids.count - 1);
}

int attrs_add_ids(struct context *ctx, struct attrs *attrs, struct span ids, bool big_endian)
{
	for (; ids.size >= 8; span_advance(&ids, 8))
		if (attrs_add_id(ctx, attrs, attrs->all.count - 1, load64(ids.data, big_endian)) <
		    0)
			return -1;
	return 0;
}

/* ID_INDEX: u64 nr; { u64 id, idx, cpu, tid }[nr]; then perhaps { u64 machine_pid, vcpu }[nr]. */
int attrs_read_id_index(struct context *ctx, struct attrs *attrs, struct cursor body)
{
	uint64_t count = cursor_u64(&body);
	struct cursor entries = cursor_over(cursor_take_array(&body, count, 32), body.big_endian);

	if (body.overrun)
		return fail(ctx, ERROR_DAMAGED, "an id index is shorter than its count");
	for (uint64_t i = 0; i < count; i++) {
		struct sample_id *sid = attrs_find_id(attrs, cursor_u64(&entries));
		uint64_t guest_pid = cursor_u64(&body);
		uint32_t buffer, cpu, tid;

		cursor_u64(&body); /* vcpu */
		buffer = (uint32_t)cursor_u64(&entries);
		cpu = (uint32_t)cursor_u64(&entries);
		tid = (uint32_t)cursor_u64(&entries);
		if (!sid)
			continue;
		sid->cpu = cpu < LIMIT_CPUS ? cpu : NO_INDEX;
		sid->guest = guest_pid != 0;
		attrs->has_guests |= sid->guest;
		if (sid->guest) {
			attrs->plain.count = 0;
			continue;
		}
		attrs->all.items[sid->attr].target = tid == UINT32_MAX ? TARGET_CPUS : TARGET_TASKS;
		attrs->buffers = MAX(attrs->buffers, (uint32_t)(buffer + 1));
		attrs->buffers_are_per_cpu |= sid->cpu != NO_INDEX;
	}
	return 0;
}

bool attr_is_off_cpu(const struct attr *attr)
{
	return attr->type == TYPE_SOFTWARE && attr->config == SOFTWARE_BPF_OUTPUT &&
	       strcmp(attr->name, "offcpu-time") == 0;
}

static enum skip reason_to_skip(const struct attr *attr, bool other_samples)
{
	bool opaque = attr->type == TYPE_SOFTWARE &&
		      (attr->config == SOFTWARE_DUMMY || attr->config == SOFTWARE_BPF_OUTPUT);

	/* Until 6.16 perf gave all of these a made-up time, and kept no more than totals. */
	if (attr_is_off_cpu(attr) && other_samples && !(attr->sample_type & SAMPLE_RAW))
		return SKIP_OFF_CPU;
	if (attr->type != TYPE_TRACEPOINT && (!other_samples || (opaque && !attr_is_off_cpu(attr))))
		return SKIP_NOT_A_TRACEPOINT;
	if (attr->type == TYPE_TRACEPOINT && !attr_has_payloads(attr) && !other_samples)
		return SKIP_NO_PAYLOAD;
	return attr->sample.time ? SKIP_NONE : SKIP_NO_TIME_OR_CPU;
}

bool attrs_have_other_samples(const struct attrs *attrs)
{
	for (size_t i = 0; i < attrs->all.count; i++)
		if (reason_to_skip(&attrs->all.items[i], true) !=
		    reason_to_skip(&attrs->all.items[i], false))
			return true;
	return false;
}

static bool is_plain(const struct attr *attr)
{
	return attr_has_payloads(attr) && attr->skip == SKIP_NONE && attr->sample.cpu &&
	       !(attr->sample_type & (SAMPLE_READ | SAMPLE_CALLCHAIN | SAMPLE_AFTER_RAW));
}

static int index_plain_attrs(struct context *ctx, struct attrs *attrs)
{
	struct plain_attrs *plain = &attrs->plain;
	uint64_t first = UINT64_MAX, last = 0;

	if (attrs->all.count > 1) {
		plain->id_offset = attrs->all.items[0].sample.id;
		plain->id_mask = UINT64_MAX;
	}
	for (size_t i = 0; i < attrs->ids.count; i++) {
		first = MIN(first, attrs->ids.items[i].id & plain->id_mask);
		last = MAX(last, attrs->ids.items[i].id & plain->id_mask);
	}
	plain->first_id = MIN(first, last);
	if (attrs->has_guests || last - plain->first_id >= WIDEST_ID_RANGE)
		return 0;
	plain->by_id = allocate(ctx, (size_t)(last - plain->first_id) + 1, sizeof(struct attr *));
	if (!plain->by_id)
		return -1;
	plain->count = (size_t)(last - plain->first_id) + 1;
	for (size_t slot = 0; slot < plain->count; slot++) {
		const struct sample_id *sid = attrs_find_id(attrs, plain->first_id + slot);
		struct attr *attr = &attrs->all.items[sid ? sid->attr : 0];

		if ((!sid && plain->id_mask) || !is_plain(attr))
			continue;
		if (!plain->layout.fixed_size)
			plain->layout = attr->sample;
		if (memcmp(&attr->sample, &plain->layout, sizeof(plain->layout)) == 0)
			plain->by_id[slot] = attr;
	}
	return 0;
}

int attrs_seal(struct context *ctx, struct attrs *attrs, bool other_samples)
{
	uint8_t id_offset = attrs->all.items[0].sample.id;

	for (size_t i = 0; i < attrs->all.count; i++) {
		struct attr *attr = &attrs->all.items[i];

		if (i && (!id_offset || attr->sample.id != id_offset))
			return fail(ctx, ERROR_UNSUPPORTED,
				    "its samples do not say which event they are of; record with "
				    "`perf record --sample-identifier`");
		attr->skip = reason_to_skip(attr, other_samples);
	}
	return index_plain_attrs(ctx, attrs);
}

/* With the period in its samples, the kernel records every hit whatever -c says. */
bool attr_is_thinned(const struct attr *attr)
{
	return attr->type == TYPE_TRACEPOINT &&
	       (attr->by_frequency || (attr->period > 1 && !attr->sample.period));
}

const char *attr_sample_name(const struct attr *attr)
{
	static const char *const hardware[] = {
		"cycles",
		"instructions",
		"cache_references",
		"cache_misses",
		"branches",
		"branch_misses",
		"bus_cycles",
		"stalled_cycles_frontend",
		"stalled_cycles_backend",
		"ref_cycles",
	};
	static const char *const software[] = {
		"cpu_clock",        "task_clock",       "page_faults",
		"context_switches", "cpu_migrations",   "minor_faults",
		"major_faults",     "alignment_faults", "emulation_faults",
	};
	/* The high half of a hardware event's config names the PMU of a hybrid processor. */
	uint32_t event = (uint32_t)attr->config;

	if (attr->type == TYPE_HARDWARE && event < ARRAY_SIZE(hardware))
		return hardware[event];
	if (attr->type == TYPE_SOFTWARE && event < ARRAY_SIZE(software))
		return software[event];
	return attr->name[0] ? attr->name : "sample";
}

uint64_t attrs_samples(const struct attrs *attrs)
{
	uint64_t count = 0;

	for (size_t i = 0; i < attrs->all.count; i++)
		count += attrs->all.items[i].samples;
	return count;
}

bool attrs_have_borrowed_formats(const struct attrs *attrs)
{
	for (size_t i = 0; i < attrs->all.count; i++)
		if (attrs->all.items[i].format_is_borrowed)
			return true;
	return false;
}

void attrs_free(struct attrs *attrs)
{
	free(attrs->all.items);
	free(attrs->ids.items);
	free(attrs->plain.by_id);
	table_free(&attrs->by_id);
}
