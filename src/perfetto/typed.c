// SPDX-License-Identifier: MIT
#include "perfetto/typed.h"

#include "base/warning.h"
#include "perfetto/proto.h"

#define PAYLOAD_SCHED_WAKING 20

enum slot {
	TEXT = 1,
	NARROW,
	WIDE,
	OPTIONAL_NARROW,
	WIDE_ARRAY
};

/* Without the switches, a thread that was woken would stay runnable for ever. */
#define NEED_SWITCHES 1U
/* What it begins may end on another CPU. */
#define NEED_ALL_CPUS 2U
#define NEED_ALL_SWITCHES (NEED_SWITCHES | NEED_ALL_CPUS)

struct message {
	const char *system;
	const char *name;
	uint32_t payload_number;
	unsigned int needs;
	const char *partner; /* the other end of its slice, or NULL */
	struct {
		const char *name;
		enum slot slot;
	} fields[MOST_TYPED_FIELDS];
};

// clang-format off
#define WAKEUP_FIELDS \
	{ { "comm", TEXT }, { "pid", NARROW }, { "prio", NARROW }, \
	  { "success", OPTIONAL_NARROW }, { "target_cpu", OPTIONAL_NARROW } }

static const struct message messages[] = {
	{ "sched", "sched_switch", 4, NEED_SWITCHES, NULL,
	  { { "prev_comm", TEXT }, { "prev_pid", NARROW }, { "prev_prio", NARROW },
	    { "prev_state", WIDE }, { "next_comm", TEXT }, { "next_pid", NARROW },
	    { "next_prio", NARROW } } },
	{ "sched", "sched_waking", PAYLOAD_SCHED_WAKING, NEED_ALL_SWITCHES, NULL, WAKEUP_FIELDS },
	{ "sched", "sched_wakeup", 17, NEED_ALL_SWITCHES, NULL, WAKEUP_FIELDS },
	{ "sched", "sched_wakeup_new", 114, NEED_ALL_SWITCHES, NULL, WAKEUP_FIELDS },
	{ "sched", "sched_process_free", 240, 0, NULL,
	  { { "comm", TEXT }, { "pid", NARROW }, { "prio", NARROW } } },
	{ "task", "task_newtask", 235, NEED_ALL_SWITCHES, NULL,
	  { { "pid", NARROW }, { "comm", TEXT }, { "clone_flags", WIDE },
	    { "oom_score_adj", NARROW } } },
	{ "task", "task_rename", 236, 0, NULL,
	  { { "pid", NARROW }, { "oldcomm", TEXT }, { "newcomm", TEXT },
	    { "oom_score_adj", NARROW } } },
	{ "power", "cpu_frequency", 11, 0, NULL,
	  { { "state", NARROW }, { "cpu_id", NARROW } } },
	{ "power", "cpu_idle", 13, 0, NULL,
	  { { "state", NARROW }, { "cpu_id", NARROW } } },
	{ "irq", "softirq_entry", 24, 0, "softirq_exit", { { "vec", NARROW } } },
	{ "irq", "softirq_exit", 25, 0, "softirq_entry", { { "vec", NARROW } } },
	{ "irq", "irq_handler_entry", 36, 0, "irq_handler_exit",
	  { { "irq", NARROW }, { "name", TEXT } } },
	{ "irq", "irq_handler_exit", 37, 0, "irq_handler_entry",
	  { { "irq", NARROW }, { "ret", NARROW } } },
	{ "raw_syscalls", "sys_enter", 329, NEED_ALL_CPUS, "sys_exit",
	  { { "id", WIDE }, { "args", WIDE_ARRAY } } },
	{ "raw_syscalls", "sys_exit", 330, NEED_ALL_CPUS, "sys_enter",
	  { { "id", WIDE }, { "ret", WIDE } } },
};
// clang-format on

static bool bind_fields(const struct message *message, const struct format *format,
			struct typed_plan *plan)
{
	for (size_t i = 0; i < MOST_TYPED_FIELDS && message->fields[i].name; i++) {
		enum slot slot = message->fields[i].slot;
		enum field_kind kind = slot == WIDE_ARRAY ? FIELD_ARRAY : FIELD_NUMBER;
		const struct field *field = format_field(format, message->fields[i].name,
							 slot == TEXT ? FIELD_STRING : kind);

		if (field ? (slot == NARROW || slot == OPTIONAL_NARROW) && field->size > 4
			  : slot != OPTIONAL_NARROW)
			return false;
		plan->fields[i] = field;
	}
	plan->payload_number = message->payload_number;
	return true;
}

/* NULL unless the event was recorded and its fields fit. */
static const struct event_type *usable_type(const struct selection *selection, const char *name,
					    struct typed_plan *plan)
{
	for (size_t i = 0; i < ARRAY_SIZE(messages); i++) {
		const struct event_type *type;

		if (strcmp(messages[i].name, name) != 0)
			continue;
		type = selection_find(selection, messages[i].system, name);
		return type && bind_fields(&messages[i], type->format, plan) ? type : NULL;
	}
	return NULL;
}

