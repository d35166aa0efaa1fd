// SPDX-License-Identifier: MIT
/*
 * generate KIND [COUNT]
 *
 * Writes a recording, in perf's pipe form, with COUNT of one kind of thing and little else. With
 * no COUNT it prints the limit for that kind. The kind "inputs" writes COUNT files, part.N, in the
 * current folder.
 */
#include <stdio.h>
#include <stdlib.h>

#include "../harness/harness.h"
#include "base/limits.h"
#include "perf/abi.h"
#include "symbols/user/dso.h"
#include "tracedat/formats/text.h"

#define ATTR_SIZE 64
#define SAMPLE_ID_ALL BIT(18)
#define IDS_A_RECORD 4096
#define COUNTERS_A_SAMPLE 2048
#define IN_KERNEL ((uint64_t)-128)
#define IN_USER ((uint64_t)-512)
#define KERNEL UINT64_C(0xffffffff80000000)
#define STEP UINT64_C(256)
#define PAGE UINT64_C(4096)
/* A thread, file or program for each has its own name up to here; then the names repeat. */
#define NAMES 1000000
/* Tests of maps share so many files, and so stay clear of the limit on those. */
#define FILES 1000

struct sample {
	uint64_t id;
	uint64_t event; /* counted from 0 */
	uint64_t tid;
	uint64_t cpu;
	uint64_t frame;  /* 0 for no stack */
	uint64_t caller; /* 0 for a stack of one frame */
	uint64_t first_counter;
	uint64_t counters;
};

static struct buffer out;
static uint64_t sample_type =
	SAMPLE_IDENTIFIER | SAMPLE_TID | SAMPLE_TIME | SAMPLE_CPU | SAMPLE_CALLCHAIN | SAMPLE_RAW;
static uint64_t now = 1000000000;

static uint64_t scatter(uint64_t number)
{
	return (uint32_t)(number * 2654435761U);
}

static void put(uint64_t value, size_t size)
{
	buffer_put_number(&out, value, size);
}

static void flush(void)
{
	REQUIRE(!out.failed);
	/* A reader that refuses the recording stops reading. */
	if (fwrite(out.data, 1, out.size, stdout) != out.size)
		exit(1);
	out.size = 0;
}

static void put_header(void)
{
	buffer_put_text(&out, "PERFILE2");
	put(16, 8);
}

static void begin_record(uint32_t type, uint16_t misc)
{
	flush();
	put(type, 4);
	put(misc, 2);
	put(0, 2);
}

static void pad(void)
{
	buffer_put_zeros(&out, -out.size % 8);
}

static void end_record(void)
{
	pad();
	buffer_patch_number(&out, 6, out.size, 2);
}

static void put_tid(uint64_t tid)
{
	put(tid, 4);
	put(tid, 4);
}

static void end_with_trailer(uint64_t tid)
{
	pad();
	put_tid(tid);
	put(now++, 8);
	if (sample_type & SAMPLE_CPU)
		put(0, 8);
	put(1, 8);
	end_record();
}

static void put_name(const char *prefix, uint64_t number)
{
	buffer_put_text(&out, prefix);
	buffer_put_decimal(&out, (int64_t)(number % NAMES));
	put(0, 1);
}

static void put_attr(uint64_t event, uint64_t first_id, uint64_t ids)
{
	begin_record(RECORD_ATTR, 0);
	put(TYPE_TRACEPOINT, 4);
	put(ATTR_SIZE, 4);
	put(event + 1, 8);
	put(1, 8);
	put(sample_type, 8);
	put(READ_GROUP | READ_ID, 8);
	put(SAMPLE_ID_ALL, 8);
	buffer_put_zeros(&out, ATTR_SIZE - 48);
	for (uint64_t i = 0; i < ids; i++)
		put(first_id + i, 8);
	end_record();
}

static void put_format(uint64_t event, uint64_t fields, uint64_t size)
{
	size_t start = out.size + 8;
	char name[32];

	put(0, 8);
	snprintf(name, sizeof(name), "event_%u", (unsigned int)event);
	format_text_begin(&out, name, (uint16_t)(event + 1));
	for (uint64_t i = 0; i < fields; i++) {
		snprintf(name, sizeof(name), "int field_%u", (unsigned int)i);
		field_line_put(&out, name, COMMON_SIZE, 4, true);
	}
	buffer_put_text(&out, "\nprint fmt: \"%d");
	while (out.size - start + strlen("\", REC->field_0\n") < size)
		put(' ', 1);
	buffer_put_text(&out, "\", REC->field_0\n");
	buffer_patch_number(&out, start - 8, out.size - start, 8);
}

