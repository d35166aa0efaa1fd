// SPDX-License-Identifier: MIT
/*
 * CPU slices and thread states for a trace in which it is not always known what ran. Perfetto's
 * sched_switch cannot say that, so the recorded ones are generic here, and each run of a thread is
 * written as two task states. The trace is seen twice: first to learn which threads perf followed.
 */
#ifndef PERFETTO_SCHEDULE_H
#define PERFETTO_SCHEDULE_H

#include "perfetto/threads.h"

struct schedule;

/* The caller frees the result with schedule_free(). */
struct schedule *schedule_new(struct threads *threads);
void schedule_free(struct schedule *schedule);

/* For the dry run. */
void schedule_survey_event(struct schedule *schedule, const struct event *event);
void schedule_survey_switch(struct schedule *schedule, const struct context_switch *change);

/* Whether the trace shows the thread on a CPU after that time. */
bool schedule_runs_later(struct schedule *schedule, int32_t tid, uint64_t time);

MUST_CHECK int schedule_see_event(struct schedule *schedule, const struct event *event);
MUST_CHECK int schedule_see_switch(struct schedule *schedule, const struct context_switch *change);
MUST_CHECK int schedule_see_gap(struct schedule *schedule, const struct gap *gap);
MUST_CHECK int schedule_see_loss(struct schedule *schedule, const struct loss *loss);
MUST_CHECK int schedule_finish(struct schedule *schedule);

#endif
