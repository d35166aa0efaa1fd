// SPDX-License-Identifier: MIT
#include "perf/records/sample.h"

static size_t bytes_for(uint64_t read_format, uint64_t fields)
{
	return 8 * (size_t)__builtin_popcountll(read_format & fields);
}

/* struct read_format: for a group u64 nr; two times; each counter's value, id and lost. */
static struct span take_counters(struct cursor *cursor, uint64_t read_format)
{
	const uint8_t *start = cursor->rest.data;
	uint64_t counters = read_format & READ_GROUP ? cursor_u64(cursor) : 1;

	cursor_take(cursor, bytes_for(read_format, READ_ENABLED | READ_RUNNING));
	cursor_take_array(cursor, counters, 8 + bytes_for(read_format, READ_ID | READ_LOST));
	return (struct span){ start, (size_t)(cursor->rest.data - start) };
}

/* About what is left of a record for `--call-graph dwarf,65528`. */
#define LARGEST_DUMP KIB(60)

static int fail_short(struct context *ctx)
{
	return fail(ctx, ERROR_DAMAGED, "a sample is shorter than its fields");
}

static int take_payload(struct context *ctx, struct sample *sample, struct cursor *cursor)
{
	const struct attr *attr = sample->attr;
	uint16_t type;

	sample->payload = cursor_take(cursor, cursor_u32(cursor));
	if (sample->payload.size < COMMON_SIZE)
		return fail(ctx, ERROR_DAMAGED, "a sample's payload does not fit its record");
	/* A size that has grown would swallow the records that follow. */
	if (cursor->rest.size >= 8 && !(attr->sample_type & SAMPLE_AFTER_RAW))
		return fail(ctx, ERROR_DAMAGED, "a sample is longer than its fields");
	type = load16(sample->payload.data + COMMON_TYPE_OFFSET, cursor->big_endian);
	if (type != attr->config)
		return fail(ctx, ERROR_DAMAGED,
			    "a sample of tracepoint %" PRIu64 " has the payload of tracepoint %u",
			    attr->config, type);
	return 0;
}

/* u64 nr; perhaps u64 hw_idx; { u64 from, to, flags }[nr]; perhaps u64 counters[nr]. */
static void skip_branch_stack(struct cursor *cursor, uint64_t branch_sample_type)
{
	uint64_t branches = cursor_u64(cursor);

	cursor_take(cursor, bytes_for(branch_sample_type, BRANCH_HW_INDEX));
	cursor_take_array(cursor, branches, 24 + bytes_for(branch_sample_type, BRANCH_COUNTERS));
}

/*
 * u64 abi, and unless that is 0, the registers; u64 size, and unless that is 0, char data[size] and
 * u64 dyn_size. A sample in which these make no sense loses only its user stack.
 */
static void take_user_state(struct cursor *cursor, const struct attr *attr,
			    struct sample_extras *extras)
{
	struct cursor rest = *cursor;
	struct span registers, stack = { 0 };
	uint64_t abi, filled = 0;

	if (attr->sample_type & SAMPLE_BRANCH_STACK)
		skip_branch_stack(&rest, attr->branch_sample_type);
	abi = cursor_u64(&rest);
	registers = cursor_take(&rest, bytes_for(attr->user_registers, UINT64_MAX));
	if (attr->sample_type & SAMPLE_STACK_USER)
		stack = cursor_take(&rest, cursor_u64(&rest));
	if (stack.size)
		filled = cursor_u64(&rest);
	if (rest.overrun || (abi != REGS_ABI_32 && abi != REGS_ABI_64))
		return;
	extras->is_32_bit = abi == REGS_ABI_32;
	extras->user_registers = registers;
	extras->user_stack = (struct span){ stack.data, (size_t)MIN(filled, stack.size) };
	extras->dump_could_grow = filled >= stack.size && stack.size < LARGEST_DUMP;
	*cursor = rest;
}

/*
 * What BPF wrote when a thread came back: u64 ids, period, nr, ips[nr], cgroup. The totals
 * that perf adds at its exit have made-up times at the very end of time.
 */
static int take_off_cpu(struct context *ctx, struct cursor raw, const struct sample *sample,
			struct sample_extras *extras)
{
	if (sample->time > INT64_MAX)
		return SKIP_OFF_CPU;
	extras->off_cpu = cursor_take(&raw, 16);
	extras->callchain = cursor_take_array(&raw, cursor_u64(&raw), 8);
	return raw.overrun ? fail_short(ctx) : SKIP_NONE;
}

/*
 * `perf inject -s` replaces every sched_switch by a copy that has the time of the wake-up, the
 * delay as its period, and zeros for its first four bytes. In a trace these would be false
 * switches.
 */
static int explain_bad_payload(struct context *ctx, const struct sample *sample, struct span bytes,
			       bool big_endian)
{
	const struct attr *attr = sample->attr;

	if (attr->samples || !attr->sample.period || sample->payload.size < COMMON_SIZE ||
	    load32(sample->payload.data, big_endian) ||
	    load64(bytes.data + attr->sample.period, big_endian) <= 1)
		return -1;
	return fail(ctx, ERROR_UNSUPPORTED,
		    "`perf inject -s` has moved its switches to other times; convert the recording "
		    "that it was made from");
}

