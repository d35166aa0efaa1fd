// SPDX-License-Identifier: MIT
#include "perfetto/system_info.h"

#include "base/text.h"
#include "perfetto/ids.h"
#include "perfetto/proto.h"

enum {
	PACKET_SYSTEM_INFO = 45
};
enum {
	SYSTEM_UTSNAME = 1,
	SYSTEM_CPUS = 8,
	SYSTEM_MACHINE_NAME = 17
};
enum {
	UTSNAME_SYSTEM = 1,
	UTSNAME_RELEASE = 3,
	UTSNAME_MACHINE = 4
};

/* Where the recording names none, the switch's own format tells whether it has today's states. */
static const char *release_of(const struct selection *selection)
{
	const struct event_type *switches = selection_find(selection, "sched", "sched_switch");
	const char *release = selection->trace->machine.release;

	if (release[0] || !switches)
		return release;
	return memmem(switches->format->text.data, switches->format->text.size, "\"I\"", 3)
		       ? "4.14 or later"
		       : "";
}

int system_info_write(struct packets *packets)
{
	const struct writer_setup *setup = packets->setup;
	struct buffer *out = &packets->out;
	size_t packet = packets_begin(packets), info = proto_begin(out, PACKET_SYSTEM_INFO);
	size_t utsname = proto_begin(out, SYSTEM_UTSNAME);

	proto_bytes(out, UTSNAME_SYSTEM, span_of("Linux"));
	proto_bytes(out, UTSNAME_RELEASE, span_of(release_of(setup->selection)));
	proto_bytes(out, UTSNAME_MACHINE, span_of(setup->trace->machine.architecture));
	proto_end(out, utsname);
	proto_number(out, SYSTEM_CPUS, MIN(real_cpu_count(setup->trace), MOST_FTRACE_CPUS));
	if (setup->options->machine_name)
		proto_bytes(out, SYSTEM_MACHINE_NAME, span_of(setup->options->machine_name));
	proto_end(out, info);
	return packets_end(packets, packet);
}
