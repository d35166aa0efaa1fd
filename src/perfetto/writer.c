// SPDX-License-Identifier: MIT
#include "perfetto/writer.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "perfetto/generic.h"
#include "perfetto/proto.h"
#include "perfetto/typed.h"

/* The trace processor refuses a file with a higher CPU. */
#define MOST_CPUS 1024U
#define BUNDLE_BYTES KIB(16)
#define WRITE_BYTES KIB(256)

enum {
	TRACE_PACKET = 1
};
enum {
	PACKET_BUNDLE = 1,
	PACKET_PROCESS_TREE = 2,
	PACKET_TIME = 8,
	PACKET_SYSTEM_INFO = 45,
	PACKET_MACHINE_ID = 98,
};
enum {
	SYSTEM_UTSNAME = 1,
	SYSTEM_CPUS = 8,
	SYSTEM_MACHINE_NAME = 17
};
enum {
	UTSNAME_SYSTEM = 1,
	UTSNAME_RELEASE = 3,
	UTSNAME_MACHINE = 4
};
enum {
	TREE_PROCESS = 1,
	TREE_THREAD = 2
};
enum {
	PROCESS_ID = 1,
	PROCESS_PARENT = 2,
	PROCESS_COMMAND = 3
};
enum {
	THREAD_ID = 1,
	THREAD_NAME = 2,
	THREAD_PROCESS = 3
};
enum {
	BUNDLE_CPU = 1,
	BUNDLE_EVENT = 2,
	BUNDLE_LOST = 3
};
/* There is a field for common_flags too, but the trace processor makes a second row of it. */
enum {
	EVENT_TIME = 1,
	EVENT_TID = 2
};

struct writer {
	struct sink sink;
	struct context *ctx;
	const struct trace *trace;
	struct output *output;
	struct perfetto_options options;
	struct typed_plan *plans; /* by format index */
	struct buffer *bundles;   /* by CPU: the content of its next FtraceEventBundle */
	struct buffer packets;
};

static size_t begin_packet(struct writer *writer)
{
	size_t start = proto_begin(&writer->packets, TRACE_PACKET);

	if (writer->options.machine_id)
		proto_number(&writer->packets, PACKET_MACHINE_ID, writer->options.machine_id);
	return start;
}

static int write_packets(struct writer *writer)
{
	struct span bytes = buffer_span(&writer->packets);

	if (buffer_check(writer->ctx, &writer->packets) < 0)
		return -1;
	writer->packets.size = 0;
	return output_write(writer->ctx, writer->output, bytes, writer->output->size);
}

static int end_packet(struct writer *writer, size_t start)
{
	proto_end(&writer->packets, start);
	return writer->packets.size >= WRITE_BYTES ? write_packets(writer) : 0;
}

/* Where the recording names none, the switch's own format tells whether it has today's states. */
static const char *release_of(const struct trace *trace)
{
	const struct format *switches = formats_selected(&trace->formats, "sched", "sched_switch");

	if (trace->machine.release[0] || !switches)
		return trace->machine.release;
	return memmem(switches->text.data, switches->text.size, "\"I\"", 3) ? "4.14 or later" : "";
}

/* The release decides how a switch's prev_state is read, and the machine the system calls' names.
 */
static int write_system_info(struct writer *writer)
{
	const struct machine *machine = &writer->trace->machine;
	struct buffer *out = &writer->packets;
	size_t packet = begin_packet(writer), info = proto_begin(out, PACKET_SYSTEM_INFO);
	size_t utsname = proto_begin(out, SYSTEM_UTSNAME);

	proto_bytes(out, UTSNAME_SYSTEM, span_of("Linux"));
	proto_bytes(out, UTSNAME_RELEASE, span_of(release_of(writer->trace)));
	proto_bytes(out, UTSNAME_MACHINE, span_of(machine->architecture));
	proto_end(out, utsname);
	proto_number(out, SYSTEM_CPUS, MIN(writer->trace->cpu_count, MOST_CPUS));
	if (writer->options.machine_name)
		proto_bytes(out, SYSTEM_MACHINE_NAME, span_of(writer->options.machine_name));
	proto_end(out, info);
	return end_packet(writer, packet);
}

static int write_thread(struct writer *writer, const struct thread *thread, uint64_t time)
{
	struct span name = span_of(names_get(&writer->trace->names, thread->name));
	struct buffer *out = &writer->packets;
	size_t packet = begin_packet(writer), tree, entry;
	int64_t shifted;

	/* The flow refuses such a shift if it touches an event that is kept. */
	if (__builtin_add_overflow(time, writer->options.time_shift, &shifted))
		shifted = INT64_MAX;
	proto_number(out, PACKET_TIME, (uint64_t)MAX(shifted, 0));
	tree = proto_begin(out, PACKET_PROCESS_TREE);
	if (thread->tid == thread->process) {
		entry = proto_begin(out, TREE_PROCESS);
		proto_number(out, PROCESS_ID, (uint32_t)thread->tid);
		proto_number(out, PROCESS_PARENT, (uint32_t)thread->parent);
		if (name.size)
			proto_bytes(out, PROCESS_COMMAND, name);
		proto_end(out, entry);
	}
	entry = proto_begin(out, TREE_THREAD);
	proto_number(out, THREAD_ID, (uint32_t)thread->tid);
	if (name.size)
		proto_bytes(out, THREAD_NAME, name);
	proto_number(out, THREAD_PROCESS, (uint32_t)thread->process);
	proto_end(out, entry);
	proto_end(out, tree);
	return end_packet(writer, packet);
}

