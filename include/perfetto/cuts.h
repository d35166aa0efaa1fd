// SPDX-License-Identifier: MIT
/*
 * The trace processor lets a raw system call last until its thread's next exit, and a state until
 * the thread's next one, whatever went missing in between. So a dry run notes each thread's last of
 * either before each break. What begins at that time or later is cut, and must not be drawn.
 */
#ifndef PERFETTO_CUTS_H
#define PERFETTO_CUTS_H

#include "trace/writer.h"

enum cut_kind {
	CUT_CALL,
	CUT_STATE
};

/* Zero it, and set `setup`. */
struct cuts {
	const struct writer_setup *setup;
	ARRAY(uint64_t) last_times;
	struct table by_thread_and_break;
};

/* In the dry run: what the thread had open of that kind ends at `time`. */
MUST_CHECK int cuts_note(struct cuts *cuts, enum cut_kind kind, int32_t tid, uint64_t time);
/* After it: whether the end of what the thread begins at `time` may be missing. */
bool cuts_include(const struct cuts *cuts, enum cut_kind kind, int32_t tid, uint64_t time);
void cuts_free(struct cuts *cuts);

#endif
