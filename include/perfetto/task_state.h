// SPDX-License-Identifier: MIT
/*
 * GenericKernelTaskStateEvent, which gives one thread a new state. Unlike sched_switch it needs no
 * second thread, and makes no row of ftrace_event. The trace processor counts an error if a thread
 * gets two states at one time, starts to run while it runs, or does anything but end once dead.
 */
#ifndef PERFETTO_TASK_STATE_H
#define PERFETTO_TASK_STATE_H

#include "perfetto/packets.h"

enum task_state {
	TASK_UNKNOWN, /* the trace processor refuses this one */
	TASK_CREATED,
	TASK_RUNNABLE,
	TASK_RUNNING,
	TASK_SLEEPING,
	TASK_UNINTERRUPTIBLE,
	TASK_STOPPED,
	TASK_DEAD,
	TASK_DESTROYED
};

/* The state in which a sched_switch leaves its thread. */
enum task_state task_state_of(uint64_t prev_state);
/* `cpu` is Perfetto's number. It matters where the thread starts or stops running. */
MUST_CHECK int task_state_write(struct packets *packets, uint64_t time, uint32_t cpu, int32_t tid,
				enum task_state state);
/* The same for TASK_RUNNING, with the priority of the slice. */
MUST_CHECK int task_state_write_running(struct packets *packets, uint64_t time, uint32_t cpu,
					int32_t tid, int32_t priority);

#endif
