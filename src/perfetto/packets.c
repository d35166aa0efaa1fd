// SPDX-License-Identifier: MIT
#include "perfetto/packets.h"

#include "base/file.h"
#include "perfetto/proto.h"

#define WRITE_BYTES KIB(256)

enum {
	TRACE_PACKET = 1
};
enum {
	PACKET_TIME = 8,
	PACKET_MACHINE_ID = 98
};

size_t packets_begin(struct packets *packets)
{
	uint32_t machine_id = packets->setup->options->machine_id;
	size_t start = proto_begin(&packets->out, TRACE_PACKET);

	if (machine_id)
		proto_number(&packets->out, PACKET_MACHINE_ID, machine_id);
	return start;
}

size_t packets_begin_at(struct packets *packets, uint64_t time)
{
	size_t start = packets_begin(packets);

	proto_number(&packets->out, PACKET_TIME, time);
	return start;
}

static void write_bytes(struct job *job)
{
	struct write_job *work = container_of(job, struct write_job, job);

	work->error = write_at(work->fd, work->bytes.data, work->bytes.size, work->offset);
}

static int await_job(const struct writer_setup *setup, struct write_job *work)
{
	workers_wait(setup->ctx->workers, &work->job);
	return work->error ? fail_output(setup->ctx, setup->output, work->error) : 0;
}

static int write_now(struct packets *packets)
{
	struct span bytes = buffer_span(&packets->out);

	if (buffer_check(packets->setup->ctx, &packets->out) < 0)
		return -1;
	packets->out.size = 0;
	packets->written += bytes.size;
	return output_write(packets->setup->ctx, packets->setup->output, bytes,
			    packets->written - bytes.size);
}

static int hand_to_worker(struct packets *packets)
{
	const struct writer_setup *setup = packets->setup;
	struct write_job *work = &packets->jobs[packets->turn++ % ARRAY_SIZE(packets->jobs)];
	struct buffer spare = work->bytes;

	if (await_job(setup, work) < 0 || buffer_check(setup->ctx, &packets->out) < 0)
		return -1;
	*work = (struct write_job){ .job.run = write_bytes,
				    .bytes = packets->out,
				    .fd = setup->output->file,
				    .offset = packets->written };
	packets->written += packets->out.size;
	packets->out = spare;
	packets->out.size = 0;
	workers_submit(setup->ctx->workers, &work->job);
	return 0;
}

int packets_end(struct packets *packets, size_t start)
{
	proto_end(&packets->out, start);
	if (packets->out.size < WRITE_BYTES)
		return 0;
	return output_is_stream(packets->setup->output) ? write_now(packets)
							: hand_to_worker(packets);
}

int packets_finish(struct packets *packets)
{
	for (size_t i = 0; i < ARRAY_SIZE(packets->jobs); i++)
		if (await_job(packets->setup, &packets->jobs[i]) < 0)
			return -1;
	return write_now(packets);
}

void packets_free(struct packets *packets)
{
	for (size_t i = 0; i < ARRAY_SIZE(packets->jobs); i++) {
		workers_cancel(packets->setup->ctx->workers, &packets->jobs[i].job);
		buffer_free(&packets->jobs[i].bytes);
	}
	buffer_free(&packets->out);
}
