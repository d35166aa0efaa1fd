// SPDX-License-Identifier: MIT
#include "perfetto/packets.h"

#include "perfetto/proto.h"

#define WRITE_BYTES KIB(256)
#define WRITES_IN_FLIGHT 4

enum {
	TRACE_PACKET = 1
};
enum {
	PACKET_TIME = 8,
	PACKET_SEQUENCE = 10,
	PACKET_MACHINE_ID = 98
};

void packets_init(struct packets *packets, const struct writer_setup *setup)
{
	*packets = (struct packets){ .setup = setup };
	job_ring_init(&packets->writes, setup->ctx->workers, WRITES_IN_FLIGHT);
}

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

	proto_number(&packets->out, PACKET_TIME, shifted_time(packets->setup, time));
	return start;
}

/*
 * The traces of several machines are joined with cat, so a sequence's id holds the machine's: it is
 * the low byte of `sequence`, then two of the machine, then the high byte of `sequence`.
 */
void packets_put_sequence(struct packets *packets, uint32_t sequence)
{
	uint32_t machine_id = packets->setup->options->machine_id;

	proto_number(&packets->out, PACKET_SEQUENCE,
		     (sequence >> 8 << 24 ^ machine_id << 8) | (sequence & 0xff));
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
	struct job *job = job_ring_next(&packets->writes);
	struct buffer spare = job->bytes;

	if (job->error)
		return fail_output(setup->ctx, setup->output, job->error);
	if (buffer_check(setup->ctx, &packets->out) < 0)
		return -1;
	job->bytes = packets->out;
	job->fd = setup->output->file;
	job->offset = packets->written;
	packets->written += packets->out.size;
	packets->out = spare;
	packets->out.size = 0;
	job_ring_submit(&packets->writes, job, job_write);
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
	int error = job_ring_finish(&packets->writes);

	return error ? fail_output(packets->setup->ctx, packets->setup->output, error)
		     : write_now(packets);
}

void packets_free(struct packets *packets)
{
	job_ring_free(&packets->writes);
	buffer_free(&packets->out);
}
