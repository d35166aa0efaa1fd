// SPDX-License-Identifier: MIT
#include "symbols/user/provenance.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/text.h"

/* How far perf's clock may be ahead of CLOCK_MONOTONIC_RAW, which starts later in the boot. */
#define PERF_CLOCK_LEAD (10 * NS_PER_SECOND)
#define TICK_SLACK (2 * LONGEST_TICK)
/* A runtime may write its map as it exits, after the last sample. */
#define EXIT_SLACK (2 * NS_PER_SECOND)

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

struct live_process {
	uid_t owner;
	uint64_t started; /* on the wall clock */
};

static bool is_other_host(const struct dso_origin *origin)
{
	struct utsname here;

	return uname(&here) < 0 || (*origin->host && strcmp(origin->host, here.nodename) != 0) ||
	       (*origin->release && strcmp(origin->release, here.release) != 0);
}

bool is_this_host(const struct dso_origin *origin)
{
	return *origin->host && *origin->release && !is_other_host(origin);
}

bool is_this_kernel(const struct dso_origin *origin)
{
	struct utsname here;

	return is_this_host(origin) && uname(&here) == 0 &&
	       strcmp(origin->architecture, here.machine) == 0;
}

static bool is_on(int fd, uint32_t file_system)
{
	struct statfs system;

	return fstatfs(fd, &system) == 0 && (uint32_t)system.f_type == file_system;
}

bool is_recorded_inode(int fd, const struct stat *status, const struct dso_id *id)
{
	/* The request is declared for a long, but file systems write an int. */
	uint32_t generation[2] = { 0 };

	if (!id->inode)
		return false;
	/* overlayfs adds a layer's number in the top bits of the inode that perf recorded. */
	if (is_on(fd, OVERLAYFS_SUPER_MAGIC))
		return (uint32_t)status->st_ino == (uint32_t)id->inode;
	if (status->st_ino != id->inode)
		return false;
	if (id->generation && ioctl(fd, FS_IOC_GETVERSION, generation) == 0 &&
	    generation[0] != (uint32_t)id->generation)
		return false;
	/* btrfs shows a device of its own for each subvolume. */
	return (major(status->st_dev) == id->major && minor(status->st_dev) == id->minor) ||
	       is_on(fd, BTRFS_SUPER_MAGIC);
}

/* Returns 0 if it is unknown. */
static uint64_t wall_time_of(struct provenance *provenance, uint64_t time)
{
	uint64_t last = provenance->origin.last_time, ago = last - MIN(time, last);

	if (!provenance->is_dated)
		provenance->wall_at_last_time = wall_time_of_last_sample(&provenance->origin);
	provenance->is_dated = true;
	return provenance->wall_at_last_time > ago ? provenance->wall_at_last_time - ago : 0;
}

static uint64_t wall_time_of_mapping(struct provenance *provenance, struct map_time mapped)
{
	if (mapped.was_before_perf)
		mapped.earliest = MIN(mapped.earliest, provenance->origin.first_time);
	return wall_time_of(provenance, mapped.earliest);
}

/* This goes by the mtime, since perf changes the ctime when it links the file into its cache. */
bool was_written_after_mapping(struct provenance *provenance, const struct stat *status,
			       struct map_time mapped)
{
	uint64_t written = nanoseconds_of(status->st_mtim);

	return written <= provenance->origin.modified && is_this_host(&provenance->origin) &&
	       written > wall_time_of_mapping(provenance, mapped) && provenance->wall_at_last_time;
}

/* Where the file system does not know, this is `otherwise`. */
static uint64_t creation_time(int fd, uint64_t otherwise)
{
	struct statx status;

	if (statx(fd, "", AT_EMPTY_PATH, STATX_BTIME, &status) < 0 ||
	    !(status.stx_mask & STATX_BTIME) || status.stx_btime.tv_sec <= 0)
		return otherwise;
	return (uint64_t)status.stx_btime.tv_sec * NS_PER_SECOND + status.stx_btime.tv_nsec;
}

/* A package manager replaces its files with new ones, and never writes into them. */
static bool is_packaged(const char *path, const struct stat *status)
{
	struct span rest = span_of(path);

	text_take_prefix(&rest, "/usr");
	return status->st_uid == 0 &&
	       (text_take_prefix(&rest, "/lib") || text_take_prefix(&rest, "/bin/") ||
		text_take_prefix(&rest, "/sbin/"));
}