static bool switches_are_whole(struct context *ctx, const struct selection *selection)
{
	struct typed_plan plan;
	const struct event_type *type = usable_type(selection, "sched_switch", &plan);
	const char *flaw, *cure;

	if (!type)
		return false;
	if (type->times_recorded > 1) {
		flaw = "was recorded twice";
		cure = "name it once to `perf record`";
	} else if (type->is_partial || type->is_thinned) {
		flaw = "was recorded per task or filtered";
		cure = trace_cure_for_switches(selection->trace);
	} else if (filter_picks_threads(selection->filter)) {
		flaw = "is cut down to some threads";
		cure = "convert them all, and pick the threads in Perfetto";
	} else {
		return true;
	}
	add_warning(ctx, WARNING_SWITCH_GENERIC,
		    "there are no CPU slices or thread states, since sched_switch %s; %s", flaw,
		    cure);
	return false;
}

/* A system call is its thread's, and an interrupt is its CPU's. */
static bool is_of_thread(const struct message *message)
{
	return message->needs & NEED_ALL_CPUS;
}

/*
 * An interrupt has both halves. A thread may begin and end within a system call, and a filter of
 * perf's leaves more halves alone than that and the loss explain.
 */
static bool are_balanced(const struct trace *trace, const struct message *message,
			 const struct event_type *one, const struct event_type *other)
{
	uint64_t allowed = add_saturating(2 * (uint64_t)trace->threads.all.count, trace->lost);

	return MAX(one->samples, other->samples) - MIN(one->samples, other->samples) <=
	       (is_of_thread(message) ? allowed : 0);
}

/*
 * The trace processor joins an entry to the next exit, whatever went missing between them, and
 * would take a lane for a CPU. cuts.c keeps it from joining system calls across a break, and
 * calls/slices.c pairs the events that it cannot be trusted with.
 */
static bool can_be_joined(const struct selection *selection, const struct message *message,
			  const struct event_type *type)
{
	const struct trace *trace = selection->trace;
	struct typed_plan plan;
	const struct event_type *partner = usable_type(selection, message->partner, &plan);

	if (!is_of_thread(message) && (trace_has_breaks(trace) || trace->lane_count))
		return false;
	return is_pairable(type) && is_pairable(partner) &&
	       are_balanced(trace, message, type, partner);
}

/* Only sched_waking makes a sleeper runnable. Without it, a wait for a CPU would count as sleep. */
static void stand_in_for_waking(struct context *ctx, const struct selection *selection,
				struct typed_plan *plans)
{
	const struct event_type *wakeup = selection_find(selection, "sched", "sched_wakeup");

	if (!wakeup || !plans[wakeup->index].payload_number ||
	    selection_find(selection, "sched", "sched_waking"))
		return;
	plans[wakeup->index].payload_number = PAYLOAD_SCHED_WAKING;
	add_warning(
		ctx, WARNING_WAKEUP_AS_WAKING,
		"sched_wakeup stands in for sched_waking, which thread states need, so the waker "
		"shown may be wrong; %s",
		event_types_find(&selection->trace->types, "sched", "sched_waking")
			? "let sched_waking through the filter"
			: "record with `perf record -e sched:sched_waking`");
}

void warn_of_missing_cpus(struct context *ctx, const struct selection *selection)
{
	add_warning(ctx, WARNING_CPUS_MISSING,
		    "a thread may go on unseen on the missing CPUs, so its calls and wake-ups are "
		    "listed but not drawn; %s",
		    selection->trace->lacks_cpus ? "record all CPUs, without `perf record -C`"
						 : "leave out --cpu");
}

static bool is_waking(const struct selection *selection, const struct message *message)
{
	bool has_waking = selection_find(selection, "sched", "sched_waking");

	return strcmp(message->name, has_waking ? "sched_waking" : "sched_wakeup") == 0;
}

void typed_plan_all(struct context *ctx, const struct selection *selection,
		    struct typed_plan *plans)
{
	/* Switches that the writer completes are task states, which mix only with wake-ups. */
	bool adds_switches = selection_adds_switches(selection);
	bool has_switches = !adds_switches && switches_are_whole(ctx, selection);

	for (size_t i = 0; i < ARRAY_SIZE(messages); i++) {
		const struct message *message = &messages[i];
		struct typed_plan plan = { 0 };
		const struct event_type *type = usable_type(selection, message->name, &plan);
		bool has_states = has_switches || (adds_switches && is_waking(selection, message));

		if (!type || ((message->needs & NEED_SWITCHES) && !has_states) ||
		    (message->partner && !can_be_joined(selection, message, type)))
			continue;
		if ((message->needs & NEED_ALL_CPUS) && selection_lacks_cpus(selection))
			warn_of_missing_cpus(ctx, selection);
		else
			plans[type->index] = plan;
	}
	stand_in_for_waking(ctx, selection, plans);
}

bool typed_put(struct buffer *out, const struct typed_plan *plan, const struct event *event,
	       bool big_endian)
{
	size_t before = out->size, start = proto_begin(out, plan->payload_number);

	for (uint32_t i = 0; i < MOST_TYPED_FIELDS; i++) {
		const struct field *field = plan->fields[i];
		struct span bytes;

		if (!field)
			continue;
		if (!field_bytes(field, event->payload, big_endian, &bytes)) {
			out->size = before;
			return false;
		}
		if (field->kind == FIELD_STRING) {
			proto_text(out, i + 1, bytes);
			continue;
		}
		for (; bytes.size >= field->number_size; span_advance(&bytes, field->number_size))
			proto_number(out, i + 1, field_number_at(field, bytes.data, big_endian));
	}
	proto_end(out, start);
	return true;
}
