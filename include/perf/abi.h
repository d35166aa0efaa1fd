// SPDX-License-Identifier: MIT
/*
 * The numbers of the perf.data format. They are spelt out here, since a recording may be newer
 * than any <linux/perf_event.h> at hand.
 */
#ifndef PERF_ABI_H
#define PERF_ABI_H

#include "base/bytes.h"

#define BIT(number) (UINT64_C(1) << (number))

enum record_type {
	RECORD_MMAP = 1,
	RECORD_LOST = 2,
	RECORD_COMM = 3,
	RECORD_EXIT = 4,
	RECORD_THROTTLE = 5,
	RECORD_FORK = 7,
	RECORD_READ = 8,
	RECORD_SAMPLE = 9,
	RECORD_MMAP2 = 10,
	RECORD_LOST_SAMPLES = 13,
	RECORD_SWITCH = 14,
	RECORD_SWITCH_CPU_WIDE = 15,
	RECORD_NAMESPACES = 16,
	RECORD_KSYMBOL = 17,
	RECORD_CGROUP = 19,
	RECORD_CALLCHAIN_DEFERRED = 22,
	RECORD_LAST_KNOWN_OF_KERNEL = 22,
	RECORD_FIRST_OF_TOOL = 64,
	RECORD_ATTR = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_ID_INDEX = 69,
	RECORD_AUXTRACE = 71,
	RECORD_THREAD_MAP = 73,
	RECORD_STAT_CONFIG = 75,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
	RECORD_SCHEDSTAT_CPU = 85,
	RECORD_LAST_KNOWN_OF_TOOL = 86,
	SIMPLEPERF_KALLSYMS = 32769,
	SIMPLEPERF_SPLIT = 32772,
	SIMPLEPERF_SPLIT_END = 32773,
	SIMPLEPERF_EVENT_IDS = 32774,
	SIMPLEPERF_TRACING_DATA = 32777,
	SIMPLEPERF_LAST = 32799,
	RECORD_HIGHEST = 65535,
};

#define RECORD_HEADER_SIZE 8U

#define MISC_MODE_MASK 7U
#define MISC_KERNEL 1U
#define MISC_USER 2U
#define MISC_GUEST_KERNEL 4U
#define MISC_GUEST_USER 5U
#define MISC_MMAP_DATA BIT(13)
#define MISC_EXEC BIT(13) /* in COMM, an exec; in FORK, a task that was there before */
#define MISC_SWITCH_OUT BIT(13)
#define MISC_SWITCH_OUT_PREEMPT BIT(14)
#define MISC_MMAP_BUILD_ID BIT(14)
#define MISC_BUILD_ID_SIZE BIT(15)
#define MISC_LOST_TO_BPF BIT(15)

#define SAMPLE_IP BIT(0)
#define SAMPLE_TID BIT(1)
#define SAMPLE_TIME BIT(2)
#define SAMPLE_ADDR BIT(3)
#define SAMPLE_READ BIT(4)
#define SAMPLE_CALLCHAIN BIT(5)
#define SAMPLE_ID BIT(6)
#define SAMPLE_CPU BIT(7)
#define SAMPLE_PERIOD BIT(8)
#define SAMPLE_STREAM_ID BIT(9)
#define SAMPLE_RAW BIT(10)
#define SAMPLE_BRANCH_STACK BIT(11)
#define SAMPLE_REGS_USER BIT(12)
#define SAMPLE_STACK_USER BIT(13)
#define SAMPLE_WEIGHT BIT(14)
#define SAMPLE_DATA_SRC BIT(15)
#define SAMPLE_IDENTIFIER BIT(16)
#define SAMPLE_TRANSACTION BIT(17)
#define SAMPLE_REGS_INTR BIT(18)
#define SAMPLE_PHYS_ADDR BIT(19)
#define SAMPLE_AUX BIT(20)
#define SAMPLE_CGROUP BIT(21)
#define SAMPLE_DATA_PAGE_SIZE BIT(22)
#define SAMPLE_CODE_PAGE_SIZE BIT(23)
#define SAMPLE_WEIGHT_STRUCT BIT(24)
#define SAMPLE_UNKNOWN (~(BIT(25) - 1))
#define SAMPLE_AFTER_RAW (~(BIT(11) - 1) & ~SAMPLE_IDENTIFIER)

#define BRANCH_HW_INDEX BIT(17)
#define BRANCH_COUNTERS BIT(19)

#define REGS_ABI_32 1U
#define REGS_ABI_64 2U

#define READ_ENABLED BIT(0)
#define READ_RUNNING BIT(1)
#define READ_ID BIT(2)
#define READ_GROUP BIT(3)
#define READ_LOST BIT(4)

enum attr_type {
	TYPE_HARDWARE = 0,
	TYPE_SOFTWARE = 1,
	TYPE_TRACEPOINT = 2,
	TYPE_BREAKPOINT = 5, /* the types above it are numbered as their PMUs appear */
};

#define SOFTWARE_DUMMY 9
#define SOFTWARE_BPF_OUTPUT 10

enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_CMDLINE = 11,
	FEATURE_EVENT_DESC = 12,
	FEATURE_GROUP_DESC = 17,
	FEATURE_STAT = 19,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_CLOCK_DATA = 29,
	SIMPLEPERF_FEATURE_FILE = 128,
	SIMPLEPERF_FEATURE_META_INFO = 129,
	SIMPLEPERF_FEATURE_FILE2 = 132,
	SIMPLEPERF_FEATURE_INITIAL_MAPS = 134,
	FEATURE_COUNT = 256,
};

/* One record. Its memory is valid until the next is asked for. */
struct record {
	uint32_t type;
	uint16_t misc;
	struct span bytes; /* from the header on */
};

/* struct perf_event_header: u32 type; u16 misc, size. */
static inline uint16_t record_misc(const uint8_t *header, bool big_endian)
{
	return load16(header + 4, big_endian);
}

static inline uint16_t record_size(const uint8_t *header, bool big_endian)
{
	return load16(header + 6, big_endian);
}

static inline struct cursor record_body(const struct record *record, bool big_endian)
{
	struct cursor cursor = cursor_over(record->bytes, big_endian);

	cursor_take(&cursor, RECORD_HEADER_SIZE);
	return cursor;
}

static inline bool misc_is_guest(uint16_t misc)
{
	return (misc & MISC_MODE_MASK) == MISC_GUEST_KERNEL ||
	       (misc & MISC_MODE_MASK) == MISC_GUEST_USER;
}

/* simpleperf's own records keep the high half of their size in `misc`. */
static inline bool is_simpleperf_record(uint32_t type)
{
	return type >= SIMPLEPERF_KALLSYMS && type <= SIMPLEPERF_LAST;
}

#endif
