// SPDX-License-Identifier: MIT
/*
 * Weighs the evidence that a file without a recorded build id is the one that a process used. That
 * relates the recording's times to the wall clock, by which files are dated. All are nanoseconds.
 */
#ifndef SYMBOLS_USER_PROVENANCE_H
#define SYMBOLS_USER_PROVENANCE_H

#include <time.h>

#include "base/file.h"
#include "symbols/user/dso_types.h"

#define NS_PER_SECOND UINT64_C(1000000000)
/* Files and processes are dated by a clock that ticks as seldom as 100 times a second. */
#define LONGEST_TICK (NS_PER_SECOND / 100)

static inline uint64_t nanoseconds_of(struct timespec time)
{
	return time.tv_sec < 0 ? 0 : (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

/* Returns 0 if the kernel has no such clock. */
uint64_t read_clock(clockid_t clock);
/* The earliest estimate of when the recording's last sample was taken, or 0 if there is none. */
uint64_t wall_time_of_last_sample(const struct dso_origin *origin);

struct provenance {
	struct dso_origin origin;
	bool is_dated;
	uint64_t wall_at_last_time; /* 0 if unknown */
};

/* When a DSO was first mapped. */
struct map_time {
	uint64_t earliest;    /* of the records that have a time; UINT64_MAX if none has */
	bool was_before_perf; /* a record had none, since perf made it up from /proc */
};

enum evidence {
	EVIDENCE_LACKING,
	EVIDENCE_OF_AGE,   /* it is on the same host and is older, but inodes cannot be compared */
	EVIDENCE_OF_INODE, /* it is the same inode, and has not changed since */
};

/* Whether the recording names this host and its kernel's release. */
bool is_this_host(const struct dso_origin *origin);
/* The same, and the architecture too. */
bool is_this_kernel(const struct dso_origin *origin);
bool is_recorded_inode(int fd, const struct stat *status, const struct dso_id *id);
/* Whether the file got its content after it was mapped, while perf was still recording. */
bool was_written_after_mapping(struct provenance *provenance, const struct stat *status,
			       struct map_time mapped);
enum evidence weigh_program(struct provenance *provenance, const char *path, int fd,
			    const struct stat *status, const struct dso_id *id,
			    struct map_time mapped);
/*
 * Whether the process could have written this JIT map. The caller has checked that this computer is
 * the machine.
 */
bool is_jit_map_of(struct provenance *provenance, int fd, const struct stat *status,
		   uint32_t process, struct map_time mapped);

#endif
