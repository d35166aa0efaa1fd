// SPDX-License-Identifier: MIT
#include "waits/writer.h"

#include <stdlib.h>

#include "base/warning.h"
#include "waits/states.h"

#define MARK_BUDGET MIB(8)
/* Of common_flags: in a hard interrupt, a soft one, or an NMI. */
#define IN_INTERRUPT (0x08U | 0x10U | 0x40U)

/* A stint is handed over just before the sched_switch that ends it, which has the stacks. */
struct last_out {
	bool is_pending;
	int32_t tid;
	uint64_t time;
	enum mark_kind kind;
	struct mark mark;
};

struct waits {
	struct writer writer;
	struct findings *findings;
	const struct writer_setup *setup;
	bool has_switches;
	bool has_stacks;
	const struct event_type *waking; /* each of these may be NULL */
	const struct event_type *wakeup; /* only in its place */
	const struct event_type *wakeup_new;
	struct last_out *last_outs; /* by CPU */
	struct sorter marks;
};

static struct waits *waits_of(struct writer *writer)
{
	return container_of(writer, struct waits, writer);
}

/* NO_INDEX for the idle task. */
static uint32_t find_thread(const struct waits *waits, int32_t tid, uint64_t time)
{
	const struct threads *threads = &waits->setup->trace->threads;
	const struct thread *thread = threads_find(threads, tid, time);

	return thread ? (uint32_t)thread_index(threads, thread) : NO_INDEX;
}

/* Sets a handle of the findings' texts, unless the stack is empty. */
static int find_text(struct waits *waits, const struct address_space *space,
		     const struct stack *stack, uint32_t *text)
{
	struct short_stack *found;

	if (!stack->depth)
		return 0;
	waits->has_stacks = true;
	if (short_stacks_find(&waits->findings->stacks, space, stack, &found) < 0)
		return -1;
	*text = found->text;
	return 0;
}

static int find_place(struct waits *waits, const struct event_detail *detail, struct place *place)
{
	if (!detail)
		return 0;
	if (find_text(waits, &KERNEL_SPACE, &detail->kernel, &place->kernel) < 0)
		return -1;
	return find_text(waits, &detail->space, &detail->user, &place->user);
}

static int add_last_out(struct waits *waits, struct last_out *out)
{
	if (!out->is_pending)
		return 0;
	out->is_pending = false;
	return marks_add(waits->setup->ctx, &waits->marks, out->time, out->kind, &out->mark);
}

static int take_stint(struct writer *writer, const struct stint *stint)
{
	struct waits *waits = waits_of(writer);
	struct last_out *out = &waits->last_outs[stint->cpu];
	struct mark mark = { .thread = find_thread(waits, stint->tid, stint->since),
			     .cpu = stint->cpu,
			     .waker = NO_INDEX,
			     .state = (uint8_t)stint->end_state,
			     .saw_start = stint->saw_start,
			     .saw_end = stint->saw_end };

	if (mark.thread == NO_INDEX || !waits->has_switches)
		return 0;
	waits->findings->threads.items[mark.thread].has_run = true;
	if (add_last_out(waits, out) < 0 ||
	    (stint->saw_start &&
	     marks_add(waits->setup->ctx, &waits->marks, stint->since, MARK_IN, &mark) < 0))
		return -1;
	/* One that --time cuts short is known to last up to there. */
	if (stint->until != NEVER || stint->saw_end)
		*out = (struct last_out){ true, stint->tid,
					  MIN(stint->until, waits->setup->last_time), MARK_OUT,
					  mark };
	if (out->is_pending && out->time == stint->since && stint->saw_start)
		out->kind = MARK_OUT_AT_ONCE;
	return 0;
}

static int take_wakeup(struct waits *waits, const struct event *event)
{
	struct mark mark = { .waker = NO_INDEX };
	uint64_t tid;

	if (!field_number(event->type->format->subject_tid, event->payload,
			  waits->setup->trace->big_endian, &tid))
		return 0;
	mark.thread = find_thread(waits, (int32_t)tid, event->time);
	if (mark.thread == NO_INDEX)
		return 0;
	/* Only sched_waking fires in the waker, and an interrupt is not the thread that it hit. */
	if (event->type == waits->waking && event->tid != (int32_t)tid &&
	    !(event->payload.data[COMMON_FLAGS_OFFSET] & IN_INTERRUPT))
		mark.waker = find_thread(waits, event->tid, event->time);
	if (mark.waker != NO_INDEX && find_place(waits, event->detail, &mark.place) < 0)
		return -1;
	return marks_add(waits->setup->ctx, &waits->marks, event->time, MARK_WAKE, &mark);
}

static int take_tracepoint(struct writer *writer, const struct event *event)
{
	struct waits *waits = waits_of(writer);
	const struct event_type *type = event->type;
	struct last_out *out = &waits->last_outs[event->cpu];

	if (type == waits->waking || type == waits->wakeup || type == waits->wakeup_new)
		return take_wakeup(waits, event);
	if (type->format->role == ROLE_SWITCH && out->is_pending && out->time == event->time &&
	    out->tid == event->tid && is_blocked(out->mark.state))
		return find_place(waits, event->detail, &out->mark.place);
	return 0;
}

/* The times in which no CPU's events are missing, apart from breaks. */
static struct interval find_covered(const struct waits *waits)
{
	const struct trace *trace = waits->setup->trace;
	struct interval covered = { trace->overwritten_until, NEVER };