/* Each format has a system of its own, and at least `size` bytes. */
static void put_tracing_data(uint64_t formats, uint64_t fields, uint64_t size)
{
	begin_record(RECORD_TRACING_DATA, 0);
	put(0, 8);
	end_record();
	buffer_put_string(&out, "\x17\x08\x44tracing0.5");
	put(0, 1);
	put(8, 1);
	put(4096, 4);
	buffer_put_string(&out, "header_page");
	put(0, 8);
	buffer_put_string(&out, "header_event");
	put(0, 8);
	put(0, 4);
	put(formats, 4);
	for (uint64_t i = 0; i < formats; i++) {
		put_name("system_", i);
		put(1, 4);
		put_format(i, fields, size);
	}
	put(0, 8);
	pad();
	buffer_patch_number(&out, 8, out.size - 16, 4);
}

static void put_sample(struct sample sample)
{
	begin_record(RECORD_SAMPLE, MISC_KERNEL);
	put(MAX(sample.id, 1), 8);
	put_tid(MAX(sample.tid, 1));
	put(now++, 8);
	if (sample_type & SAMPLE_CPU)
		put(sample.cpu, 8);
	if (sample_type & SAMPLE_READ)
		put(sample.counters, 8);
	for (uint64_t i = 0; i < sample.counters; i++) {
		put(1, 8);
		put(sample.first_counter + i, 8);
	}
	put(sample.frame ? 2U + (sample.caller != 0) : 0, 8);
	if (sample.frame) {
		put(sample.frame >= KERNEL ? IN_KERNEL : IN_USER, 8);
		put(sample.frame, 8);
	}
	if (sample.caller)
		put(sample.caller, 8);
	put(COMMON_SIZE + 4, 4);
	put(sample.event + 1, 4);
	put(MAX(sample.tid, 1), 4);
	put(0, 4);
	end_record();
}

static void put_map(uint16_t misc, uint64_t tid, uint64_t start, uint64_t size, uint64_t number)
{
	begin_record(RECORD_MMAP, misc);
	put_tid(tid);
	put(start, 8);
	put(size, 8);
	put(PAGE, 8);
	put_name("/", number);
	end_with_trailer(tid);
}

static void put_one_event(void)
{
	put_attr(0, 1, 1);
	put_tracing_data(1, 1, 0);
	put_sample((struct sample){ 0 });
}

static void make_cpus(uint64_t count)
{
	begin_record(RECORD_FEATURE, 0);
	put(FEATURE_NRCPUS, 8);
	put(count, 4);
	put(count, 4);
	end_record();
	put_one_event();
}

static void make_sampled_cpus(uint64_t count)
{
	put_one_event();
	for (uint64_t i = 0; i < count; i++)
		put_sample((struct sample){ .cpu = i });
}

static void make_attrs(uint64_t count)
{
	for (uint64_t i = 0; i < count; i++)
		put_attr(0, i + 1, 1);
	put_tracing_data(1, 1, 0);
	for (uint64_t i = 0; i < count; i++)
		put_sample((struct sample){ .id = i + 1 });
}

static void make_ids(uint64_t count)
{
	for (uint64_t i = 0; i < count; i += IDS_A_RECORD)
		put_attr(0, i + 1, MIN(count - i, IDS_A_RECORD));
	put_tracing_data(1, 1, 0);
	for (uint64_t i = 0; i < count; i += 16)
		put_sample((struct sample){ .id = i + 1 });
}

static void make_threads(uint64_t count)
{
	put_one_event();
	for (uint64_t tid = 1; tid <= count; tid++) {
		begin_record(RECORD_COMM, 0);
		put_tid(tid);
		put_name("t", tid);
		end_with_trailer(tid);
	}
}

static void make_sampled_threads(uint64_t count)
{
	put_one_event();
	for (uint64_t tid = 1; tid <= count; tid++)
		put_sample((struct sample){ .tid = tid });
}

/* Each is the child of the last, and looks for a map that only the first has. */
static void make_processes(uint64_t count)
{
	put_one_event();
	put_map(MISC_USER, 1, STEP, STEP, 0);
	for (uint64_t tid = 2; tid <= count; tid++) {
		begin_record(RECORD_FORK, 0);
		for (int twice = 0; twice < 2; twice++) {
			put(tid, 4);
			put(tid - 1, 4);
		}
		put(now, 8);
		end_with_trailer(tid);
		if (tid % 16 == 0)
			put_sample((struct sample){ .tid = tid, .frame = STEP });
	}
}

static void put_maps(uint64_t count, uint64_t spacing)
{
	put_one_event();
	for (uint64_t i = 0; i < count; i++) {
		put_map(MISC_USER, 1, STEP + i * spacing, STEP, i % FILES);
		if (i % 16 == 0)
			put_sample((struct sample){ .frame = STEP + i / 2 * spacing });
	}
}

