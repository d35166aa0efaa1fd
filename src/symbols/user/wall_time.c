// SPDX-License-Identifier: MIT
#include "symbols/user/wall_time.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"

/* How far perf's clock may be ahead of CLOCK_MONOTONIC_RAW, which starts later in the boot. */
#define PERF_CLOCK_LEAD (10 * NS_PER_SECOND)

uint64_t read_clock(clockid_t clock)
{
	struct timespec now;

	return clock_gettime(clock, &now) == 0 ? nanoseconds_of(now) : 0;
}

/*
 * No system call reads perf's default clock, and it drifts from all others. But an event that
 * watches this thread's mappings records that of its own buffer, with the time as the last field.
 */
static uint64_t read_perf_clock(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = PERF_ATTR_SIZE_VER0,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.mmap_data = 1,
		.sample_id_all = 1,
	};
	int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	uint64_t time = 0;
	uint8_t *ring;

	if (fd < 0)
		return 0;
	ring = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (ring != MAP_FAILED) {
		struct perf_event_header record;

		memcpy(&record, ring + page, sizeof(record));
		if (record.type == PERF_RECORD_MMAP && record.size > sizeof(record) &&
		    record.size <= page)
			memcpy(&time, ring + page + record.size - sizeof(time), sizeof(time));
		munmap(ring, 2 * page);
	}
	close_quietly(&fd);
	return time;
}

/* The present time on the recording's clock, or 0. */
static uint64_t read_recording_clock(const struct dso_origin *origin)
{
	static const struct {
		const char *name;
		clockid_t id;
	} clocks[] = {
		{ "mono", CLOCK_MONOTONIC },    { "mono_raw", CLOCK_MONOTONIC_RAW },
		{ "boot", CLOCK_BOOTTIME },     { "tai", CLOCK_TAI },
		{ "realtime", CLOCK_REALTIME },
	};
	uint64_t now;

	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++)
		if (strcmp(origin->clock, clocks[i].name) == 0)
			return read_clock(clocks[i].id);
	if (strcmp(origin->clock, "perf") != 0)
		return 0;
	now = read_perf_clock();
	if (now)
		return now;
	now = read_clock(CLOCK_MONOTONIC_RAW);
	return origin->last_time <= now + PERF_CLOCK_LEAD ? MAX(now, origin->last_time) : now;
}

/*
 * Each estimate can only be late: the file may have been copied since, the machine may have slept,
 * and the times may be those of an earlier boot. So the earliest is the best.
 */
uint64_t wall_time_of_last_sample(const struct dso_origin *origin)
{
	uint64_t earliest = UINT64_MAX, now, wall;

	if (!origin->last_time || origin->last_time < origin->first_time)
		return 0;
	if (origin->modified)
		earliest = add_saturating(origin->modified, LONGEST_TICK);
	if (origin->wall_at_first_time)
		earliest = MIN(earliest, add_saturating(origin->wall_at_first_time,
							origin->last_time - origin->first_time));
	now = read_recording_clock(origin);
	wall = read_clock(CLOCK_REALTIME);
	if (now >= origin->last_time && now - origin->last_time < wall)
		earliest = MIN(earliest, wall - (now - origin->last_time));
	return earliest == UINT64_MAX ? 0 : earliest;
}
