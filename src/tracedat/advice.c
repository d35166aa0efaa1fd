// SPDX-License-Identifier: MIT
#include "tracedat/advice.h"

#include "base/text.h"

static void advise_on_scheduling(struct context *ctx, const struct selection *selection)
{
	const struct event_type *switches = selection_find(selection, "sched", "sched_switch");

	if (switches && selection->trace->lacks_switches)
		add_warning(
			ctx, WARNING_SWITCH_PER_TASK,
			"sched_switch was recorded per task or filtered, so the trace shows tasks "
			"leaving a CPU but not coming back, and KernelShark's bars and boxes can "
			"be false; record with `perf record --switch-events`, or with -a");
	/* KernelShark draws latency from the first that it knows of waking, wakeup_new and wakeup.
	 */
	if (selection_find(selection, "sched", "sched_wakeup") &&
	    selection_find(selection, "sched", "sched_wakeup_new") &&
	    !selection_find(selection, "sched", "sched_waking"))
		add_warning(
			ctx, WARNING_NO_WAKING,
			"with sched_wakeup_new but no sched_waking, KernelShark draws no latency "
			"for ordinary wake-ups; record with `perf record -e sched:sched_waking`, "
			"or convert with --event '!sched_wakeup_new'");
}

static void advise_on_name(struct context *ctx, const struct output *output)
{
	struct buffer word = { 0 };

	if (output_is_stream(output) || text_ends_with(output->name, ".dat"))
		return;
	buffer_put_shell_word(&word, output->name);
	add_warning(ctx, WARNING_OUTPUT_NAME,
		    "KernelShark opens only names that end in .dat; rename it with `mv %s %s.dat`",
		    buffer_text(&word), buffer_text(&word));
	buffer_free(&word);
}

void tracedat_advise(const struct writer_setup *setup)
{
	advise_on_scheduling(setup->ctx, setup->selection);
	advise_on_name(setup->ctx, setup->output);
}
