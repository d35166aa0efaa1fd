// SPDX-License-Identifier: MIT
#include "perf/records/switch.h"

static enum switch_kind direction_of(uint16_t misc)
{
	if (!(misc & MISC_SWITCH_OUT))
		return SWITCH_IN;
	return misc & MISC_SWITCH_OUT_PREEMPT ? SWITCH_OUT_PREEMPTED : SWITCH_OUT;
}

/*
 * SWITCH has nothing but its trailer. SWITCH_CPU_WIDE: u32 next_prev_pid, next_prev_tid.
 * COMM: u32 pid, tid; char comm[]. EXIT: u32 pid, ppid, tid, ptid; u64 time.
 */
static bool take_fields(const struct record *record, struct cursor *body,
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
		cursor_u64(body); /* pid and tid */
		cursor_string(body);
		decoded->kind = SWITCH_EXEC;
		return record->misc & MISC_EXEC;
	case RECORD_EXIT:
		cursor_take(body, 24);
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
	if (!take_fields(record, &body, decoded))
		return 0;
	if (body.overrun)
		return fail(ctx, ERROR_DAMAGED, "a task's record is shorter than its fields");
	trailer = trailer_decode(attrs, body);
	if (!trailer.time || misc_is_guest(record->misc) || (trailer.sid && trailer.sid->guest))
		return 0;
	decoded->time = trailer.time;
	decoded->cpu = trailer.cpu == NO_INDEX ? NO_CPU : trailer.cpu;
	decoded->perf_pid = trailer.perf_pid;
	decoded->perf_tid = trailer.perf_tid;
	decoded->backward = attrs->all.items[trailer.sid ? trailer.sid->attr : 0].backward;
	return 1;
}
