// SPDX-License-Identifier: MIT
#include "perfetto/writer.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "perfetto/bundles.h"
#include "perfetto/counter_tracks.h"
#include "perfetto/cut_calls.h"
#include "perfetto/durations.h"
#include "perfetto/ids.h"
#include "perfetto/samples.h"
#include "perfetto/schedule.h"
#include "perfetto/system_info.h"
#include "perfetto/tracks.h"

/* A dry run is made only if the trace needs what it finds. */
enum pass {
	PASS_SURVEY, /* for the schedule and the breaks */
	PASS_CUT_CALLS,
	PASS_WRITE
};

struct perfetto {
	struct writer writer;
	const struct writer_setup *setup;
	const struct trace *trace;
	struct typed_plan *plans; /* by type index */
	const struct event_type *newtask;
	const struct event_type *rename;
	struct packets packets;
	struct bundles bundles;
	struct threads threads;
	struct samples samples;
	struct counter_tracks counters;
	struct durations *durations;
	struct schedule *schedule; /* NULL where typed switches tell all, or nothing does */
	bool has_switches;         /* of either kind */
	struct cut_calls cut_calls;
	enum pass pass;
	bool has_loss_track;
	uint64_t added_switches;
};

static struct perfetto *perfetto_of(struct writer *writer)
{
	return container_of(writer, struct perfetto, writer);
}

static int check_loadable(struct perfetto *writer, uint32_t cpu, uint64_t time)
{
	if (cpu >= MOST_FTRACE_CPUS && !trace_cpu_is_lane(writer->trace, cpu))
		return fail(writer->setup->ctx, ERROR_LIMIT,
			    "Perfetto cannot load events of CPU %" PRIu32
			    "; add --cpu 0-%u, or write a trace.dat",
			    cpu, MOST_FTRACE_CPUS - 1);
	if (time > INT64_MAX)
		return fail(writer->setup->ctx, ERROR_TIME,
			    "Perfetto cannot load the time %" PRIu64
			    "; add a negative --time-offset",
			    time);
	return 0;
}

/* What tracepoints and other samples have in common. */
static int write_event(struct perfetto *writer, const struct event *event)
{
	const struct thread *thread;

	if (check_loadable(writer, event->cpu, event->time) < 0 ||
	    (writer->schedule && schedule_see_event(writer->schedule, event) < 0))
		return -1;
	thread = threads_mention(&writer->threads, event->tid, event->time);
	if (!event->detail)
		return 0;
	writer->writer.wanted_kernel_symbols |= event->detail->kernel.depth != 0;
	if (samples_write(&writer->samples, event, thread ? thread->process : event->tid) < 0)
		return -1;
	return counter_tracks_write(&writer->counters, event);
}

/*
 * Notes the second thread that a typed event mentions. Returns false if the event would mislead
 * in that form: an entry whose exit may be lost, or the wake-up of a thread that would then stay
 * runnable for ever.
 */
static bool admit_typed(struct perfetto *writer, const struct event *event)
{
	const struct format *format = event->type->format;
	const struct field *field = format->subject_tid;
	uint64_t tid;

	if (event->type == writer->cut_calls.entry)
		return !cut_calls_include(&writer->cut_calls, event);
	if (event->type == writer->newtask || event->type == writer->rename)
		field = format_field(format, "pid", FIELD_NUMBER);
	if (!field || !field_number(field, event->payload, writer->trace->big_endian, &tid))
		return true;
	if (writer->schedule && format->role == ROLE_WAKEUP &&
	    !schedule_runs_later(writer->schedule, (int32_t)tid, event->time))
		return false;
	if (event->type == writer->newtask)
		threads_see_newtask(&writer->threads, (int32_t)tid, event->time);
	else
		threads_mention(&writer->threads, (int32_t)tid, event->time);
	return true;
}

static int survey_tracepoint(struct perfetto *writer, const struct event *event)
{
	if (writer->pass == PASS_CUT_CALLS)
		return cut_calls_survey(writer->setup->ctx, &writer->cut_calls, event);
	if (writer->schedule)
		schedule_survey_event(writer->schedule, event);
	if (writer->cut_calls.entry)
		breaks_see_event(&writer->cut_calls.breaks, event->cpu, event->time);
	return 0;
}

/* For a loss or a gap, in any pass. */
static int see_break(struct perfetto *writer, uint32_t cpu, uint64_t time)
{
	if (writer->pass == PASS_WRITE)
		return durations_see_break(writer->durations, cpu, time);
	if (writer->pass == PASS_SURVEY && writer->cut_calls.entry)
		return breaks_add(writer->setup->ctx, &writer->cut_calls.breaks, cpu, time);
	return 0;
}

