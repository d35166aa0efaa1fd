// SPDX-License-Identifier: MIT
#include "perfetto/samples.h"

#include <stdlib.h>

#include "base/text.h"
#include "perfetto/ids.h"
#include "perfetto/proto.h"

enum {
	PACKET_SEQUENCE = 10,
	PACKET_SEQUENCE_FLAGS = 13,
	PACKET_DEFAULTS = 59,
	PACKET_PERF_SAMPLE = 66
};
enum {
	INCREMENTAL_STATE_CLEARED = 1,
	NEEDS_INCREMENTAL_STATE = 2
};
enum {
	DEFAULTS_PERF_SAMPLE = 12,
	SAMPLE_DEFAULTS_TIMEBASE = 1,
	TIMEBASE_NAME = 10
};
enum {
	SAMPLE_CPU = 1,
	SAMPLE_PID = 2,
	SAMPLE_TID = 3,
	SAMPLE_CALLSTACK = 4,
	SAMPLE_CPU_MODE = 5,
	SAMPLE_TIMEBASE_COUNT = 6
};
enum {
	MODE_KERNEL = 1,
	MODE_USER = 2
};

int samples_init(struct samples *samples, struct packets *packets)
{
	const struct writer_setup *setup = packets->setup;

	*samples = (struct samples){ .packets = packets };
	samples->sessions =
		allocate(setup->ctx, setup->trace->types.all.count, sizeof(*samples->sessions));
	return samples->sessions ? callstacks_init(&samples->stacks, setup) : -1;
}

static int open_session(struct samples *samples, struct perf_session *session)
{
	const struct writer_setup *setup = samples->packets->setup;

	session->sequence = SEQUENCE_FIRST_SAMPLES + samples->session_count++;
	session->totals = allocate(setup->ctx, setup->trace->cpu_count, sizeof(*session->totals));
	return session->totals ? 0 : -1;
}

/* The defaults name the session's event, and are cleared with the tables. */
static int clear_sequence(struct samples *samples, struct perf_session *session, const char *name)
{
	struct buffer *out = &samples->packets->out;
	size_t packet = packets_begin(samples->packets), defaults, of_samples, timebase;

	session->generation = samples->stacks.generation;
	proto_number(out, PACKET_SEQUENCE, sequence_id(samples->packets->setup, session->sequence));
	proto_number(out, PACKET_SEQUENCE_FLAGS, INCREMENTAL_STATE_CLEARED);
	defaults = proto_begin(out, PACKET_DEFAULTS);
	of_samples = proto_begin(out, DEFAULTS_PERF_SAMPLE);
	timebase = proto_begin(out, SAMPLE_DEFAULTS_TIMEBASE);
	proto_bytes(out, TIMEBASE_NAME, span_of(name));
	proto_end(out, timebase);
	proto_end(out, of_samples);
	proto_end(out, defaults);
	return packets_end(samples->packets, packet);
}

/* A tracepoint's mode shows only where it has a kernel stack. */
static void put_mode(struct buffer *out, const struct event *event)
{
	if (event->type->kind == EVENT_SAMPLE)
		proto_number(out, SAMPLE_CPU_MODE,
			     event->detail->in_kernel ? MODE_KERNEL : MODE_USER);
	else if (event->detail->kernel.depth)
		proto_number(out, SAMPLE_CPU_MODE, MODE_KERNEL);
}

static int write_row(struct samples *samples, const struct event *event, int32_t process,
		     const struct event_detail *stacks)
{
	struct perf_session *session = &samples->sessions[event->type->index];
	const struct writer_setup *setup = samples->packets->setup;
	struct buffer *out = &samples->packets->out;
	size_t packet, sample;
	uint32_t callstack;

	if (callstacks_trim(&samples->stacks) < 0 ||
	    (!session->totals && open_session(samples, session) < 0) ||
	    (session->generation != samples->stacks.generation &&
	     clear_sequence(samples, session, event->type->name) < 0))
		return -1;
	session->written++;
	session->totals[event->cpu] +=
		event->type->kind == EVENT_SAMPLE ? event->detail->period : 1;
	packet = packets_begin_at(samples->packets, event->time);
	proto_number(out, PACKET_SEQUENCE, sequence_id(setup, session->sequence));
	proto_number(out, PACKET_SEQUENCE_FLAGS, NEEDS_INCREMENTAL_STATE);
	if (callstacks_intern(&samples->stacks, stacks, session->sequence, out, &callstack) < 0)
		return -1;
	sample = proto_begin(out, PACKET_PERF_SAMPLE);
	proto_number(out, SAMPLE_CPU, MIN(cpu_number(setup->trace, event->cpu), MOST_CPUS - 1));
	proto_number(out, SAMPLE_PID, (uint32_t)process);
	proto_number(out, SAMPLE_TID, (uint32_t)event->tid);
	proto_number(out, SAMPLE_CALLSTACK, callstack);
	put_mode(out, event);
	proto_number(out, SAMPLE_TIMEBASE_COUNT, session->totals[event->cpu]);
	proto_end(out, sample);
	return packets_end(samples->packets, packet);
}

static int write_ip(struct samples *samples, const struct event *event, int32_t process)
{
	struct event_detail stacks = { .space = event->detail->space };

	*(event->detail->in_kernel ? &stacks.kernel : &stacks.user) =
		(struct stack){ .frames = &event->detail->ip, .depth = 1 };
	return write_row(samples, event, process, &stacks);
}

int samples_write(struct samples *samples, const struct event *event, int32_t process)
{
	const struct event_detail *detail = event->detail;

	samples->kernel_stacks += detail->kernel.depth != 0;
	samples->user_stacks += detail->user.depth != 0;
	if (detail->kernel.depth || detail->user.depth)
		return write_row(samples, event, process, detail);
	return event->type->kind == EVENT_SAMPLE ? write_ip(samples, event, process) : 0;
}

void samples_free(struct samples *samples)
{
	if (!samples->sessions)
		return;
	for (size_t i = 0; i < samples->packets->setup->trace->types.all.count; i++)
		free(samples->sessions[i].totals);
	free(samples->sessions);
	callstacks_free(&samples->stacks);
}
