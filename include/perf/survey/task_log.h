// SPDX-License-Identifier: MIT
/*
 * The records of tasks and of their maps come buffer by buffer. This collects them, and then plays
 * them in time order to the threads' history and to the maps.
 */
#ifndef PERF_SURVEY_TASK_LOG_H
#define PERF_SURVEY_TASK_LOG_H

#include "base/sorter.h"
#include "perf/records/mmap.h"
#include "perf/records/task.h"
#include "symbols/symbols.h"

/* Zero it, and set the first two members. */
struct task_log {
	struct history *history;
	struct symbols *symbols; /* NULL if no maps are needed */

	uint16_t run;      /* that is being read */
	uint64_t found_at; /* what perf says without a time holds from this time on */
	uint64_t last_time;
	struct sorter entries;
	struct interner jit_dumps; /* their DSOs, each with who wrote it */
};

/* `start` is the time of the file's first event, or 0, and `end` of the last before it. */
MUST_CHECK int task_log_begin_file(struct task_log *log, uint16_t file, uint16_t run,
				   uint64_t start, uint64_t end);
MUST_CHECK int task_log_add_task(struct task_log *log, const struct task_record *task);
MUST_CHECK int task_log_add_map(struct task_log *log, const struct mmap_record *record);
/* Seals the history and the maps. These are kept under the processes' scoped ids. */
MUST_CHECK int task_log_play(struct task_log *log);
void task_log_free(struct task_log *log);

#endif