static int write_tracepoint(struct writer *base, const struct event *event)
{
	struct perfetto *writer = perfetto_of(base);
	const struct typed_plan *plan = &writer->plans[event->type->index];

	if (writer->pass != PASS_WRITE)
		return survey_tracepoint(writer, event);
	base->wanted_kernel_symbols |= event->type->format->symbol_need != SYMBOLS_NOT_NEEDED;
	if (write_event(writer, event) < 0 || durations_see_event(writer->durations, event) < 0)
		return -1;
	return bundles_add_event(&writer->bundles, event,
				 plan->payload_number && admit_typed(writer, event) ? plan : NULL);
}

static int write_sample(struct writer *base, const struct event *event)
{
	struct perfetto *writer = perfetto_of(base);

	base->wanted_kernel_symbols |= event->detail->in_kernel;
	return writer->pass == PASS_WRITE ? write_event(writer, event) : 0;
}

static int write_switch(struct writer *base, const struct context_switch *change)
{
	struct perfetto *writer = perfetto_of(base);

	if (writer->pass != PASS_WRITE) {
		if (writer->pass == PASS_SURVEY)
			schedule_survey_switch(writer->schedule, change);
		return check_loadable(writer, change->cpu, change->time);
	}
	writer->added_switches++;
	return schedule_see_switch(writer->schedule, change);
}

static int write_gap(struct writer *base, const struct gap *gap)
{
	struct perfetto *writer = perfetto_of(base);

	/* Beside added switches, a gap mostly means that others ran, and breaks no call. */
	if (check_loadable(writer, gap->cpu, gap->time) < 0 ||
	    (!writer->trace->added_switches && see_break(writer, gap->cpu, gap->time) < 0))
		return -1;
	return writer->pass == PASS_WRITE && writer->schedule
		       ? schedule_see_gap(writer->schedule, gap)
		       : 0;
}

/* The flag of a bundle tells neither when events were lost nor how many. */
static int mark_loss(struct perfetto *writer, const struct loss *loss)
{
	uint64_t track = track_uuid(writer->setup, TRACK_LOSS, 0);
	char name[64];

	if (!writer->has_loss_track &&
	    tracks_declare(&writer->packets, track, "Lost events", false) < 0)
		return -1;
	writer->has_loss_track = true;
	snprintf(name, sizeof(name), "%" PRIu64 " lost on CPU %" PRIu32, loss->count,
		 cpu_number(writer->trace, loss->cpu));
	return tracks_mark_instant(&writer->packets, track, loss->time, "loss", name);
}

static int write_loss(struct writer *base, const struct loss *loss)
{
	struct perfetto *writer = perfetto_of(base);

	if (see_break(writer, loss->cpu, loss->time) < 0)
		return -1;
	if (writer->pass != PASS_WRITE)
		return 0;
	if (check_loadable(writer, loss->cpu, loss->time) < 0 || mark_loss(writer, loss) < 0 ||
	    (writer->schedule && schedule_see_loss(writer->schedule, loss) < 0))
		return -1;
	/*
	 * The flag means a hole before the events that follow, and a loss at the end leaves none.
	 * Scripts rely on it even so where the trace is of one file.
	 */
	if (loss->is_at_end && writer->trace->is_joined)
		return 0;
	return bundles_add_loss(&writer->bundles, loss->cpu);
}

static int end_dry_run(struct writer *base)
{
	struct perfetto *writer = perfetto_of(base);

	if (writer->pass == PASS_SURVEY && writer->cut_calls.entry) {
		writer->pass = PASS_CUT_CALLS;
		return breaks_seal(writer->setup->ctx, &writer->cut_calls.breaks);
	}
	writer->pass = PASS_WRITE;
	base->end_dry_run = NULL;
	return 0;
}

static int report_added(struct perfetto *writer, const char *name, uint64_t count)
{
	return count ? array_push(writer->setup->ctx, &writer->writer.added,
				  (struct added_count){ name, count })
		     : 0;
}

