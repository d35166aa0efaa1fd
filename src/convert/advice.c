// SPDX-License-Identifier: MIT
#include "convert/advice.h"

#include <inttypes.h>

#include "base/text.h"

static void advise_on_scheduling(struct context *ctx, const struct formats *formats)
{
	const struct format *switches = formats_selected(formats, "sched", "sched_switch");

	if (switches && switches->written && switches->is_partial)
		add_warning(
			ctx, WARNING_SWITCH_PER_TASK,
			"sched_switch was recorded per task or filtered, so the trace shows tasks "
			"leaving a CPU but not coming back; record with `perf record -a` or -C");
	/* KernelShark draws latency from the first of waking, wakeup_new and wakeup that it knows.
	 */
	if (formats_selected(formats, "sched", "sched_wakeup") &&
	    formats_selected(formats, "sched", "sched_wakeup_new") &&
	    !formats_selected(formats, "sched", "sched_waking"))
		add_warning(
			ctx, WARNING_NO_WAKING,
			"with sched_wakeup_new but no sched_waking, KernelShark draws no latency "
			"for ordinary wake-ups; record with `perf record -e sched:sched_waking`, "
			"or convert with --event '!sched_wakeup_new'");
}

static void advise_on_tracedat(const struct conversion *conversion)
{
	const char *path = conversion->options->output;

	advise_on_scheduling(conversion->ctx, &conversion->trace.formats);
	if (!output_is_stream(&conversion->output) && !text_ends_with(path, ".dat")) {
		struct buffer word = { 0 };

		buffer_put_shell_word(&word, path);
		add_warning(conversion->ctx, WARNING_OUTPUT_NAME,
			    "KernelShark opens only names that end in .dat; rename it with `mv %s "
			    "%s.dat`",
			    buffer_text(&word), buffer_text(&word));
		buffer_free(&word);
	}
}

void give_advice(const struct conversion *conversion)
{
	const struct conversion_options *options = conversion->options;
	const struct formats *formats = &conversion->trace.formats;
	uint64_t callchains = conversion->recording.callchains_left_out;
	struct context *ctx = conversion->ctx;

	for (size_t i = 0; i < formats->all.count; i++) {
		const struct format *format = formats->all.items[i];

		if (format->written && format->times_recorded > 1)
			add_warning(
				ctx, WARNING_RECORDED_TWICE,
				"%s:%s was recorded more than once, so each hit may show more than "
				"once; name it once to `perf record`",
				format->system, format->name);
	}
	if (conversion->flow.wanted_symbols && conversion->symbols.source == SOURCE_NONE &&
	    strcmp(options->kallsyms, "auto") == 0)
		add_warning(
			ctx, WARNING_NO_SYMBOLS,
			"the recorded kernel's symbols were not found, so addresses stay bare; run "
			"`sudo cat /proc/kallsyms >kallsyms` on that machine, and add --kallsyms "
			"kallsyms");
	if (options->format == OUTPUT_TRACEDAT)
		advise_on_tracedat(conversion);
	else if (callchains && options->recording.stacks)
		add_warning(ctx, WARNING_STACKS_LEFT_OUT,
			    "%" PRIu64
			    " stacks were left out of the Perfetto trace; a trace.dat has them",
			    callchains);
}
