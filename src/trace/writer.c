// SPDX-License-Identifier: MIT
#include "trace/writer.h"

#include "base/warning.h"

bool writer_gets_later_stint(const struct writer_setup *setup, int32_t tid, uint64_t time)
{
	return selection_keeps_thread(setup->selection, tid, time) &&
	       tracker_runs_later(setup->tracker, tid, time);
}

int writer_count_added(struct writer *writer, const struct writer_setup *setup, const char *name,
		       uint64_t count)
{
	return count ? array_push(setup->ctx, &writer->outcome.added,
				  (struct added_count){ name, count })
		     : 0;
}

int writer_replace_format(struct writer *writer, const struct writer_setup *setup,
			  const struct format *format, const char *reason)
{
	if (!setup->options->salvage)
		return fail(setup->ctx, ERROR_UNSAFE_FORMAT,
			    "the format of %s:%s could crash a viewer: %s; add --salvage "
			    "to replace it by a plain one, or leave the event out with --event",
			    format->system, format->name, reason);
	add_warning(setup->ctx, WARNING_FORMAT_REPLACED,
		    "unsafe formats, such as that of %.24s:%.40s, were replaced by plain ones; "
		    "if need be, filter those events out",
		    format->system, format->name);
	writer->outcome.replaced_formats = true;
	return 0;
}
