// SPDX-License-Identifier: MIT
#include "tracedat/events/switches.h"

#include "tracedat/file/container.h"

/* Every kernel prints these values of prev_state as R, as S, and as a task that is dead. */
static const uint64_t states[] = {
	[STATE_RUNNABLE] = 0, [STATE_SLEEPING] = 1, [STATE_DEAD] = 0x10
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

static const struct format *declare_own_format(struct switch_events *switches)
{
	struct context *ctx = switches->added->setup->ctx;

	switches->stored = formats_add(ctx, switches->added->formats, "sched", "sched_switch");
	if (!switches->stored)
		return NULL;
	describe_switch(&switches->stored->text);
	if (buffer_check(ctx, &switches->stored->text) == 0)
		switches->own_format =
			format_parse(ctx, "sched", buffer_span(&switches->stored->text),
				     switches->added->setup->trace->long_size);
	return switches->own_format;
}

/*
 * `trace-cmd report --profile` follows switches only if the file has a format for sched_wakeup,
 * with or without such events. KernelShark prefers sched_waking to it.
 */
static int declare_wakeup(struct added_events *added)
{
	struct stored_format *wakeup;

	if (selection_find(added->setup->selection, "sched", "sched_wakeup"))
		return 0;
	wakeup = formats_add(added->setup->ctx, added->formats, "sched", "sched_wakeup");
	if (!wakeup)
		return -1;
	field_line_put(&wakeup->text, "char comm[16]", COMMON_SIZE, COMM_SIZE, true);
	field_line_put(&wakeup->text, "pid_t pid", COMMON_SIZE + COMM_SIZE, 4, true);
	buffer_put_text(&wakeup->text, "\nprint fmt: \"comm=%s pid=%d\", REC->comm, REC->pid\n");
	return 0;
}

int switch_events_declare(struct switch_events *switches, struct added_events *added)
{
	const struct event_type *type = added->setup->trace->added_switches;
	const struct format *format;

	*switches = (struct switch_events){ .added = added };
	if (!selection_adds_switches(added->setup->selection))
		return 0;
	switches->stored = switches->added->formats->by_type[type->index];
	format = switches->stored && !is_incomplete_switch(type->format)
			 ? type->format
			 : declare_own_format(switches);
	if (!format)
		return -1;
	switches->prev = (struct switch_fields){ format->current_name,
						 format_field(format, "prev_pid", FIELD_NUMBER),
						 format_field(format, "prev_prio", FIELD_NUMBER) };
	switches->next = (struct switch_fields){ format->subject_name, format->subject_tid,
						 format->subject_priority };
	switches->prev_state = format->prev_state;
	switches->size = COMMON_SIZE;
	for (size_t i = 0; i < format->fields.count; i++)
		switches->size = MAX(switches->size,
				     format->fields.items[i].offset + format->fields.items[i].size);
	return declare_wakeup(added);
}

static void set_number(struct buffer *payload, const struct field *field, uint64_t value)
{
	if (field && field->offset >= COMMON_SIZE)
		buffer_patch_number(payload, field->offset, value, field->size);
}

static void set_name(struct buffer *payload, const struct field *field, const char *name)
{
	size_t size = strnlen(name, COMM_SIZE - 1);

	if (!field || field->offset < COMMON_SIZE || payload->failed)
		return;
	if (field->place == FIELD_FIXED)
		memcpy(payload->data + field->offset, name, MIN(size, field->size - 1));
	else if (field->place == FIELD_DATA_LOC)
		added_event_put_text(payload, field->offset,
				     (struct span){ (const uint8_t *)name, size });
}

static const char *name_of(const struct threads *threads, int32_t tid, uint64_t time)
{
	const struct thread *thread = threads_find(threads, tid, time);

	if (tid <= 0)
		return tid ? UNKNOWN_THREAD_NAME : "swapper";
	return thread && thread->name != NO_NAME ? thread_name_at(threads, thread, time) : "<...>";
}

static void set_thread(struct switch_events *switches, const struct switch_fields *fields,
		       int32_t tid, uint64_t time)
{
	struct buffer *payload = &switches->added->payload;

	set_name(payload, fields->comm,
		 name_of(&switches->added->setup->trace->threads, tid, time));
	switches->added->names_unknown_thread |= tid == UNKNOWN_THREAD;
	set_number(payload, fields->pid, (uint64_t)(int64_t)tid);
	set_number(payload, fields->prio, ADDED_PRIORITY);
}

int switch_events_write(struct switch_events *switches, const struct context_switch *change)
{
	struct buffer *payload =
		added_event_begin(switches->added, switches->stored, change->prev_tid);

	buffer_put_zeros(payload, switches->size - COMMON_SIZE);
	set_thread(switches, &switches->prev, change->prev_tid, change->time);
	set_thread(switches, &switches->next, change->next_tid, change->time);
	set_number(payload, switches->prev_state, states[change->prev_state]);
	return added_event_write(switches->added, switches->stored, change->cpu, change->time,
				 NULL);
}
