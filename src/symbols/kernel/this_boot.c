// SPDX-License-Identifier: MIT
#include "symbols/kernel/this_boot.h"

#include "symbols/user/provenance.h"
#include "symbols/user/wall_time.h"

/* perf writes soon after a sample, but clocks drift apart by some seconds a day. */
#define WRITE_SLACK (10 * NS_PER_SECOND)

/* When the last sample was taken if that was in this boot, or 0 if that time is still to come. */
static uint64_t last_sample_if_this_boot(const struct dso_origin *origin)
{
	struct dso_origin by_clock_alone = *origin;

	by_clock_alone.modified = 0;
	by_clock_alone.wall_at_first_time = 0;
	return wall_time_of_last_sample(&by_clock_alone);
}

bool seems_of_this_boot(const struct dso_origin *origin, struct dsos *dsos)
{
	uint64_t booted = read_clock(CLOCK_REALTIME) - read_clock(CLOCK_BOOTTIME), last;

	if ((*origin->host && !is_this_host(origin)) ||
	    (origin->modified && origin->modified < booted))
		return false;
	last = last_sample_if_this_boot(origin);
	if (!last || *origin->host)
		return last != 0;
	/*
	 * A killed perf names no host. But the file's date and its last sample tell when their
	 * machine booted, and a copy that has lost that date may still map this machine's inodes.
	 */
	return (origin->modified + WRITE_SLACK >= last && origin->modified <= last + WRITE_SLACK) ||
	       dsos_are_of_this_machine(dsos);
}