static void make_maps(uint64_t count)
{
	put_maps(count, STEP);
}

static void make_maps_in_one_place(uint64_t count)
{
	put_maps(count, 0);
}

/* All cover one address, and where they start says nothing of when they were made. */
static void make_overlapping_maps(uint64_t count)
{
	put_one_event();
	for (uint64_t i = 0; i < count; i++) {
		put_map(MISC_USER, 1, scatter(i), UINT64_C(1) << 33, i % FILES);
		if (i % 16 == 0)
			put_sample((struct sample){ .frame = UINT64_C(1) << 32 });
	}
}

static void make_maps_of_many_processes(uint64_t count)
{
	put_one_event();
	for (uint64_t i = 0; i < count; i++) {
		put_map(MISC_USER, 1 + i / 64, STEP + i % 64 * STEP, STEP, i % 64);
		if (i % 64 == 0)
			put_sample((struct sample){ .tid = 1 + i / 64, .frame = STEP });
	}
}

/* Each map fits the code of the fixtures' convoy, and has a frame in its nap(). */
static void make_mapped_files(uint64_t count)
{
	put_one_event();
	for (uint64_t i = 0; i < count; i++) {
		put_map(MISC_USER, 1, PAGE + i * PAGE, PAGE, i);
		put_sample((struct sample){ .frame = PAGE + i * PAGE + 0x290 });
	}
}

static void make_path_bytes(uint64_t count)
{
	put_one_event();
	for (uint64_t i = 0; i * KIB(2) < count; i++) {
		begin_record(RECORD_MMAP, MISC_USER);
		put_tid(1);
		put(STEP, 8);
		put(STEP, 8);
		put(0, 8);
		buffer_printf(&out, "/%0*u", (int)KIB(2) - 1, (unsigned int)i);
		put(0, 1);
		end_with_trailer(1);
	}
}

/* The frames are few, and only their pairs are new. */
static void put_stacks(uint64_t count, uint64_t distinct)
{
	put_one_event();
	put_map(MISC_USER, 1, PAGE, PAGE, 0);
	for (uint64_t i = 0; i < count; i++)
		put_sample((struct sample){ .frame = PAGE + i % distinct % PAGE,
					    .caller = PAGE + 1 + i % distinct / PAGE });
}

static void make_samples(uint64_t count)
{
	put_stacks(count, 1000);
}

static void make_stacks(uint64_t count)
{
	put_stacks(count, count);
}

/* Each thread comes twice, so that all are alive at once. */
static void make_lanes(uint64_t count)
{
	sample_type &= ~(uint64_t)SAMPLE_CPU;
	put_one_event();
	for (uint64_t i = 0; i < 2 * count; i++)
		put_sample((struct sample){ .tid = 1 + i % count });
}

static void make_counters(uint64_t count)
{
	sample_type |= SAMPLE_READ;
	put_one_event();
	for (uint64_t i = 0; i < count; i += COUNTERS_A_SAMPLE)
		put_sample((struct sample){ .first_counter = 1 + i,
					    .counters = MIN(count - i, COUNTERS_A_SAMPLE) });
}

/* They are the parts of one run, with one sample each. */
static void make_inputs(uint64_t count)
{
	for (unsigned int i = 0; i < count; i++) {
		char name[32];

		snprintf(name, sizeof(name), "part.%u", i);
		REQUIRE(freopen(name, "w", stdout));
		out.size = 0;
		put_header();
		put_one_event();
		flush();
	}
}

static void make_modules(uint64_t count)
{
	put_one_event();
	for (uint64_t i = 0; i < count; i++)
		put_map(MISC_KERNEL, UINT32_MAX, KERNEL + i * STEP, STEP, i);
	put_sample((struct sample){ .frame = KERNEL });
}

static void make_programs(uint64_t count)
{
	put_one_event();
	for (uint64_t i = 0; i < count; i++) {
		begin_record(RECORD_KSYMBOL, 0);
		put(KERNEL + i * STEP, 8);
		put(STEP, 8);
		put_name("p", i);
		end_with_trailer(1);
		if (i % 16 == 0)
			put_sample((struct sample){ .frame = KERNEL + i * STEP });
	}
}

/* Each name fills most of a record. */
static void make_name_bytes(uint64_t count)
{
	put_one_event();
	for (uint64_t i = 0; i * KIB(32) < count; i++) {
		begin_record(RECORD_COMM, 0);
		put_tid(1);
		buffer_printf(&out, "%0*u", (int)KIB(32), (unsigned int)i);
		put(0, 1);
		end_with_trailer(1);
	}
}

