// SPDX-License-Identifier: MIT
/* Relates a recording's times to the wall clock, by which files are dated. All are nanoseconds. */
#ifndef SYMBOLS_USER_WALL_TIME_H
#define SYMBOLS_USER_WALL_TIME_H

#include <time.h>

#include "symbols/user/dso.h"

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

#endif
