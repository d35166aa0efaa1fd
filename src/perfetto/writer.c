// SPDX-License-Identifier: MIT
#include "perfetto/writer.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "perfetto/generic.h"
#include "perfetto/packets.h"
#include "perfetto/proto.h"
#include "perfetto/typed.h"

/* The trace processor refuses a file with a higher CPU. */
#define MOST_CPUS 1024U
#define BUNDLE_BYTES KIB(16)

enum {
	PACKET_BUNDLE = 1,
	PACKET_PROCESS_TREE = 2,
	PACKET_TIME = 8,
	PACKET_SYSTEM_INFO = 45,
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

struct perfetto {
	struct writer writer;
	const struct writer_setup *setup;
	struct context *ctx;
	const struct trace *trace;
	struct typed_plan *plans; /* by type index */
	struct buffer *bundles;   /* by CPU: the content of its next FtraceEventBundle */
	struct packets packets;
};

/* Where the recording names none, the switch's own format tells whether it has today's states. */
static const char *release_of(const struct selection *selection)
{
	const struct event_type *switches = selection_find(selection, "sched", "sched_switch");
	const char *release = selection->trace->machine.release;

	if (release[0] || !switches)
		return release;
	return memmem(switches->format->text.data, switches->format->text.size, "\"I\"", 3)
		       ? "4.14 or later"
		       : "";
}

/* The release decides how a switch's prev_state is read, and the machine the system calls' names.
 */
static int write_system_info(struct perfetto *writer)
{
	const struct machine *machine = &writer->trace->machine;
	struct buffer *out = &writer->packets.out;
	size_t packet = packets_begin(&writer->packets),
	       info = proto_begin(out, PACKET_SYSTEM_INFO);
	size_t utsname = proto_begin(out, SYSTEM_UTSNAME);

	proto_bytes(out, UTSNAME_SYSTEM, span_of("Linux"));
	proto_bytes(out, UTSNAME_RELEASE, span_of(release_of(writer->setup->selection)));
	proto_bytes(out, UTSNAME_MACHINE, span_of(machine->architecture));
	proto_end(out, utsname);
	proto_number(out, SYSTEM_CPUS, MIN(writer->trace->cpu_count, MOST_CPUS));
	if (writer->setup->options->machine_name)
		proto_bytes(out, SYSTEM_MACHINE_NAME,
			    span_of(writer->setup->options->machine_name));
	proto_end(out, info);
	return packets_end(&writer->packets, packet);
}

static int write_thread(struct perfetto *writer, const struct thread *thread, uint64_t time)
{
	struct span name = span_of(names_get(&writer->trace->names, thread->name));
	struct buffer *out = &writer->packets.out;
	size_t packet = packets_begin(&writer->packets), tree, entry;
	int64_t shifted;

	/* The pipeline refuses such a shift if it touches an event that is kept. */
	if (__builtin_add_overflow(time, writer->setup->time_shift, &shifted))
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
	return packets_end(&writer->packets, packet);
}

static int write_threads(struct perfetto *writer)
{
	const struct trace *trace = writer->trace;
	const struct event_type *births =
		selection_find(writer->setup->selection, "task", "task_newtask");
	bool shows_births = births && writer->plans[births->index].payload_number;
	uint64_t first = trace->first_time;
	for (size_t i = 0; i < trace->threads.count; i++) {
		const struct thread *thread = &trace->threads.items[i];

		/* Described before its task_newtask, a thread would appear twice. */
		if (thread->names_its_id &&
		    write_thread(writer, thread,
				 shows_births ? MAX(thread->alive_at, first) : first) < 0)
			return -1;
	}
	return 0;
}

static int write_bundle(struct perfetto *writer, uint32_t cpu)
{
	struct buffer *bundle = &writer->bundles[cpu];
	size_t packet;

	if (!bundle->size)
		return buffer_check(writer->ctx, bundle);
	proto_number(bundle, BUNDLE_CPU, cpu);
	if (buffer_check(writer->ctx, bundle) < 0)
		return -1;
	packet = packets_begin(&writer->packets);
	proto_bytes(&writer->packets.out, PACKET_BUNDLE, buffer_span(bundle));
	bundle->size = 0;
	return packets_end(&writer->packets, packet);
}

static int check_loadable(struct perfetto *writer, uint32_t cpu, uint64_t time)
{
	if (cpu >= MOST_CPUS)
		return fail(writer->ctx, ERROR_LIMIT,
			    "Perfetto cannot load events of CPU %" PRIu32
			    "; add --cpu 0-%u, or write a trace.dat",
			    cpu, MOST_CPUS - 1);
	if (time > INT64_MAX)
		return fail(writer->ctx, ERROR_TIME,
			    "Perfetto cannot load the time %" PRIu64
			    "; add a negative --time-offset",
			    time);
	return 0;
}

/* The flag says that events were lost before the bundle, which needs no event to carry it. */
static int write_loss(struct writer *base, const struct loss *loss)
{
	struct perfetto *writer = container_of(base, struct perfetto, writer);

	if (check_loadable(writer, loss->cpu, loss->time) < 0 ||
	    write_bundle(writer, loss->cpu) < 0)
		return -1;
	proto_number(&writer->bundles[loss->cpu], BUNDLE_LOST, 1);
	return 0;
}

static int write_tracepoint(struct writer *base, const struct event *event)
{
	struct perfetto *writer = container_of(base, struct perfetto, writer);
	const struct typed_plan *plan = &writer->plans[event->type->index];
	struct buffer *bundle = &writer->bundles[event->cpu];
	size_t start;

	if (check_loadable(writer, event->cpu, event->time) < 0)
		return -1;
	base->wanted_kernel_symbols |= event->type->format->symbol_need != SYMBOLS_NOT_NEEDED;
	start = proto_begin(bundle, BUNDLE_EVENT);
	proto_number(bundle, EVENT_TIME, event->time);
	proto_number(bundle, EVENT_TID, (uint32_t)event->tid);
	if (!plan->payload_number || !typed_put(bundle, plan, event, writer->trace->big_endian))
		generic_put(bundle, writer->setup, event);
	proto_end(bundle, start);
	return bundle->size >= BUNDLE_BYTES ? write_bundle(writer, event->cpu) : 0;
}

static int finish(struct writer *base)
{
	struct perfetto *writer = container_of(base, struct perfetto, writer);

	for (uint32_t cpu = 0; cpu < writer->trace->cpu_count; cpu++)
		if (write_bundle(writer, cpu) < 0)
			return -1;
	return packets_flush(&writer->packets);
}

static void free_writer(struct writer *base)
{
	struct perfetto *writer = container_of(base, struct perfetto, writer);

	for (uint32_t cpu = 0; writer->bundles && cpu < writer->trace->cpu_count; cpu++)
		buffer_free(&writer->bundles[cpu]);
	free(writer->bundles);
	free(writer->plans);
	buffer_free(&writer->packets.out);
	free(writer);
}

/* Perfetto gets no format text, so only fields that are unknown are in its way. */
static int check_formats(struct perfetto *writer)
{
	const struct event_types *types = &writer->trace->types;

	for (size_t i = 0; i < types->all.count; i++) {
		const struct event_type *type = types->all.items[i];

		if (writer->setup->selection->keeps_type[i] && type->samples && type->format &&
		    type->format->flaw &&
		    writer_replace_format(&writer->writer, writer->setup, type->format,
					  type->format->flaw) < 0)
			return -1;
	}
	return 0;
}

static struct writer *open_writer(const struct writer_setup *setup)
{
	struct context *ctx = setup->ctx;
	struct perfetto *writer = allocate(ctx, 1, sizeof(*writer));

	if (!writer)
		return NULL;
	*writer = (struct perfetto){
		.writer = { .tracepoint = write_tracepoint,
			    .loss = write_loss,
			    .finish = finish,
			    .free = free_writer },
		.setup = setup,
		.ctx = ctx,
		.trace = setup->trace,
		.packets = { .setup = setup },
		.plans = allocate(ctx, setup->trace->types.all.count, sizeof(*writer->plans)),
		.bundles = allocate(ctx, setup->trace->cpu_count, sizeof(*writer->bundles)),
	};
	if (writer->plans && writer->bundles && check_formats(writer) == 0) {
		typed_plan_all(ctx, setup->selection, writer->plans);
		if (write_system_info(writer) == 0 && write_threads(writer) == 0)
			return &writer->writer;
	}
	free_writer(&writer->writer);
	return NULL;
}

const struct writer_type perfetto_writer = {
	.name = "perfetto",
	.title = "Perfetto",
	.suffixes = (const char *const[]){ ".pftrace", ".perfetto-trace", ".perfetto", NULL },
	.takes = TAKES_MACHINE,
	.open = open_writer,
};