static void make_formats(uint64_t count)
{
	for (uint64_t i = 0; i < count; i++)
		put_attr(i, i + 1, 1);
	put_tracing_data(count, 1, 0);
	for (uint64_t i = 0; i < count; i++)
		put_sample((struct sample){ .id = i + 1, .event = i });
}

static void make_format_bytes(uint64_t count)
{
	put_attr(0, 1, 1);
	put_tracing_data(1, 1, count);
	put_sample((struct sample){ 0 });
}

static void make_fields(uint64_t count)
{
	put_attr(0, 1, 1);
	put_tracing_data(1, count, 0);
	put_sample((struct sample){ 0 });
}

static void make_section_bytes(uint64_t count)
{
	put_one_event();
	begin_record(RECORD_TRACING_DATA, 0);
	put(count, 8);
	end_record();
	for (uint64_t done = 0; done < count; done += KIB(64)) {
		flush();
		buffer_put_zeros(&out, (size_t)MIN(count - done, KIB(64)));
	}
}

/* Sound records that are all alike, and so compress to almost nothing. */
static void make_filler_bytes(uint64_t count)
{
	put_one_event();
	for (uint64_t done = 0; done < count; done += KIB(32)) {
		begin_record(RECORD_FINISHED_ROUND, 0);
		buffer_put_zeros(&out, KIB(32) - RECORD_HEADER_SIZE);
		end_record();
	}
}

/* One CPU's samples, with times that jump about. */
static void make_disorder(uint64_t count)
{
	put_one_event();
	for (uint64_t i = 0; i < count; i++) {
		now = 1 + scatter(i);
		put_sample((struct sample){ 0 });
	}
}

/* The exception: this is kallsyms text. It runs backwards, so that it must be sorted. */
static void make_symbols(uint64_t count)
{
	out.size = 0;
	while (count--) {
		flush();
		buffer_put_hex(&out, KERNEL + count * STEP);
		buffer_printf(&out, " t s%x\n", (unsigned int)count);
	}
}

static const struct {
	const char *name;
	void (*make)(uint64_t count);
	size_t limit;
} kinds[] = {
	{ "cpus", make_cpus, LIMIT_CPUS },
	{ "sampled-cpus", make_sampled_cpus, LIMIT_CPUS },
	{ "attrs", make_attrs, LIMIT_ATTRS },
	{ "ids", make_ids, LIMIT_IDS },
	{ "threads", make_threads, LIMIT_THREADS },
	{ "sampled-threads", make_sampled_threads, LIMIT_THREADS },
	{ "processes", make_processes, LIMIT_THREADS },
	{ "maps", make_maps, LIMIT_MAPS },
	{ "maps-in-one-place", make_maps_in_one_place, LIMIT_MAPS },
	{ "overlapping-maps", make_overlapping_maps, LIMIT_MAPS },
	{ "maps-of-many-processes", make_maps_of_many_processes, LIMIT_MAPS },
	{ "mapped-files", make_mapped_files, MOST_DSOS },
	{ "path-bytes", make_path_bytes, MOST_DSO_PATH_BYTES },
	{ "lanes", make_lanes, LIMIT_CPUS },
	{ "counters", make_counters, LIMIT_IDS },
	{ "inputs", make_inputs, LIMIT_INPUTS },
	{ "modules", make_modules, LIMIT_MAPS },
	{ "programs", make_programs, LIMIT_SYMBOLS },
	{ "symbols", make_symbols, LIMIT_SYMBOLS },
	{ "formats", make_formats, LIMIT_FORMATS },
	{ "format-bytes", make_format_bytes, LIMIT_FORMAT_BYTES },
	{ "fields", make_fields, LIMIT_FORMAT_FIELDS },
	{ "name-bytes", make_name_bytes, LIMIT_SECTION_BYTES },
	{ "section-bytes", make_section_bytes, LIMIT_SECTION_BYTES },
	{ "filler-bytes", make_filler_bytes, LIMIT_EXPANSION_ALLOWANCE },
	{ "disorder", make_disorder, 0 },
	{ "samples", make_samples, 0 },
	{ "stacks", make_stacks, 0 },
};

int main(int argc, char **argv)
{
	for (size_t i = 0; argc > 1 && i < ARRAY_SIZE(kinds); i++) {
		if (strcmp(argv[1], kinds[i].name) != 0)
			continue;
		if (argc == 2) {
			buffer_printf(&out, "%zu\n", kinds[i].limit);
		} else {
			put_header();
			kinds[i].make(strtoull(argv[2], NULL, 10));
		}
		flush();
		return fflush(stdout) != 0;
	}
	fputs("usage: generate KIND [COUNT]\n", stderr);
	return 2;
}
