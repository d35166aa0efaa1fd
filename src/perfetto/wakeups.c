// SPDX-License-Identifier: MIT
#include "perfetto/wakeups.h"

#include <stdlib.h>

#define PAYLOAD_SCHED_WAKING 20

static const struct field *narrow_field(const struct format *format, const char *name)
{
	const struct field *field = format_field(format, name, FIELD_NUMBER);

	return field && field->size <= 4 ? field : NULL;
}

/* Only sched_waking makes a sleeper runnable, so sched_wakeup stands in where it is missing. */
static void plan_waking(const struct writer_setup *setup, struct typed_plan *plans)
{
	const struct event_type *waking = selection_find(setup->selection, "sched", "sched_waking");
	const struct event_type *type =
		waking ? waking : selection_find(setup->selection, "sched", "sched_wakeup");

	if (!type || !narrow_field(type->format, "pid") || !type->format->subject_name ||
	    selection_lacks_cpus(setup->selection))
		return;
	plans[type->index] = (struct typed_plan){
		.payload_number = PAYLOAD_SCHED_WAKING,
		.fields = { type->format->subject_name, narrow_field(type->format, "pid"),
			    narrow_field(type->format, "prio"),
			    narrow_field(type->format, "success"),
			    narrow_field(type->format, "target_cpu") },
	};
	if (!waking)
		add_warning(setup->ctx, WARNING_WAKEUP_AS_WAKING,
			    "sched_wakeup is written as sched_waking, which Perfetto needs for "
			    "thread states, so the waker shown may be wrong; record with `perf "
			    "record -e sched:sched_waking`");
}

int wakeups_plan_all(const struct writer_setup *setup, struct typed_plan *plans)
{
	const struct trace *trace = setup->trace;
	struct selection without_switches = *setup->selection;
	bool *keeps_type = allocate(setup->ctx, trace->types.all.count, sizeof(*keeps_type));

	if (!keeps_type)
		return -1;
	memcpy(keeps_type, setup->selection->keeps_type,
	       trace->types.all.count * sizeof(*keeps_type));
	keeps_type[trace->added_switches->index] = false;
	without_switches.keeps_type = keeps_type;
	typed_plan_all(setup->ctx, &without_switches, plans);
	free(keeps_type);
	plan_waking(setup, plans);
	return 0;
}
