// SPDX-License-Identifier: MIT
#include "tracedat/file/extents.h"

#include <stdlib.h>

#define LARGEST_CHUNK KIB(256)
#define GATHER_BYTES KIB(512)
#define CHUNK_COUNT_SIZE 4
/* Slack of up to one part in this many is worth the copy that it saves. */
#define SLACK_SHARE 8

static bool is_compressed(const struct extents *extents)
{
	return extents->compression.kind != COMPRESSION_NONE;
}

/* Compressed pages need no alignment; plain ones must lie at multiples of their size. */
static uint64_t first_offset(const struct extents *extents, uint64_t start)
{
	return is_compressed(extents) ? start : ROUND_UP(start, extents->layout.size);
}

/* It depends on the recording alone, so compressed bytes never depend on the number of threads. */
static size_t choose_chunk_size(const struct extents *extents)
{
	size_t size = LARGEST_CHUNK, busy_cpus = 0;

	for (uint32_t cpu = 0; cpu < extents->cpu_count; cpu++)
		busy_cpus += extents->cpus[cpu].room != 0;
	while (size * busy_cpus > CHUNKS_BUDGET / 4 && size > KIB(32))
		size /= 2;
	while ((uint64_t)size * busy_cpus > CHUNKS_BUDGET)
		size /= 2;
	return MAX(size, extents->layout.size);
}

void extents_size_by_stats(struct extents *extents, const struct cpu_stats *stats, bool are_exact,
			   bool has_loss)
{
	uint64_t room = 0, needed = 0;
	size_t largest = 0;

	for (uint32_t cpu = 0; cpu < extents->cpu_count; cpu++)
		largest = MAX(largest, stats[cpu].largest_payload);
	extents->layout.size = page_size_for(largest);
	for (uint32_t cpu = 0; cpu < extents->cpu_count; cpu++) {
		extents->cpus[cpu].room =
			(page_count_bound(&extents->layout, &stats[cpu]) + has_loss) *
			extents->layout.size;
		room += extents->cpus[cpu].room;
		needed += stats[cpu].bytes + 4 * stats[cpu].events;
	}
	extents->is_staged = !are_exact || !room || room > needed + needed / SLACK_SHARE;
}

static int set_room_aside(struct extents *extents, uint64_t start)
{
	uint64_t offset = first_offset(extents, start);

	for (uint32_t cpu = 0; cpu < extents->cpu_count; cpu++) {
		extents->cpus[cpu].offset = offset;
		offset += extents->cpus[cpu].room;
	}
	return output_reserve(extents->ctx, extents->output, offset);
}

int extents_plan(struct extents *extents, uint64_t start)
{
	struct context *ctx = extents->ctx;

	extents->chunk_size = choose_chunk_size(extents);
	job_ring_init(&extents->ring, ctx->workers, 1 + 8 * workers_count(ctx->workers));
	for (unsigned int i = 0; i < extents->ring.count; i++) {
		extents->ring.jobs[i].user = &extents->packings[i];
		extents->packings[i].compressor.compression = extents->compression;
		extents->packings[i].packed.big_endian = extents->layout.big_endian;
	}
	extents->is_staged |= !start || is_compressed(extents);
	return extents->is_staged ? 0 : set_room_aside(extents, start);
}

static void compress_chunk(struct job *job)
{
	struct packing *packing = job->user;

	packing->packed.size = 0;
	compress_block(&packing->compressor, buffer_span(&job->bytes), &packing->packed);
}

static int stage(struct extents *extents, struct extent *extent, struct span bytes)
{
	struct staged_chunk chunk = { spool_size(&extents->spool), bytes.size };

	if (is_compressed(extents) && !extent->size)
		extent->size = CHUNK_COUNT_SIZE;
	extent->size += bytes.size;
	if (array_push(extents->ctx, &extent->staged, chunk) < 0)
		return -1;
	return spool_append(extents->ctx, &extents->spool, bytes.data, bytes.size);
}

/* Takes the result of the oldest job, which keeps each CPU's chunks in order, and returns it. */
static struct job *next_job(struct extents *extents)
{
	struct job *job = job_ring_next(&extents->ring);
	struct packing *packing = job->user;

	if (job->error) {
		fail_output(extents->ctx, extents->output, job->error);
		return NULL;
	}
	if (packing->extent && (buffer_check(extents->ctx, &packing->packed) < 0 ||
				stage(extents, packing->extent, buffer_span(&packing->packed)) < 0))
		return NULL;
	packing->extent = NULL;
	return job;
}

