// SPDX-License-Identifier: MIT
#include "perfetto/packets.h"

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

int packets_end(struct packets *packets, size_t start)
{
	proto_end(&packets->out, start);
	return packets->out.size >= WRITE_BYTES ? packets_flush(packets) : 0;
}

int packets_flush(struct packets *packets)
{
	const struct writer_setup *setup = packets->setup;
	struct span bytes = buffer_span(&packets->out);

	if (buffer_check(setup->ctx, &packets->out) < 0)
		return -1;
	packets->out.size = 0;
	return output_write(setup->ctx, setup->output, bytes, setup->output->size);
}
