// SPDX-License-Identifier: MIT
#include "perfetto/writer.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "base/warning.h"
#include "perfetto/bundles.h"
#include "perfetto/calls/slices.h"
#include "perfetto/cuts.h"
#include "perfetto/lifetimes.h"
#include "perfetto/stacks/samples.h"
#include "perfetto/tracks.h"

enum {
	PACKET_SYSTEM_INFO = 45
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

struct perfetto {
	struct writer writer;
	const struct writer_setup *setup;
	const struct trace *trace;
	struct typed_plan *plans; /* by type index */
	const struct event_type *newtask;
	const struct event_type *rename;
	const struct event_type *sys_enter; /* these two are set where a call may be cut */
	const struct event_type *sys_exit;
	struct packets packets;
	struct bundles bundles;
	struct lifetimes lifetimes;
	struct samples samples;
	struct counter_tracks counters;
	struct slices *slices;
	struct cuts cuts;
	bool has_switches; /* typed, or as stints */
	bool has_loss_track;
	uint64_t added_switches;
};

static struct perfetto *perfetto_of(struct writer *writer)
{
	return container_of(writer, struct perfetto, writer);
}

/* It only finds what the breaks cut. */
static bool is_dry_run(const struct perfetto *writer)
{
	return writer->writer.end_dry_run != NULL;
}

static int check_loadable(struct perfetto *writer, uint32_t cpu, uint64_t time)
{
	if (cpu >= MOST_FTRACE_CPUS && !trace_cpu_is_lane(writer->trace, cpu))
		return fail(writer->setup->ctx, ERROR_LIMIT,
			    "Perfetto cannot load events of CPU %" PRIu32
			    "; add --cpu 0-%u, or write a trace.dat",
			    cpu, MOST_FTRACE_CPUS - 1);
	if (shifted_time(writer->setup, time) > INT64_MAX)
		return fail(writer->setup->ctx, ERROR_TIME,
			    "Perfetto cannot load the time %" PRIu64
			    "; add a negative --time-offset",
			    time);
	return 0;
}

/* What tracepoints and other samples have in common. */
static int write_event(struct perfetto *writer, const struct event *event)
{
	const struct thread *thread =
		lifetimes_mention(&writer->lifetimes, event->tid, event->time);

	if (check_loadable(writer, event->cpu, event->time) < 0)
		return -1;
	if (!event->detail)
		return 0;
	writer->writer.outcome.wanted_kernel_symbols |=
		event->detail->kernel.depth || event->detail->in_kernel;
	if (samples_write(&writer->samples, event, thread ? thread->process : event->tid) < 0)
		return -1;
	return counter_tracks_write(&writer->counters, &writer->packets, event);
}

/*
 * Notes the second thread that a typed event mentions. Returns false if the event would mislead
 * in that form: an entry whose exit may be lost, or the wake-up of a thread that would then stay
 * runnable for ever, or across a break.
 */
static bool admit_typed(struct perfetto *writer, const struct event *event)
{
	const struct format *format = event->type->format;
	const struct field *field = format->subject_tid;
	uint64_t tid;

	if (event->type == writer->sys_enter)
		return !cuts_include(&writer->cuts, CUT_CALL, event->tid, event->time);
	if (event->type == writer->newtask || event->type == writer->rename)
		field = format_field(format, "pid", FIELD_NUMBER);
	if (!field || !field_number(field, event->payload, writer->trace->big_endian, &tid))
		return true;
	if (writer->writer.stint && format->role == ROLE_WAKEUP &&
	    (!writer_gets_later_stint(writer->setup, (int32_t)tid, event->time) ||
	     cuts_include(&writer->cuts, CUT_STATE, (int32_t)tid, event->time)))
		return false;
	if (event->type == writer->newtask)
		lifetimes_see_newtask(&writer->lifetimes, (int32_t)tid, event->time);
	else
		lifetimes_mention(&writer->lifetimes, (int32_t)tid, event->time);
	return true;
}

static int write_tracepoint(struct writer *base, const struct event *event)
{
	struct perfetto *writer = perfetto_of(base);
	const struct typed_plan *plan = &writer->plans[event->type->index];

	if (is_dry_run(writer))
		return event->type == writer->sys_enter || event->type == writer->sys_exit
			       ? cuts_note(&writer->cuts, CUT_CALL, event->tid, event->time)
			       : 0;
	base->outcome.wanted_kernel_symbols |=
		event->type->format->symbol_need != SYMBOLS_NOT_NEEDED;
	if (write_event(writer, event) < 0 || slices_see_event(writer->slices, event) < 0)
		return -1;
	return bundles_add_event(&writer->bundles, event,
				 plan->payload_number && admit_typed(writer, event) ? plan : NULL);
}

static int write_sample(struct writer *base, const struct event *event)
{
	struct perfetto *writer = perfetto_of(base);

	return is_dry_run(writer) ? 0 : write_event(writer, event);
}

/* What added switches and gaps say comes again as stints. */
static int count_switch(struct writer *base, const struct context_switch *change)
{
	struct perfetto *writer = perfetto_of(base);

	writer->added_switches += !is_dry_run(writer);
	return check_loadable(writer, change->cpu, change->time);
}

static int check_gap(struct writer *base, const struct gap *gap)
{
	return check_loadable(perfetto_of(base), gap->cpu, gap->time);
}

static int write_stint(struct writer *base, const struct stint *stint)
{
	struct perfetto *writer = perfetto_of(base);
	struct stint shown = *stint;
	bool has_length = stint->since < stint->until;

	if (is_dry_run(writer))
		return has_length ? cuts_note(&writer->cuts, CUT_STATE, stint->tid, stint->since)
				  : 0;
	/* No state can be ended at a break, so one that reaches there is never begun. */
	if (stint->tid != IDLE_THREAD && stint->end_state != STATE_RUNNING &&
	    stint->end_state != STATE_DEAD &&
	    cuts_include(&writer->cuts, CUT_STATE, stint->tid, stint->until))
		shown.end_state = STATE_UNKNOWN;
	if (!has_length && shown.end_state == STATE_UNKNOWN)
		return 0;
	return lifetimes_write_stint(&writer->lifetimes, &shown);
}

/* The flag of a bundle tells neither when events were lost nor how many. */
static int mark_loss(struct perfetto *writer, const struct loss *loss)
{
	uint64_t track = track_uuid(writer->setup, TRACK_LOSS, 0);
	char name[64];

	if (!writer->has_loss_track && tracks_declare(&writer->packets, track, "Lost events") < 0)
		return -1;
	writer->has_loss_track = true;
	snprintf(name, sizeof(name), "%" PRIu64 " lost on CPU %" PRIu32, loss->count,
		 cpu_number(writer->trace, loss->cpu));
	return tracks_mark_instant(&writer->packets, track, loss->time, "loss", name);
}

static int write_loss(struct writer *base, const struct loss *loss)
{
	struct perfetto *writer = perfetto_of(base);

	if (is_dry_run(writer))
		return 0;
	if (check_loadable(writer, loss->cpu, loss->time) < 0 || mark_loss(writer, loss) < 0)
		return -1;
	return bundles_add_loss(&writer->bundles, loss->cpu);
}

static int end_dry_run(struct writer *base)
{
	base->end_dry_run = NULL;
	return 0;
}

/* The names are those of the events that a trace.dat would get. */
static int count_added(struct perfetto *writer)
{
	const struct event_types *types = &writer->trace->types;
	const struct added_count counts[] = {
		{ "kernel_stack", writer->samples.kernel_stacks },
		{ "user_stack", writer->samples.user_stacks },
		{ "perf_counter", writer->counters.written },
		{ "sched_switch", writer->added_switches },
	};

	for (size_t i = 0; i < types->all.count; i++)
		if (types->all.items[i]->kind == EVENT_SAMPLE &&
		    writer_count_added(&writer->writer, writer->setup, types->all.items[i]->name,
				       writer->samples.sessions[i].written) < 0)
			return -1;
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
		if (writer_count_added(&writer->writer, writer->setup, counts[i].name,
				       counts[i].count) < 0)
			return -1;
	return 0;
}

static int finish(struct writer *base)
{
	struct perfetto *writer = perfetto_of(base);
	const struct trace *trace = writer->trace;
	bool may_run_unseen =
		writer->has_switches && selection_lacks_cpus(writer->setup->selection);

	if (trace->lane_count && cpu_number(trace, trace->cpu_count - 1) >= MOST_FTRACE_CPUS)
		add_warning(writer->setup->ctx, WARNING_SWITCH_GENERIC,
			    "Perfetto has too few CPUs for %" PRIu32
			    " lanes, so the last ones share one, or have no slices; "
			    "record with `perf record --sample-cpu`",
			    trace->lane_count);
	if (bundles_finish(&writer->bundles) < 0 || slices_write(writer->slices) < 0 ||
	    lifetimes_write(&writer->lifetimes, !may_run_unseen) < 0 || count_added(writer) < 0)
		return -1;
	frame_cache_count(&writer->samples.frames.cache);
	return packets_finish(&writer->packets);
}

static void free_writer(struct writer *base)
{
	struct perfetto *writer = perfetto_of(base);

	slices_free(writer->slices);
	cuts_free(&writer->cuts);
	counter_tracks_free(&writer->counters);
	samples_free(&writer->samples);
	lifetimes_free(&writer->lifetimes);
	bundles_free(&writer->bundles);
	packets_free(&writer->packets);
	free(writer->plans);
	free(base->outcome.added.items);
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

static bool has_thread_that_ends_in_exec(const struct threads *threads)
{
	for (size_t i = 0; i < threads->all.count; i++)
		if (threads->all.items[i].ends_in_exec)
			return true;
	return false;
}

static void plan_events(struct perfetto *writer)
{
	const struct trace *trace = writer->trace;
	const struct selection *selection = writer->setup->selection;
	const struct event_type *recorded = selection_find(selection, "sched", "sched_switch");
	const struct event_type *entry = selection_find(selection, "raw_syscalls", "sys_enter");

	writer->newtask = selection_find(selection, "task", "task_newtask");
	writer->rename = selection_find(selection, "task", "task_rename");
	typed_plan_all(writer->setup->ctx, selection, writer->plans);
	writer->has_switches = selection_adds_switches(selection) ||
			       (recorded && writer->plans[recorded->index].payload_number);
	/* A typed sched_switch cannot follow an added one, end at a break, or begin at --time. */
	if (writer->has_switches && (trace->added_switches || trace_has_breaks(trace) ||
				     selection->filter->start > trace->first_time)) {
		if (recorded)
			writer->plans[recorded->index] = (struct typed_plan){ 0 };
		writer->writer.stint = write_stint;
	}
	if (entry && writer->plans[entry->index].payload_number &&
	    (trace_has_breaks(trace) || has_thread_that_ends_in_exec(&trace->threads))) {
		writer->sys_enter = entry;
		writer->sys_exit = selection_find(selection, "raw_syscalls", "sys_exit");
	}
	if (writer->sys_enter || (writer->writer.stint && trace_has_breaks(trace)))
		writer->writer.end_dry_run = end_dry_run;
	writer->writer.stack_cache = &writer->samples.frames.cache;
	writer->writer.needs_foresight = writer->writer.stint || writer->writer.end_dry_run;
}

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

/* The release decides how prev_state is read, and the architecture the names of system calls. */
static int write_system_info(struct packets *packets)
{
	const struct writer_setup *setup = packets->setup;
	struct buffer *out = &packets->out;
	size_t packet = packets_begin(packets), info = proto_begin(out, PACKET_SYSTEM_INFO);
	size_t utsname = proto_begin(out, SYSTEM_UTSNAME);

	proto_bytes(out, UTSNAME_SYSTEM, span_of("Linux"));
	proto_bytes(out, UTSNAME_RELEASE, span_of(release_of(setup->selection)));
	proto_bytes(out, UTSNAME_MACHINE, span_of(setup->trace->machine.architecture));
	proto_end(out, utsname);
	proto_number(out, SYSTEM_CPUS, MIN(trace_real_cpu_count(setup->trace), MOST_FTRACE_CPUS));
	if (setup->options->machine_name)
		proto_bytes(out, SYSTEM_MACHINE_NAME, span_of(setup->options->machine_name));
	proto_end(out, info);
	return packets_end(packets, packet);
}

static int prepare(struct perfetto *writer)
{
	packets_init(&writer->packets, writer->setup);
	if (!writer->plans || check_formats(writer) < 0 ||
	    bundles_init(&writer->bundles, &writer->packets) < 0 ||
	    lifetimes_init(&writer->lifetimes, &writer->packets) < 0 ||
	    samples_init(&writer->samples, &writer->packets) < 0)
		return -1;
	plan_events(writer);
	writer->slices = slices_new(&writer->packets, writer->plans);
	return writer->slices ? write_system_info(&writer->packets) : -1;
}

static struct writer *open_writer(const struct writer_setup *setup)
{
	struct perfetto *writer = allocate(setup->ctx, 1, sizeof(*writer));

	if (!writer)
		return NULL;
	*writer = (struct perfetto){
		.writer = { .tracepoint = write_tracepoint,
			    .sample = write_sample,
			    .context_switch = count_switch,
			    .gap = check_gap,
			    .loss = write_loss,
			    .finish = finish,
			    .free = free_writer },
		.setup = setup,
		.trace = setup->trace,
		.cuts.setup = setup,
		.plans =
			allocate(setup->ctx, setup->trace->types.all.count, sizeof(*writer->plans)),
	};
	if (prepare(writer) == 0)
		return &writer->writer;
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