static int take_variable_fields(struct context *ctx, struct span bytes, bool big_endian,
				struct sample *sample, struct sample_extras *extras)
{
	struct cursor cursor = cursor_over(bytes, big_endian);
	const struct attr *attr = sample->attr;
	struct span raw = { 0 };

	cursor_take(&cursor, attr->sample.fixed_size);
	if (attr->sample_type & SAMPLE_READ)
		extras->counters = take_counters(&cursor, attr->read_format);
	if (attr->sample_type & SAMPLE_CALLCHAIN)
		extras->callchain = cursor_take_array(&cursor, cursor_u64(&cursor), 8);
	if (cursor.overrun)
		return fail_short(ctx);
	if (attr_has_payloads(attr) && take_payload(ctx, sample, &cursor) < 0)
		return explain_bad_payload(ctx, sample, bytes, big_endian);
	if (!attr_has_payloads(attr) && (attr->sample_type & SAMPLE_RAW))
		raw = cursor_take(&cursor, cursor_u32(&cursor));
	if (attr->sample_type & SAMPLE_REGS_USER)
		take_user_state(&cursor, attr, extras);
	sample->used = (struct span){ bytes.data, bytes.size - cursor.rest.size };
	if (unlikely(attr->type == TYPE_SOFTWARE) && attr_is_off_cpu(attr))
		return take_off_cpu(ctx, cursor_over(raw, big_endian), sample, extras);
	return SKIP_NONE;
}

/*
 * SAMPLE, each as far as sample_type has it: u64 identifier, ip; u32 pid, tid; u64 time, addr, id,
 * stream_id; u32 cpu, res; u64 period; struct read_format values; u64 nr, ips[nr]; u32 size,
 * char data[size]; and the fields that follow the payload.
 */
int sample_decode(struct context *ctx, const struct attrs *attrs, struct span bytes,
		  bool big_endian, struct sample *sample, struct sample_extras *extras)
{
	uint64_t id = sample_id_of(attrs, bytes, big_endian);
	const struct sample_id *sid = attrs_find_id(attrs, id);
	struct attr *attr = &attrs->all.items[sid ? sid->attr : 0];

	if (!sid && id && attrs->all.count > 1)
		return fail(ctx, ERROR_DAMAGED,
			    "a sample has the id %" PRIu64 ", which no event has", id);
	if (bytes.size < attr->sample.fixed_size)
		return fail_short(ctx);
	*sample = (struct sample){ .attr = attr, .cpu = NO_CPU };
	*extras = (struct sample_extras){ 0 };
	if (attr->skip != SKIP_NONE)
		return (int)attr->skip;
	/* A tracepoint that fires while a guest runs is still the host's. */
	if ((sid && sid->guest) ||
	    (attr->type != TYPE_TRACEPOINT && misc_is_guest(record_misc(bytes.data, big_endian))))
		return SKIP_GUEST;
	sample->time = load64(bytes.data + attr->sample.time, big_endian);
	if (attr->sample.cpu) {
		sample->cpu = load32(bytes.data + attr->sample.cpu, big_endian);
		if (sample->cpu >= LIMIT_CPUS)
			return fail(ctx, ERROR_DAMAGED,
				    "a sample is on CPU %u, and the limit is %u CPUs", sample->cpu,
				    LIMIT_CPUS);
	} else if (sid && sid->cpu != NO_INDEX) {
		sample->cpu = sid->cpu;
	}
	return take_variable_fields(ctx, bytes, big_endian, sample, extras);
}

/*
 * struct sample_id, as far as sample_type has it: u32 pid, tid; u64 time, id, stream_id; u32 cpu,
 * res; u64 identifier.
 */
struct trailer trailer_decode(const struct attrs *attrs, struct cursor body)
{
	struct trailer trailer = { .cpu = NO_INDEX, .ids = { -1, -1 } };
	struct trailer_layout layout = attrs->all.items[0].trailer;
	const uint8_t *end = body.rest.data + body.rest.size;

	if (layout.id && layout.id <= body.rest.size)
		trailer.sid = attrs_find_id(attrs, load64(end - layout.id, body.big_endian));
	/* The trailer of a record that perf made up is zero or junk, and so is its id. */
	if (!trailer.sid && attrs->all.count > 1)
		return trailer;
	if (trailer.sid)
		layout = attrs->all.items[trailer.sid->attr].trailer;
	if (layout.size > body.rest.size)
		return trailer;
	if (layout.tid) {
		trailer.ids.pid = (int32_t)load32(end - layout.tid, body.big_endian);
		trailer.ids.tid = (int32_t)load32(end - layout.tid + 4, body.big_endian);
	}
	if (layout.time)
		trailer.time = load64(end - layout.time, body.big_endian);
	if (layout.cpu)
		trailer.cpu = load32(end - layout.cpu, body.big_endian);
	else if (trailer.sid)
		trailer.cpu = trailer.sid->cpu;
	if (trailer.cpu >= LIMIT_CPUS)
		trailer.cpu = NO_INDEX;
	return trailer;
}
