// SPDX-License-Identifier: MIT
#include "perfetto/slices.h"

#include <inttypes.h>

#include "base/text.h"
#include "perfetto/annotations.h"
#include "perfetto/ids.h"
#include "perfetto/proto.h"

/* That is what a track's uuid has room for. */
#define MOST_TRACKS ((1U << 24) - 1)

enum {
	PACKET_SEQUENCE = 10,
	PACKET_TRACK_EVENT = 11,
	PACKET_TRACK = 60
};
enum {
	TRACK_UUID = 1,
	TRACK_NAME = 2,
	TRACK_THREAD = 4,
	TRACK_KEEP_APART = 9
};
enum {
	THREAD_PROCESS = 1,
	THREAD_ID = 2
};
enum {
	SLICE_TYPE = 9,
	SLICE_TRACK = 11,
	SLICE_CATEGORY = 22,
	SLICE_NAME = 23
};
enum {
	TYPE_BEGIN = 1,
	TYPE_END = 2
};

struct painter {
	const struct writer_setup *setup;
	struct packets *packets;
	const struct tracked_pair *pairs;
	bool keep_apart;

	uint32_t track_count;
	uint32_t owner;
	const struct thread *thread;
	size_t depth;
	struct call open[MOST_OPEN_CALLS];
};

static uint64_t current_track(const struct painter *painter)
{
	return track_uuid(painter->setup, TRACK_DURATIONS, painter->track_count);
}

static size_t begin_packet(struct painter *painter, uint64_t time)
{
	size_t packet = packets_begin_at(painter->packets, time);

	proto_number(&painter->packets->out, PACKET_SEQUENCE,
		     sequence_id(painter->setup, SEQUENCE_DURATIONS));
	return packet;
}

/* The time tells the trace processor which thread is meant, of all that had the id. */
static int write_track(struct painter *painter, uint64_t time)
{
	struct buffer *out = &painter->packets->out;
	size_t packet, track, start;

	if (++painter->track_count > MOST_TRACKS)
		return fail_limit(painter->setup->ctx, "threads with slices", MOST_TRACKS);
	packet = begin_packet(painter, time);
	track = proto_begin(out, PACKET_TRACK);
	proto_number(out, TRACK_UUID, current_track(painter));
	if (painter->owner & OWNER_CPU) {
		start = proto_begin(out, TRACK_NAME);
		buffer_printf(out, "Calls on CPU %" PRIu32, painter->owner & ~OWNER_CPU);
		if (painter->setup->options->machine_id)
			buffer_printf(out, " of machine %" PRIu32,
				      painter->setup->options->machine_id);
	} else {
		if (painter->keep_apart)
			proto_number(out, TRACK_KEEP_APART, 1);
		start = proto_begin(out, TRACK_THREAD);
		proto_number(out, THREAD_PROCESS,
			     painter->thread ? (uint32_t)painter->thread->process : painter->owner);
		proto_number(out, THREAD_ID, painter->owner);
	}
	proto_end(out, start);
	proto_end(out, track);
	return packets_end(painter->packets, packet);
}

static int end_slice(struct painter *painter)
{
	struct buffer *out = &painter->packets->out;
	size_t packet = begin_packet(painter, painter->open[--painter->depth].end);
	size_t event = proto_begin(out, PACKET_TRACK_EVENT);

	proto_number(out, SLICE_TYPE, TYPE_END);
	proto_number(out, SLICE_TRACK, current_track(painter));
	proto_end(out, event);
	return packets_end(painter->packets, packet);
}

static int end_all_slices(struct painter *painter)
{
	while (painter->depth)
		if (end_slice(painter) < 0)
			return -1;
	return 0;
}

static void put_key(struct buffer *out, const struct pair *pair, uint64_t key)
{
	for (size_t i = 0; pair->key_names && pair->key_names[i]; i++) {
		if (i == key) {
			buffer_put_text(out, pair->key_names[i]);
			return;
		}
	}
	buffer_put_decimal(out, (int64_t)key);
}

static void put_name(struct buffer *out, const struct writer_setup *setup, const struct pair *pair,
		     struct span entry)
{
	bool big_endian = setup->trace->big_endian;
	struct span label;
	uint64_t number;