static int write_threads(struct writer *writer)
{
	const struct trace *trace = writer->trace;
	const struct format *births = formats_selected(&trace->formats, "task", "task_newtask");
	bool shows_births = births && writer->plans[births->index].payload_number;
	uint64_t first, last;

	if (!trace_time_span(trace, &first, &last))
		first = 0;
	for (size_t i = 0; i < trace->threads.count; i++) {
		const struct thread *thread = &trace->threads.items[i];

		/* Described before its task_newtask, a thread would appear twice. */
		if (write_thread(writer, thread,
				 shows_births ? MAX(thread->alive_at, first) : first) < 0)
			return -1;
	}
	return 0;
}

static int write_bundle(struct writer *writer, uint32_t cpu)
{
	struct buffer *bundle = &writer->bundles[cpu];
	size_t packet;

	if (!bundle->size)
		return buffer_check(writer->ctx, bundle);
	proto_number(bundle, BUNDLE_CPU, cpu);
	if (buffer_check(writer->ctx, bundle) < 0)
		return -1;
	packet = begin_packet(writer);
	proto_bytes(&writer->packets, PACKET_BUNDLE, buffer_span(bundle));
	bundle->size = 0;
	return end_packet(writer, packet);
}

static int write_event(struct sink *sink, const struct event *event)
{
	struct writer *writer = container_of(sink, struct writer, sink);
	const struct typed_plan *plan = &writer->plans[event->format->index];
	struct buffer *bundle = &writer->bundles[event->cpu];
	size_t start;

	if (event->cpu >= MOST_CPUS)
		return fail(writer->ctx, ERROR_LIMIT,
			    "Perfetto cannot load events of CPU %" PRIu32
			    "; add --cpu 0-%u, or write a trace.dat",
			    event->cpu, MOST_CPUS - 1);
	if (event->time > INT64_MAX)
		return fail(writer->ctx, ERROR_TIME,
			    "Perfetto cannot load the time %" PRIu64
			    "; add a negative --time-offset",
			    event->time);
	if (event->lost) {
		if (write_bundle(writer, event->cpu) < 0)
			return -1;
		proto_number(bundle, BUNDLE_LOST, 1);
	}
	/* The carrier of trailing loss has done its job: a bundle needs no event to be flagged. */
	if (event->format->origin != FORMAT_TRACEPOINT)
		return 0;
	start = proto_begin(bundle, BUNDLE_EVENT);
	proto_number(bundle, EVENT_TIME, event->time);
	proto_number(bundle, EVENT_TID, (uint32_t)event->tid);
	if (!plan->payload_number || !typed_put(bundle, plan, event, writer->trace->big_endian))
		generic_put(bundle, writer->trace, event);
	proto_end(bundle, start);
	return bundle->size >= BUNDLE_BYTES ? write_bundle(writer, event->cpu) : 0;
}

static int finish(struct sink *sink)
{
	struct writer *writer = container_of(sink, struct writer, sink);

	for (uint32_t cpu = 0; cpu < writer->trace->cpu_count; cpu++)
		if (write_bundle(writer, cpu) < 0)
			return -1;
	return write_packets(writer);
}

static void free_writer(struct sink *sink)
{
	struct writer *writer = container_of(sink, struct writer, sink);

	for (uint32_t cpu = 0; writer->bundles && cpu < writer->trace->cpu_count; cpu++)
		buffer_free(&writer->bundles[cpu]);
	free(writer->bundles);
	free(writer->plans);
	buffer_free(&writer->packets);
	free(writer);
}

struct sink *perfetto_writer_new(struct context *ctx, const struct trace *trace,
				 struct output *output, const struct perfetto_options *options)
{
	struct writer *writer = allocate(ctx, 1, sizeof(*writer));

	if (!writer)
		return NULL;
	*writer = (struct writer){
		.sink = { write_event, finish, free_writer },
		.ctx = ctx,
		.trace = trace,
		.output = output,
		.options = *options,
		.plans = allocate(ctx, trace->formats.all.count, sizeof(*writer->plans)),
		.bundles = allocate(ctx, trace->cpu_count, sizeof(*writer->bundles)),
	};
	if (writer->plans && writer->bundles) {
		typed_plan_all(ctx, trace, options->omissions, writer->plans);
		if (write_system_info(writer) == 0 && write_threads(writer) == 0)
			return &writer->sink;
	}
	free_writer(&writer->sink);
	return NULL;
}