static int send_chunk(struct extents *extents, struct extent *extent)
{
	struct buffer pages = extent->chunk;
	struct job *job;

	extent->chunk.size = 0;
	if (extents->is_staged && !is_compressed(extents))
		return stage(extents, extent, buffer_span(&pages));
	if (!extents->is_staged && pages.size > extent->room - extent->size)
		return fail(extents->ctx, ERROR_INPUT,
			    "it has more events than when it was surveyed");
	job = next_job(extents);
	if (!job)
		return -1;
	extent->chunk = job->bytes;
	extent->chunk.size = 0;
	job->bytes = pages;
	if (extents->is_staged) {
		((struct packing *)job->user)->extent = extent;
	} else {
		job->fd = extents->output->file;
		job->offset = extent->offset + extent->size;
		extent->size += pages.size;
	}
	job_ring_submit(&extents->ring, job, extents->is_staged ? compress_chunk : job_write);
	return 0;
}

uint8_t *extents_next_page(struct extents *extents, uint32_t cpu)
{
	struct extent *extent = &extents->cpus[cpu];
	uint8_t *page;

	if (extent->chunk.size == extents->chunk_size && send_chunk(extents, extent) < 0)
		return NULL;
	page = buffer_reserve(&extent->chunk, extents->chunk_size - extent->chunk.size);
	if (page)
		extent->chunk.size += extents->layout.size;
	else
		(void)fail_no_memory(extents->ctx);
	return page;
}

int extents_finish(struct extents *extents)
{
	for (uint32_t cpu = 0; cpu < extents->cpu_count; cpu++)
		if (extents->cpus[cpu].chunk.size && send_chunk(extents, &extents->cpus[cpu]) < 0)
			return -1;
	for (unsigned int i = 0; i < extents->ring.count; i++)
		if (!next_job(extents))
			return -1;
	return 0;
}

uint64_t extents_place(struct extents *extents, uint64_t start)
{
	uint64_t end = first_offset(extents, start);

	for (uint32_t cpu = 0; cpu < extents->cpu_count; cpu++) {
		struct extent *extent = &extents->cpus[cpu];

		if (extents->is_staged || !extent->size)
			extent->offset = end;
		end = extent->offset + extent->size;
	}
	return end;
}

static int write_gathered(struct extents *extents, struct buffer *block, uint64_t *offset)
{
	if (buffer_check(extents->ctx, block) < 0 ||
	    output_write(extents->ctx, extents->output, buffer_span(block), *offset) < 0 ||
	    checkpoint(extents->ctx, block->size) < 0)
		return -1;
	*offset += block->size;
	block->size = 0;
	return 0;
}

static int gather_extent(struct extents *extents, const struct extent *extent, struct buffer *block,
			 uint64_t *offset)
{
	if (is_compressed(extents) && extent->staged.count)
		buffer_put_number(block, extent->staged.count, CHUNK_COUNT_SIZE);
	for (size_t i = 0; i < extent->staged.count; i++) {
		const struct staged_chunk *chunk = &extent->staged.items[i];
		uint8_t *room = buffer_reserve(block, chunk->size);

		if (!room)
			return fail_no_memory(extents->ctx);
		if (spool_read(extents->ctx, &extents->spool, room, chunk->size, chunk->offset) < 0)
			return -1;
		block->size += chunk->size;
		if (block->size >= GATHER_BYTES / 2 && write_gathered(extents, block, offset) < 0)
			return -1;
	}
	return 0;
}

int extents_gather(struct extents *extents)
{
	struct buffer block = { .big_endian = extents->layout.big_endian };
	uint64_t offset = extents->cpus[0].offset;
	int status = 0;

	if (!extents->is_staged)
		return 0;
	begin_phase(extents->ctx, "gathering", spool_size(&extents->spool));
	for (uint32_t cpu = 0; status == 0 && cpu < extents->cpu_count; cpu++)
		status = gather_extent(extents, &extents->cpus[cpu], &block, &offset);
	if (status == 0)
		status = write_gathered(extents, &block, &offset);
	buffer_free(&block);
	return status;
}

void extents_free(struct extents *extents)
{
	job_ring_free(&extents->ring);
	for (unsigned int i = 0; i < extents->ring.count; i++) {
		compressor_free(&extents->packings[i].compressor);
		buffer_free(&extents->packings[i].packed);
	}
	for (uint32_t cpu = 0; extents->cpus && cpu < extents->cpu_count; cpu++) {
		buffer_free(&extents->cpus[cpu].chunk);
		free(extents->cpus[cpu].staged.items);
	}
	free(extents->cpus);
	spool_free(&extents->spool);
}
