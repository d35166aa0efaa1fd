// SPDX-License-Identifier: MIT
#include "symbols/user/provenance.h"

#include <linux/fs.h>
#include <linux/magic.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/text.h"

/* How far perf's clock may be ahead of CLOCK_MONOTONIC_RAW, which starts later in the boot. */
#define PERF_CLOCK_LEAD (10 * NANOSECONDS)
/* Not all versions of linux/magic.h have it. */
#define FUSE_MAGIC 0x65735546

uint64_t read_clock(clockid_t clock)
{
	struct timespec now;

	return clock_gettime(clock, &now) == 0 ? nanoseconds_of(now) : 0;
}

/*
 * No system call reads perf's default clock, and it drifts from all others. So this opens an event
 * that records this thread's mmap() calls, maps the event's ring buffer, and takes the time from
 * the record of that very call.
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

uint64_t last_sample_if_this_boot(const struct dso_origin *origin)
{
	uint64_t now = read_recording_clock(origin), wall = read_clock(CLOCK_REALTIME);

	if (!origin->last_time || now < origin->last_time || now - origin->last_time > wall)
		return 0;
	return wall - (now - origin->last_time);
}

/*
 * Each estimate can only be late: the file may have been copied since, the machine may have slept,
 * and the times may be those of an earlier boot. So the earliest is the best.
 */
uint64_t date_last_sample(const struct dso_origin *origin)
{
	const uint64_t estimates[] = {
		origin->modified ? add_saturating(origin->modified, FILE_CLOCK_TICK) : 0,
		origin->wall_at_last_time,
		last_sample_if_this_boot(origin),
	};
	uint64_t earliest = 0;

	for (size_t i = 0; origin->last_time && i < ARRAY_SIZE(estimates); i++)
		if (estimates[i] && (!earliest || estimates[i] < earliest))
			earliest = estimates[i];
	return earliest;
}

uint64_t recording_time_of(const struct dso_origin *origin, uint64_t wall_time)
{
	uint64_t sum = add_saturating(origin->last_time, wall_time);

	return origin->wall_at_last_time ? sum - MIN(sum, origin->wall_at_last_time) : 0;
}

bool is_this_host(const struct dso_origin *origin)
{
	struct utsname here;

	return uname(&here) == 0 && *origin->host && strcmp(origin->host, here.nodename) == 0 &&
	       strcmp(origin->release, here.release) == 0;
}

bool is_this_kernel(const struct dso_origin *origin)
{
	struct utsname here;

	return is_this_host(origin) && uname(&here) == 0 &&
	       strcmp(origin->architecture, here.machine) == 0;
}

enum evidence weigh_inode(int fd, const struct stat *status, const struct dso_id *id)
{
	/* The request is declared for a long, but file systems write an int. */
	uint32_t generation[2] = { 0 }, type;
	struct statfs system;

	if (!id->inode || fstatfs(fd, &system) < 0)
		return EVIDENCE_NEITHER;
	type = (uint32_t)system.f_type;
	/* overlayfs adds a layer's number in the top bits, or shows another inode altogether. */
	if (type == OVERLAYFS_SUPER_MAGIC)
		return (uint32_t)status->st_ino == (uint32_t)id->inode ? EVIDENCE_FOR
								       : EVIDENCE_NEITHER;
	/* A FUSE server may make the numbers up anew for each look-up. */
	if (status->st_ino != id->inode)
		return type == FUSE_MAGIC ? EVIDENCE_NEITHER : EVIDENCE_AGAINST;
	if (id->generation && ioctl(fd, FS_IOC_GETVERSION, generation) == 0 &&
	    generation[0] != (uint32_t)id->generation)
		return EVIDENCE_AGAINST;
	/* A device can get another number with each mount, and btrfs has one for each subvolume. */
	if ((major(status->st_dev) == id->major && minor(status->st_dev) == id->minor) ||
	    type == BTRFS_SUPER_MAGIC)
		return EVIDENCE_FOR;
	return EVIDENCE_NEITHER;
}

bool is_injected(const char *path)
{
	struct span name = span_of(base_name(path));
	uint64_t number;

	return text_take_prefix(&name, "jitted-") && text_take_number(&name, 10, &number) &&
	       text_take_prefix(&name, "-") && text_take_number(&name, 10, &number) &&
	       span_equals(name, ".so");
}

/* An mtime can be set to anything, but a file is not written after its ctime. */
static uint64_t time_of_writing(const struct stat *status)
{
	return MIN(nanoseconds_of(status->st_mtim), nanoseconds_of(status->st_ctim));
}

struct verdict weigh_program(const struct dso_origin *origin, struct dso_mapping mapping, int fd,
			     const struct stat *status)
{
	uint64_t changed = recording_time_of(origin, nanoseconds_of(status->st_ctim));
	uint64_t written = recording_time_of(origin, time_of_writing(status));
	enum evidence evidence = weigh_inode(fd, status, &mapping.id);
	struct verdict verdict = { evidence, evidence == EVIDENCE_FOR,
				   written > mapping.time ? written : 0 };

	if (is_injected(mapping.path))
		return (struct verdict){ .evidence = EVIDENCE_FOR };
	if (evidence == EVIDENCE_FOR && (!origin->wall_at_last_time || changed >= mapping.time))
		verdict.evidence = EVIDENCE_NEITHER;
	/* An old file that came there after perf ended may be a copy of the one that ran. */
	if (evidence == EVIDENCE_AGAINST && origin->wall_at_last_time && !verdict.written &&
	    nanoseconds_of(status->st_ctim) > mapping.perf_ended)
		verdict.evidence = EVIDENCE_NEITHER;
	return verdict;
}

bool was_replaced_while_recording(const struct dso_origin *origin, struct dso_mapping mapping,
				  int fd, const struct stat *status)
{
	struct verdict verdict = weigh_program(origin, mapping, fd, status);

	if (verdict.written && time_of_writing(status) <= mapping.perf_ended)
		return true;
	return verdict.evidence == EVIDENCE_AGAINST &&
	       nanoseconds_of(status->st_ctim) <= mapping.perf_ended;
}