/*
 * The ctime, since cp onto a file keeps its inode and can keep its mtime. But a later perf moves
 * the ctime too, when it links a file such as libc into its cache, so a packaged file with several
 * links goes by its mtime and its birth.
 */
static uint64_t time_of_last_change(const char *path, int fd, const struct stat *status)
{
	uint64_t changed = nanoseconds_of(status->st_ctim);

	if (status->st_nlink < 2 || !is_packaged(path, status))
		return changed;
	return MAX(nanoseconds_of(status->st_mtim), creation_time(fd, changed));
}

enum evidence weigh_program(struct provenance *provenance, const char *path, int fd,
			    const struct stat *status, const struct dso_id *id,
			    struct map_time mapped)
{
	const struct dso_origin *origin = &provenance->origin;

	if (is_other_host(origin) ||
	    time_of_last_change(path, fd, status) >= wall_time_of_mapping(provenance, mapped))
		return EVIDENCE_LACKING;
	if (is_recorded_inode(fd, status, id))
		return EVIDENCE_OF_INODE;
	/* A file that overlayfs has copied up shows the number of the inode that it came from. */
	if (is_this_host(origin) && (!id->inode || is_on(fd, OVERLAYFS_SUPER_MAGIC)))
		return EVIDENCE_OF_AGE;
	return EVIDENCE_LACKING;
}

static bool find_live_process(uint32_t process, struct live_process *live)
{
	const uint64_t tick = NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
	char text[1024] = { 0 };
	struct span fields, field;
	struct stat status;
	uint64_t ticks;
	bool is_read;
	int fd;

	snprintf(text, sizeof(text), "/proc/%u/stat", process);
	fd = open(text, O_RDONLY | O_CLOEXEC);
	is_read = fd >= 0 && fstat(fd, &status) == 0 && read(fd, text, sizeof(text) - 1) > 0;
	close_quietly(&fd);
	if (!is_read || !strrchr(text, ')'))
		return false;
	/* The start time is the 20th field after the name, in ticks since the boot. */
	fields = span_of(strrchr(text, ')') + 1);
	for (int i = 0; i < 20; i++)
		field = text_take_word(&fields);
	if (!text_take_number(&field, 10, &ticks))
		return false;
	live->owner = status.st_uid;
	live->started = read_clock(CLOCK_REALTIME) - read_clock(CLOCK_BOOTTIME) + ticks * tick;
	return true;
}

static bool is_sudo_user(uid_t user)
{
	const char *variable = getenv("SUDO_UID");
	struct span text = span_of(variable ? variable : "");
	uint64_t number;

	return text_take_number(&text, 10, &number) && !text.size && number == user;
}

bool is_jit_map_of(struct provenance *provenance, int fd, const struct stat *status,
		   uint32_t process, struct map_time mapped)
{
	const struct dso_origin *origin = &provenance->origin;
	uint64_t written = nanoseconds_of(status->st_mtim);
	/*
	 * A runtime writes its map after it has mapped memory for the code, so a map that was last
	 * written before then is stale. For memory from before perf started, the boot stands in.
	 */
	uint64_t oldest = wall_time_of(provenance, mapped.was_before_perf ? 0 : mapped.earliest);
	uint64_t last = wall_time_of(provenance, origin->last_time);
	uint64_t end = origin->modified ? origin->modified : last + EXIT_SLACK;
	struct live_process live;
	bool is_alive = find_live_process(process, &live);

	if (!last || is_other_host(origin) || status->st_nlink != 1)
		return false;
	/* A later process has the same id, and may have written over the map. */
	if (is_alive && live.started > last + TICK_SLACK) {
		if (written + TICK_SLACK >= live.started)
			return false;
		is_alive = false;
	}
	if (is_alive)
		oldest = MAX(oldest, live.started);
	if (written + TICK_SLACK < oldest || creation_time(fd, is_alive ? 0 : written) > end)
		return false;
	if (status->st_uid == origin->owner || status->st_uid == 0)
		return true;
	return origin->owner == 0 &&
	       ((is_alive && status->st_uid == live.owner) || is_sudo_user(status->st_uid));
}