	buffer_put_text(out, pair->name_prefix);
	buffer_put(out, pair->name.data, pair->name.size);
	if ((pair->traits & PAIR_NUMBERED) &&
	    field_number(pair->keys[SIDE_ENTRY], entry, big_endian, &number))
		put_key(out, pair, number);
	if (pair->label && field_bytes(pair->label, entry, big_endian, &label)) {
		size_t unlabelled = out->size;

		buffer_put_text(out, " ");
		if (pair->label->kind == FIELD_STRING)
			buffer_put(out, label.data, strnlen((const char *)label.data, label.size));
		else if (!put_function_name(out, setup, pair->label, label))
			out->size = unlabelled;
	}
}

static int begin_slice(struct painter *painter, uint64_t time, const struct call *call,
		       struct span payloads)
{
	const struct pair *pair = &painter->pairs[call->pair].pair;
	struct span entry = { payloads.data, call->entry_size }, exit = payloads;
	struct buffer *out = &painter->packets->out;
	size_t packet = begin_packet(painter, time), event = proto_begin(out, PACKET_TRACK_EVENT);
	size_t name;

	span_advance(&exit, entry.size);
	proto_number(out, SLICE_TYPE, TYPE_BEGIN);
	proto_number(out, SLICE_TRACK, current_track(painter));
	proto_bytes(out, SLICE_CATEGORY, span_of(pair->types[SIDE_ENTRY]->system));
	name = proto_begin(out, SLICE_NAME);
	put_name(out, painter->setup, pair, entry);
	proto_end(out, name);
	annotations_put(out, painter->setup, "entry", pair->types[SIDE_ENTRY]->format, entry);
	annotations_put(out, painter->setup, "exit", pair->types[SIDE_EXIT]->format, exit);
	proto_end(out, event);
	painter->open[painter->depth++] = *call;
	return packets_end(painter->packets, packet);
}

static bool is_certain(const struct painter *painter, const struct call *call)
{
	const struct tracked_pair *tracked = &painter->pairs[call->pair];

	/*
	 * Where both halves keep going missing, as through perf's filters, any call could be two.
	 * A few always may, as perf turns its events on and off one by one.
	 */
	if (MIN(tracked->missed_entries, tracked->missed_exits) > tracked->matched / 100)
		return false;
	/* What never recurses and keeps returning to one place has merely missed a return. */
	if (!call->outer || (call->repeats_site && !tracked->has_recursed))
		return true;
	for (size_t at = painter->depth; at--;)
		if (painter->open[at].serial == call->outer)
			return true;
	return false;
}

/* A call that takes no time, and comes just as another ends, is taken to be after that. */
static bool has_ended(const struct call *open, uint64_t time, const struct call *next)
{
	return open->end < time ||
	       (open->end == time && (next->outer != open->serial || next->end > time));
}

static int write_call(struct painter *painter, struct sort_key key, struct span item)
{
	const struct thread *thread =
		key.group & OWNER_CPU ? NULL : thread_at(painter->setup, key.group, key.key);
	struct call call;

	memcpy(&call, item.data, sizeof(call));
	span_advance(&item, sizeof(call));
	if (!painter->track_count || key.group != painter->owner || thread != painter->thread) {
		painter->owner = key.group;
		painter->thread = thread;
		if (end_all_slices(painter) < 0 || write_track(painter, key.key) < 0)
			return -1;
	}
	while (painter->depth && has_ended(&painter->open[painter->depth - 1], key.key, &call))
		if (end_slice(painter) < 0)
			return -1;
	/* A CPU's track has the calls of many threads, which need not nest. */
	if (!is_certain(painter, &call) || painter->depth == MOST_OPEN_CALLS ||
	    (painter->depth && painter->open[painter->depth - 1].end < call.end))
		return 0;
	return begin_slice(painter, key.key, &call, item);
}

static int write_calls(struct painter *painter, const struct sorter *calls,
		       struct sort_reader *reader)
{
	struct context *ctx = painter->setup->ctx;

	if (sorter_seek(ctx, calls, (struct sort_key){ 0 }, reader, KIB(64)) < 0)
		return -1;
	while (reader->has_item)
		if (write_call(painter, reader->key, reader->bytes) < 0 || checkpoint(ctx, 0) < 0 ||
		    sort_reader_advance(ctx, reader) < 0)
			return -1;
	return end_all_slices(painter);
}

int slices_write(struct packets *packets, const struct tracked_pair *pairs,
		 const struct sorter *calls, bool keep_apart)
{
	struct painter painter = { .setup = packets->setup,
				   .packets = packets,
				   .pairs = pairs,
				   .keep_apart = keep_apart };
	struct sort_reader reader = { 0 };
	int result = write_calls(&painter, calls, &reader);

	sort_reader_free(&reader);
	return result;
}
