// SPDX-License-Identifier: MIT
/*
 * Weighs the evidence that a file on this computer is the one that a process mapped. Files are
 * dated by the wall clock and maps by the recording's. All times are nanoseconds.
 */
#ifndef SYMBOLS_USER_PROVENANCE_H
#define SYMBOLS_USER_PROVENANCE_H

#include <time.h>

#include "base/file.h"
#include "symbols/user/dso_types.h"

/* Files are dated by a clock that ticks as seldom as 100 times a second. */
#define FILE_CLOCK_TICK (NANOSECONDS / 100)

static inline uint64_t nanoseconds_of(struct timespec time)
{
	return time.tv_sec < 0 ? 0 : (uint64_t)time.tv_sec * NANOSECONDS + (uint64_t)time.tv_nsec;
}

/* Returns 0 if the kernel has no such clock. */
uint64_t read_clock(clockid_t clock);
/* The wall time of the last sample if that was taken in this boot, or 0 if it cannot have been. */
uint64_t last_sample_if_this_boot(const struct dso_origin *origin);
/* The best estimate of that wall time in whichever boot, or 0 if there is none. */
uint64_t date_last_sample(const struct dso_origin *origin);
/* Puts a wall time on the recording's clock, by `wall_at_last_time`. Without that it is 0. */
uint64_t recording_time_of(const struct dso_origin *origin, uint64_t wall_time);

/* Whether the recording names this host and its kernel's release. */
bool is_this_host(const struct dso_origin *origin);
/* The same, and the architecture too. */
bool is_this_kernel(const struct dso_origin *origin);

enum evidence {
	EVIDENCE_NEITHER,
	EVIDENCE_FOR,
	EVIDENCE_AGAINST,
};

/* Whether the file is the inode that a map's record names. */
enum evidence weigh_inode(int fd, const struct stat *status, const struct dso_id *id);
/* Whether it is a jitted-PID-INDEX.so, which `perf inject --jit` makes long after its map. */
bool is_injected(const char *path);

struct verdict {
	enum evidence evidence;
	bool is_mapped_inode;
	uint64_t written; /* if after the first map: the time before which maps had other content */
};

/* These two are for a file on the recording machine. This one knows nothing of build ids. */
struct verdict weigh_program(const struct dso_origin *origin, struct dso_mapping mapping, int fd,
			     const struct stat *status);
/* If so, the header's build id is void: perf reads it from the path as it exits. */
bool was_replaced_while_recording(const struct dso_origin *origin, struct dso_mapping mapping,
				  int fd, const struct stat *status);

#endif
