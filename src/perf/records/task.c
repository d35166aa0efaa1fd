// SPDX-License-Identifier: MIT
#include "perf/records/task.h"

#include "base/text.h"

static int fail_short(struct context *ctx)
{
	return fail(ctx, ERROR_DAMAGED, "a task's record is shorter than its fields");
}

/* COMM: u32 pid, tid; char comm[]. FORK and EXIT: u32 pid, ppid, tid, ptid; u64 time. */
static struct task_record take_task(const struct record *record, struct cursor *body)
{
	struct task_record task = { .change = { .kind = TASK_NAMED,
						.is_exec = record->misc & MISC_EXEC } };

	task.change.ids.pid = (int32_t)cursor_u32(body);
	if (record->type == RECORD_COMM) {
		task.change.ids.tid = (int32_t)cursor_u32(body);
		task.name = span_of(cursor_string(body));
		text_skip_blanks(&task.name);
		return task;
	}
	task.change.kind = record->type == RECORD_FORK ? TASK_FORKED : TASK_EXITED;
	task.change.parent.pid = (int32_t)cursor_u32(body);
	task.change.ids.tid = (int32_t)cursor_u32(body);
	task.change.parent.tid = (int32_t)cursor_u32(body);
	task.time = cursor_u64(body);
	return task;
}

int task_decode(struct context *ctx, const struct attrs *attrs, const struct record *record,
		bool big_endian, struct task_record *decoded)
{
	struct cursor body = record_body(record, big_endian);

	*decoded = take_task(record, &body);
	if (body.overrun)
		return fail_short(ctx);
	if (record->type == RECORD_COMM) {
		struct trailer trailer = trailer_decode(attrs, body);

		if (trailer.sid && trailer.sid->guest)
			return 0;
		decoded->time = trailer.time;
	}
	decoded->change.was_found = !decoded->time;
	return decoded->change.ids.tid > 0 && !misc_is_guest(record->misc);
}

static enum switch_kind direction_of(uint16_t misc)
{
	if (!(misc & MISC_SWITCH_OUT))
		return SWITCH_IN;
	return misc & MISC_SWITCH_OUT_PREEMPT ? SWITCH_OUT_PREEMPTED : SWITCH_OUT;
}

/* SWITCH has nothing but its trailer. SWITCH_CPU_WIDE: u32 next_prev_pid, next_prev_tid. */
static bool take_switch(const struct record *record, struct cursor *body,
			struct switch_record *decoded)
{
	switch (record->type) {
	case RECORD_SWITCH_CPU_WIDE:
		cursor_u32(body); /* next_prev_pid */
		decoded->other_perf_tid = (int32_t)cursor_u32(body);
		decoded->is_cpu_wide = true;
		decoded->kind = direction_of(record->misc);
		return true;
	case RECORD_SWITCH:
		decoded->kind = direction_of(record->misc);
		return true;
	case RECORD_COMM:
		decoded->kind = SWITCH_EXEC;
		return take_task(record, body).change.is_exec;
	case RECORD_EXIT:
		take_task(record, body);
		decoded->kind = SWITCH_EXIT;
		return true;
	default:
		return false;
	}
}

int switch_decode(struct context *ctx, const struct attrs *attrs, const struct record *record,
		  bool big_endian, struct switch_record *decoded)
{
	struct cursor body = record_body(record, big_endian);
	struct trailer trailer;

	*decoded = (struct switch_record){ 0 };
	if (!take_switch(record, &body, decoded))
		return 0;
	if (body.overrun)
		return fail_short(ctx);
	trailer = trailer_decode(attrs, body);
	if (!trailer.time || misc_is_guest(record->misc) || (trailer.sid && trailer.sid->guest))
		return 0;
	decoded->time = trailer.time;
	decoded->cpu = trailer.cpu == NO_INDEX ? NO_CPU : trailer.cpu;
	decoded->ids = trailer.ids;
	decoded->backward = attrs->all.items[trailer.sid ? trailer.sid->attr : 0].backward;
	return 1;
}
