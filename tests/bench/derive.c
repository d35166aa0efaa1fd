// SPDX-License-Identifier: MIT
/*
 * derive KIND NUMBER IN OUT: makes a benchmark's recording from a plain perf.data file, and prints
 * how many tracepoint samples it has.
 *
 *   repeat N      its samples N times over, one after the other in time
 *   first N       only its first N samples
 *   backwards 0   its samples in reverse
 *   shuffle SEED  its samples in random order
 *   spread N      its samples over 1024 CPUs and N threads, each with one run of samples
 *   scatter N     the same, but they change with every sample, as in no real recording
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "perf/file/open.h"
#include "perf/records/sample.h"

#define DATA_SIZE_OFFSET 48
#define FEATURE_BITS_OFFSET 72
#define SPREAD_CPUS 1024
#define FIRST_TID 100000

struct deriver {
	struct context ctx;
	struct perf_file rec;
	const uint8_t *file;
	ARRAY(const uint8_t *) samples;
	uint64_t first_time, last_time;
	FILE *out;
	uint64_t data_size;
	uint64_t written;
	uint64_t run_length; /* of samples that stay on one CPU and thread */
};

static void die(const char *message)
{
	fprintf(stderr, "derive: %s\n", message);
	exit(1);
}

static void put(struct deriver *deriver, const void *data, size_t size)
{
	if (fwrite(data, 1, size, deriver->out) != size)
		die("cannot write");
	deriver->data_size += size;
}

static struct span record_at(const struct deriver *deriver, const uint8_t *at)
{
	return (struct span){ at, load16(at + 6, deriver->rec.big_endian) };
}

static bool decode(struct deriver *deriver, const uint8_t *at, struct sample *sample)
{
	bool big_endian = deriver->rec.big_endian;

	struct sample_extras extras;

	return sample_decode(&deriver->ctx, &deriver->rec.attrs, record_at(deriver, at), big_endian,
			     sample, &extras) == SKIP_NONE &&
	       sample->attr->sample.cpu && sample->attr->sample.tid;
}

/* Keeps the records that describe tasks and the kernel, and lists the tracepoint samples. */
static void copy_descriptions(struct deriver *deriver)
{
	const struct part *data = &deriver->rec.parts.items[0];

	deriver->first_time = UINT64_MAX;
	for (uint64_t offset = data->start; offset + RECORD_HEADER_SIZE <= data->end;) {
		struct span record = record_at(deriver, deriver->file + offset);
		uint32_t type = load32(record.data, deriver->rec.big_endian);
		struct sample sample;

		offset += record.size;
		if (record.size < RECORD_HEADER_SIZE || offset > data->end ||
		    type == RECORD_AUXTRACE || type == RECORD_COMPRESSED ||
		    type == RECORD_COMPRESSED2)
			die("the recording is compressed or damaged");
		if (type != RECORD_SAMPLE && type != RECORD_FINISHED_ROUND)
			put(deriver, record.data, record.size);
		if (type != RECORD_SAMPLE || !decode(deriver, record.data, &sample))
			continue;
		deriver->first_time = MIN(deriver->first_time, sample.time);
		deriver->last_time = MAX(deriver->last_time, sample.time);
		if (array_push(&deriver->ctx, &deriver->samples, record.data) < 0)
			die(deriver->ctx.error.message);
	}
	if (!deriver->samples.count)
		die("the recording has no tracepoint samples");
}

static void put_header(uint8_t *at, uint32_t type, size_t size, bool big_endian)
{
	store32(at, type, big_endian);
	store_number(at + 6, size, 2, big_endian);
}

static void put_names(struct deriver *deriver, uint32_t threads)
{
	size_t size = 32U + deriver->rec.attrs.all.items[0].trailer.size;
	bool big_endian = deriver->rec.big_endian;

	for (uint32_t i = 0; i < threads; i++) {
		uint8_t record[128] = { 0 };

		put_header(record, RECORD_COMM, size, big_endian);
		store32(record + 8, FIRST_TID + i, big_endian);
		store32(record + 12, FIRST_TID + i, big_endian);
		snprintf((char *)record + 16, COMM_SIZE, "t%u", i);
		put(deriver, record, size);
	}
}

static void put_sample(struct deriver *deriver, const uint8_t *at, uint64_t later, uint32_t threads)
{
	struct span bytes = record_at(deriver, at);
	bool big_endian = deriver->rec.big_endian;
	static uint8_t copy[65536];
	struct sample_layout layout;
	struct sample sample;

	if (!decode(deriver, at, &sample))
		die("the recording changed");
	layout = sample.attr->sample;
	memcpy(copy, at, bytes.size);
	store_number(copy + layout.time, sample.time + later, 8, big_endian);
	if (threads) {
		/* A new CPU takes samples of one old CPU alone, and so keeps their order. */
		uint32_t old = MIN(MAX(deriver->rec.cpu_count, 1), SPREAD_CPUS);
		uint64_t run = deriver->written / deriver->run_length;
		uint32_t cpu = sample.cpu + old * (uint32_t)(run % (SPREAD_CPUS / old));
		uint32_t tid = FIRST_TID + (uint32_t)(run * 7919 % threads);

		store32(copy + layout.cpu, cpu, big_endian);
		store32(copy + layout.tid, tid, big_endian);
		store32(copy + layout.tid + 4, tid, big_endian);
		store32(copy + (sample.payload.data - at) + COMMON_PID_OFFSET, tid, big_endian);
	}
	put(deriver, copy, bytes.size);
	deriver->written++;
}

