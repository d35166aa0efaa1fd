// SPDX-License-Identifier: MIT
/* What the parts of the replay share. */
#ifndef PERF_REPLAY_STATE_H
#define PERF_REPLAY_STATE_H

#include "perf/records/counters.h"
#include "perf/replay/switches.h"
#include "perf/survey/findings.h"

struct replay {
	struct context *ctx;
	const struct source *source;
	struct findings *found;
	struct pipeline *pipeline;
	uint32_t cpu_count; /* without the lanes */
	struct switches switches;
	struct counters counters;
	uint64_t loss_without_cpu; /* it goes to the lane of the next event */

	/* These are of the file that is being read. */
	struct perf_file *file;
	uint16_t index;
	struct plain_attrs
		plain; /* those whose samples need nothing but their place in the order */
	uint64_t digest;
};

/* The survey passed all that this pass reads, so any surprise has this one cause. It is -1. */
static inline int replay_fail_changed(const struct replay *replay)
{
	return fail(replay->ctx, ERROR_INPUT,
		    "the file changed while it was being read; convert it once perf has finished");
}

/* These hand an item over, once its turn has come. A sample's counters have been read. */
MUST_CHECK int deliver_sample(struct replay *replay, uint16_t file, const struct sample *sample,
			      const struct sample_extras *extras);
MUST_CHECK int deliver_switch(struct replay *replay, uint16_t file, struct switch_record record);
MUST_CHECK int deliver_loss(struct replay *replay, const struct item *item);
MUST_CHECK int deliver_gap(struct replay *replay, const struct item *item);

static HOT_INLINE struct event tracepoint_event(const struct sample *sample, bool big_endian)
{
	return (struct event){ sample->time,
			       sample->attr->event_type,
			       sample->payload,
			       sample->cpu,
			       sample_payload_tid(sample, big_endian),
			       NULL };
}

#endif
