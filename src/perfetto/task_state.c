// SPDX-License-Identifier: MIT
#include "perfetto/task_state.h"

#include "perfetto/proto.h"

/* The bits of prev_state that mean the same in every kernel. Preemption sets none of the low 8. */
#define PREV_UNINTERRUPTIBLE 0x2U
#define PREV_STOPPED 0xcU
#define PREV_DEAD 0x30U
#define PREV_BLOCKED 0xffU
/* Before Linux 4.14, an idle kernel thread is uninterruptible with this bit. */
#define PREV_NO_LOAD 0x400U

enum {
	PACKET_TASK_STATE = 117
};
enum {
	STATE_CPU = 1,
	STATE_TID = 3,
	STATE_STATE = 4,
	STATE_PRIORITY = 5
};

enum task_state task_state_of(uint64_t prev_state)
{
	if (prev_state & PREV_DEAD)
		return TASK_DEAD;
	if (prev_state & PREV_STOPPED)
		return TASK_STOPPED;
	if ((prev_state & (PREV_UNINTERRUPTIBLE | PREV_NO_LOAD)) == PREV_UNINTERRUPTIBLE)
		return TASK_UNINTERRUPTIBLE;
	return prev_state & PREV_BLOCKED ? TASK_SLEEPING : TASK_RUNNABLE;
}

static int write_state(struct packets *packets, uint64_t time, uint32_t cpu, int32_t tid,
		       enum task_state state, int32_t priority)
{
	struct buffer *out = &packets->out;
	size_t packet = packets_begin_at(packets, time);
	size_t message = proto_begin(out, PACKET_TASK_STATE);

	proto_number(out, STATE_CPU, cpu);
	proto_number(out, STATE_TID, (uint32_t)tid);
	proto_number(out, STATE_STATE, state);
	if (state == TASK_RUNNING)
		proto_number(out, STATE_PRIORITY, (uint64_t)(int64_t)priority);
	proto_end(out, message);
	return packets_end(packets, packet);
}

int task_state_write(struct packets *packets, uint64_t time, uint32_t cpu, int32_t tid,
		     enum task_state state)
{
	return write_state(packets, time, cpu, tid, state, 0);
}

int task_state_write_running(struct packets *packets, uint64_t time, uint32_t cpu, int32_t tid,
			     int32_t priority)
{
	return write_state(packets, time, cpu, tid, TASK_RUNNING, priority);
}