static void swap_samples(struct deriver *deriver, size_t a, size_t b)
{
	const uint8_t *kept = deriver->samples.items[a];

	deriver->samples.items[a] = deriver->samples.items[b];
	deriver->samples.items[b] = kept;
}

static void put_samples(struct deriver *deriver, const char *kind, uint64_t number)
{
	uint64_t copies = strcmp(kind, "repeat") == 0 ? number : 1;
	bool in_runs = strcmp(kind, "spread") == 0;
	uint32_t threads = in_runs || strcmp(kind, "scatter") == 0 ? (uint32_t)number : 0;
	uint64_t period = deriver->last_time - deriver->first_time + 1000;
	size_t count = deriver->samples.count;
	uint8_t round[RECORD_HEADER_SIZE] = { 0 };

	if (strcmp(kind, "first") == 0) {
		count = (size_t)MIN(count, number);
	} else if (strcmp(kind, "backwards") == 0) {
		for (size_t i = 0; i < count / 2; i++)
			swap_samples(deriver, i, count - 1 - i);
	} else if (strcmp(kind, "shuffle") == 0) {
		for (size_t left = count; left > 1; left--) {
			number = number * 6364136223846793005U + 1442695040888963407U;
			swap_samples(deriver, left - 1, (size_t)((number >> 24) % left));
		}
	} else if (!threads && strcmp(kind, "repeat") != 0) {
		die("no such kind");
	}
	deriver->run_length = in_runs && threads ? MAX(count / threads, 1) : 1;
	put_names(deriver, threads);
	put_header(round, RECORD_FINISHED_ROUND, sizeof(round), deriver->rec.big_endian);
	for (uint64_t copy = 0; copy < copies; copy++) {
		for (size_t i = 0; i < count; i++)
			put_sample(deriver, deriver->samples.items[i], copy * period, threads);
		put(deriver, round, sizeof(round));
	}
}

/* The features follow the data, so their offsets move by as much as it grew. */
static void put_features(struct deriver *deriver)
{
	const struct part *data = &deriver->rec.parts.items[0];
	uint64_t data_size = deriver->data_size, growth = data_size - (data->end - data->start);
	bool big_endian = deriver->rec.big_endian;
	uint64_t offset = data->end;
	uint8_t number[8];

	for (size_t i = 0; i < FEATURE_COUNT / 8; i++) {
		for (int n = __builtin_popcount(deriver->file[FEATURE_BITS_OFFSET + i]); n; n--) {
			store_number(number, load64(deriver->file + offset, big_endian) + growth, 8,
				     big_endian);
			put(deriver, number, 8);
			put(deriver, deriver->file + offset + 8, 8);
			offset += 16;
		}
	}
	put(deriver, deriver->file + offset, (size_t)(deriver->rec.input.main.size - offset));
	store_number(number, data_size, 8, big_endian);
	if (fseek(deriver->out, DATA_SIZE_OFFSET, SEEK_SET) != 0)
		die("cannot seek");
	put(deriver, number, 8);
}

int main(int argc, char **argv)
{
	struct deriver deriver = { .ctx.scratch_folder = "." };
	struct perf_file *rec = &deriver.rec;

	if (argc != 5)
		die("usage: derive repeat|first|backwards|shuffle|spread|scatter NUMBER IN OUT");
	if (perf_file_open(&deriver.ctx, rec, argv[3], &(struct spill_file){ .fd = -1 }, false) <
		    0 ||
	    attrs_seal(rec->ctx, &rec->attrs, false) < 0)
		die(deriver.ctx.error.message);
	if (rec->is_pipe || rec->is_simpleperf || rec->is_killed || rec->parts.count != 1 ||
	    rec->damage.first.code != ERROR_NONE)
		die("the recording is not a whole, plain file of perf's");
	deriver.file = mmap(NULL, (size_t)rec->input.main.size, PROT_READ, MAP_PRIVATE,
			    rec->input.main.fd, 0);
	deriver.out = fopen(argv[4], "wb");
	if (deriver.file == MAP_FAILED || !deriver.out)
		die("cannot open the files");
	put(&deriver, deriver.file, (size_t)rec->parts.items[0].start);
	deriver.data_size = 0;
	copy_descriptions(&deriver);
	put_samples(&deriver, argv[1], strtoull(argv[2], NULL, 10));
	put_features(&deriver);
	if (fclose(deriver.out) != 0)
		die("cannot write");
	return printf("%" PRIu64 "\n", deriver.written) < 0;
}