	if (selection_lacks_cpus(waits->setup->selection))
		covered.from = NEVER;
	for (uint32_t cpu = 0; trace->is_cut && cpu < trace_real_cpu_count(trace); cpu++) {
		uint64_t last = MAX(trace->cpu_stats[cpu].last_time, waits->last_outs[cpu].time);

		if (last)
			covered.until = MIN(covered.until, last);
	}
	return covered;
}

static void add_notes(const struct waits *waits)
{
	const struct selection *selection = waits->setup->selection;
	bool has_switches = waits->has_switches, lacks_cpus = selection_lacks_cpus(selection);
	bool is_filtered = selection->trace->has_filtered_switches;
	bool has_waits = has_switches && !lacks_cpus;
	struct findings *findings = waits->findings;
	const struct {
		bool applies;
		struct note note;
	} notes[MOST_NOTES] = {
		{ !has_switches && !is_filtered,
		  { "no-switches",
		    "There are no context switches to find waits in. Record with "
		    "`--switch-events -e sched:sched_switch -e sched:sched_waking`." } },
		{ is_filtered,
		  { "filtered-switches",
		    "perf filtered or sampled sched_switch, so no wait's length is "
		    "known. Record with `--switch-events` too." } },
		{ has_switches && lacks_cpus,
		  { "cpus-missing",
		    "Threads may have run on the CPUs that are missing, so no wait's "
		    "length is known. Record and convert all CPUs." } },
		{ has_waits && selection->trace->lacks_switches,
		  { "switch-per-task",
		    "perf saw threads leave their CPUs, but seldom come back. For all "
		    "their times, record with `--switch-events` too." } },
		{ has_waits && !waits->waking && !waits->wakeup,
		  { "no-wakeups",
		    "Without wake-ups, a wait counts as blocked until its thread runs, and "
		    "has no cause. Record with `-e sched:sched_waking` too." } },
		{ has_waits && (waits->waking || waits->wakeup) && findings->lacks_wakeups &&
			  findings->has_unwoken_waits,
		  { "some-wakeups",
		    "Some waits have no wake-up, and count as blocked until their thread "
		    "runs. `perf record -a` sees all wake-ups." } },
		{ has_waits && waits->wakeup,
		  { "no-wakers",
		    "sched_wakeup does not tell who woke a thread. For causes, record with "
		    "`-e sched:sched_waking` too." } },
		{ has_waits && !waits->has_stacks,
		  { "no-stacks", "Without stacks, the report is by thread. For functions, record "
				 "`-e sched:sched_switch` with `--call-graph dwarf` or `-g`." } },
		{ has_waits && waits->waking && filter_picks_threads(selection->filter),
		  { "threads-filtered", "Only the threads that --tid, --pid and --comm keep can be "
					"causes." } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(notes); i++)
		if (notes[i].applies)
			findings->notes[findings->note_count++] = notes[i].note;
	if (!has_switches)
		add_warning(waits->setup->ctx, WARNING_NO_WAITS,
			    "--waits found %s context switches; record with `perf record "
			    "--switch-events -e sched:sched_switch -e sched:sched_waking`",
			    is_filtered ? "only some" : "no");
}

static int finish(struct writer *writer)
{
	struct waits *waits = waits_of(writer);

	for (uint32_t cpu = 0; cpu < waits->setup->trace->cpu_count; cpu++)
		if (add_last_out(waits, &waits->last_outs[cpu]) < 0)
			return -1;
	if (states_follow(waits->findings, &waits->marks, find_covered(waits)) < 0)
		return -1;
	findings_rank(waits->findings);
	add_notes(waits);
	return 0;
}

static void free_writer(struct writer *writer)
{
	struct waits *waits = waits_of(writer);

	sorter_free(&waits->marks);
	free(waits->last_outs);
	free(waits);
}

/* NULL unless it is kept, fired, and has the fields of its role. */
static const struct event_type *find_sched(const struct selection *selection, const char *name)
{
	const struct event_type *type = selection_find(selection, "sched", name);

	return type && type->samples && type->format->role != ROLE_OTHER ? type : NULL;
}

struct writer *waits_open(struct findings *findings, const struct writer_setup *setup)
{
	const struct selection *selection = setup->selection;
	const struct trace *trace = setup->trace;
	const struct event_type *wakeups;
	struct waits *waits =
		findings_init(findings, setup) < 0 ? NULL : allocate(setup->ctx, 1, sizeof(*waits));

	if (!waits)
		return NULL;
	*waits = (struct waits){
		.writer = { .tracepoint = take_tracepoint,
			    .stint = take_stint,
			    .finish = finish,
			    .free = free_writer,
			    .needs_foresight = trace->added_switches || trace->lacks_switches },
		.findings = findings,
		.setup = setup,
		.has_switches =
			!trace->has_filtered_switches && (selection_adds_switches(selection) ||
							  find_sched(selection, "sched_switch")),
		.waking = find_sched(selection, "sched_waking"),
		.wakeup_new = find_sched(selection, "sched_wakeup_new"),
		.last_outs = allocate(setup->ctx, trace->cpu_count, sizeof(*waits->last_outs)),
		.marks.budget = MARK_BUDGET,
	};
	if (!waits->waking)
		waits->wakeup = find_sched(selection, "sched_wakeup");
	findings->knows_wakers = waits->waking != NULL;
	wakeups = waits->waking ? waits->waking : waits->wakeup;
	findings->lacks_wakeups = !wakeups || wakeups->is_partial || wakeups->is_thinned;
	if (waits->last_outs)
		return &waits->writer;
	free(waits);
	return NULL;
}
