// SPDX-License-Identifier: MIT
#include "tracedat/switch_events.h"

/* The records tell no priority. No task can have this one, so it also marks a switch as added. */
#define ADDED_PRIORITY 999
#define COMM_SIZE 16U

/* Every kernel prints these values of prev_state as R, as S, and as a task that is dead. */
static const uint64_t states[] = {
	[SWITCH_PREEMPTED] = 0, [SWITCH_SLEEPS] = 1, [SWITCH_EXITS] = 0x10
};

static void describe_switch(struct buffer *text)
{
	field_line_put(text, "char prev_comm[16]", 8, COMM_SIZE, true);
	field_line_put(text, "pid_t prev_pid", 24, 4, true);
	field_line_put(text, "int prev_prio", 28, 4, true);
	field_line_put(text, "int prev_state", 32, 4, true);
	field_line_put(text, "char next_comm[16]", 36, COMM_SIZE, true);
	field_line_put(text, "pid_t next_pid", 52, 4, true);
	field_line_put(text, "int next_prio", 56, 4, true);
	buffer_put_text(
		text,
		"\nprint fmt: \"prev_comm=%s prev_pid=%d prev_prio=%d prev_state=%s ==> "
		"next_comm=%s next_pid=%d next_prio=%d\", REC->prev_comm, REC->prev_pid, "
		"REC->prev_prio, __print_symbolic(REC->prev_state, { 0, \"R\" }, { 1, \"S\" }, "
		"{ 16, \"X\" }), REC->next_comm, REC->next_pid, REC->next_prio\n");
}

static const struct format *declare_own_format(struct tracedat *dat)
{
	struct context *ctx = dat->setup->ctx;

	dat->sched_switch = formats_add(ctx, &dat->formats, "sched", "sched_switch");
	if (!dat->sched_switch)
		return NULL;
	describe_switch(&dat->sched_switch->text);
	if (buffer_check(ctx, &dat->sched_switch->text) == 0)
		dat->own_switch_format = format_parse(
			ctx, "sched", buffer_span(&dat->sched_switch->text), dat->trace->long_size);
	return dat->own_switch_format;
}

int switch_events_declare(struct tracedat *dat)
{
	const struct event_type *type = dat->trace->added_switches;
	const struct format *format;

	if (!type || !dat->setup->selection->keeps_type[type->index])
		return 0;
	dat->sched_switch = dat->formats.by_type[type->index];
	format = dat->sched_switch && !is_incomplete_switch(type->format) ? type->format
									  : declare_own_format(dat);
	if (!format)
		return -1;
	dat->prev = (struct switch_fields){ format->current_name,
					    format_field(format, "prev_pid", FIELD_NUMBER),
					    format_field(format, "prev_prio", FIELD_NUMBER) };
	dat->next = (struct switch_fields){ format->subject_name, format->subject_tid,
					    format_field(format, "next_prio", FIELD_NUMBER) };
	dat->prev_state = format_field(format, "prev_state", FIELD_NUMBER);
	dat->switch_size = COMMON_SIZE;
	for (size_t i = 0; i < format->fields.count; i++)
		dat->switch_size = MAX(dat->switch_size, format->fields.items[i].offset +
								 format->fields.items[i].size);
	return 0;
}

static void set_number(struct buffer *payload, const struct field *field, uint64_t value)
{
	if (field && field->offset >= COMMON_SIZE)
		buffer_patch_number(payload, field->offset, value, field->size);
}

static void set_name(struct buffer *payload, const struct field *field, const char *name)
{
	size_t size = strnlen(name, COMM_SIZE - 1), offset = payload->size;

	if (!field || field->offset < COMMON_SIZE || payload->failed)
		return;
	if (field->place == FIELD_FIXED) {
		memcpy(payload->data + field->offset, name, MIN(size, field->size - 1));
	} else if (field->place == FIELD_DATA_LOC) {
		buffer_put(payload, name, size);
		added_event_end_text(payload, field->offset, offset);
	}
}

static const char *name_of(const struct trace *trace, int32_t tid, uint64_t time)
{
	const struct thread *thread = trace_find_thread(trace, tid, time);

	if (tid <= 0)
		return tid ? UNKNOWN_THREAD_NAME : "swapper";
	return thread && thread->name != NO_NAME ? interned_name(&trace->names, thread->name)
						 : "<...>";
}

static void set_thread(struct tracedat *dat, const struct switch_fields *fields, int32_t tid,
		       uint64_t time)
{
	struct buffer *payload = &dat->buffers.payload;

	set_name(payload, fields->comm, name_of(dat->trace, tid, time));
	set_number(payload, fields->pid, (uint64_t)(int64_t)tid);
	set_number(payload, fields->prio, ADDED_PRIORITY);
}

int switch_events_write(struct tracedat *dat, const struct context_switch *change)
{
	struct buffer *payload =
		added_event_begin(&dat->buffers, dat->sched_switch, change->prev_tid);
	uint64_t recorded_at = change->time - (uint64_t)dat->setup->time_shift;

	buffer_put_zeros(payload, dat->switch_size - COMMON_SIZE);
	set_thread(dat, &dat->prev, change->prev_tid, recorded_at);
	set_thread(dat, &dat->next, change->next_tid, recorded_at);
	set_number(payload, dat->prev_state, states[change->reason]);
	dat->buffers.cpus[change->cpu].running = change->next_tid;
	return added_event_write(&dat->buffers, dat->sched_switch, change->cpu, change->time);
}