/* The names are those of the events that a trace.dat would get. */
static int report_all_added(struct perfetto *writer)
{
	const struct event_types *types = &writer->trace->types;

	for (size_t i = 0; i < types->all.count; i++)
		if (types->all.items[i]->kind == EVENT_SAMPLE &&
		    report_added(writer, types->all.items[i]->name,
				 writer->samples.sessions[i].written) < 0)
			return -1;
	if (report_added(writer, "kernel_stack", writer->samples.kernel_stacks) < 0 ||
	    report_added(writer, "user_stack", writer->samples.user_stacks) < 0 ||
	    report_added(writer, "perf_counter", writer->counters.written) < 0)
		return -1;
	return report_added(writer, "sched_switch", writer->added_switches);
}

static int finish(struct writer *base)
{
	struct perfetto *writer = perfetto_of(base);
	bool may_run_unseen =
		writer->has_switches && selection_lacks_cpus(writer->setup->selection);

	if ((writer->schedule && schedule_finish(writer->schedule) < 0) ||
	    bundles_finish(&writer->bundles) < 0 || durations_finish(writer->durations) < 0 ||
	    threads_write(&writer->threads, !may_run_unseen) < 0 ||
	    stack_cache_count(&writer->samples.stacks.cache) < 0 || report_all_added(writer) < 0)
		return -1;
	return packets_finish(&writer->packets);
}

static void free_writer(struct writer *base)
{
	struct perfetto *writer = perfetto_of(base);

	durations_free(writer->durations);
	cut_calls_free(&writer->cut_calls);
	schedule_free(writer->schedule);
	counter_tracks_free(&writer->counters);
	samples_free(&writer->samples);
	threads_free(&writer->threads);
	bundles_free(&writer->bundles);
	packets_free(&writer->packets);
	free(writer->plans);
	free(base->added.items);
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

/* A typed sched_switch can neither follow an added one nor end its slice at a gap. */
static int plan_events(struct perfetto *writer)
{
	const struct selection *selection = writer->setup->selection;
	const struct event_type *recorded = selection_find(selection, "sched", "sched_switch");
	const struct event_type *added = writer->trace->added_switches;

	writer->newtask = selection_find(selection, "task", "task_newtask");
	writer->rename = selection_find(selection, "task", "task_rename");
	typed_plan_all(writer->setup->ctx, selection, writer->plans);
	writer->has_switches = (added && selection->keeps_type[added->index]) ||
			       (recorded && writer->plans[recorded->index].payload_number);
	if (!writer->has_switches || !writer->trace->has_gaps)
		return 0;
	if (recorded)
		writer->plans[recorded->index] = (struct typed_plan){ 0 };
	writer->schedule = schedule_new(&writer->threads);
	return writer->schedule ? 0 : -1;
}

static int plan_dry_runs(struct perfetto *writer)
{
	const struct selection *selection = writer->setup->selection;
	const struct event_type *entry = selection_find(selection, "raw_syscalls", "sys_enter");
	bool cuts_calls = entry && writer->plans[entry->index].payload_number &&
			  trace_has_breaks(writer->trace);

	if (writer->schedule || cuts_calls) {
		writer->pass = PASS_SURVEY;
		writer->writer.end_dry_run = end_dry_run;
	}
	if (!cuts_calls)
		return 0;
	writer->cut_calls.entry = entry;
	writer->cut_calls.exit = selection_find(selection, "raw_syscalls", "sys_exit");
	return breaks_init(writer->setup->ctx, &writer->cut_calls.breaks, writer->trace);
}

static struct writer *open_writer(const struct writer_setup *setup)
{
	struct perfetto *writer = allocate(setup->ctx, 1, sizeof(*writer));

	if (!writer)
		return NULL;
	*writer = (struct perfetto){
		.writer = { .tracepoint = write_tracepoint,
			    .sample = write_sample,
			    .context_switch = write_switch,
			    .gap = write_gap,
			    .loss = write_loss,
			    .finish = finish,
			    .free = free_writer },
		.setup = setup,
		.trace = setup->trace,
		.plans =
			allocate(setup->ctx, setup->trace->types.all.count, sizeof(*writer->plans)),
		.pass = PASS_WRITE,
		.counters = { .packets = &writer->packets },
	};
	packets_init(&writer->packets, setup);
	if (writer->plans && check_formats(writer) == 0 &&
	    bundles_init(&writer->bundles, &writer->packets) == 0 &&
	    threads_init(&writer->threads, &writer->packets) == 0 &&
	    samples_init(&writer->samples, &writer->packets) == 0 && plan_events(writer) == 0 &&
	    plan_dry_runs(writer) == 0 && system_info_write(&writer->packets) == 0)
		writer->durations = durations_new(setup, &writer->packets, writer->plans);
	if (writer->durations)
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
