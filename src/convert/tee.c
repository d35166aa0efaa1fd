// SPDX-License-Identifier: MIT
#include "convert/tee.h"

#include <stdlib.h>

struct tee {
	struct writer writer;
	struct writer *trace;
	struct writer *report;
};

static struct tee *tee_of(struct writer *writer)
{
	return container_of(writer, struct tee, writer);
}

static int pass_tracepoint(struct writer *writer, const struct event *event)
{
	struct tee *tee = tee_of(writer);

	if (tee->trace->tracepoint(tee->trace, event) < 0)
		return -1;
	return writer->end_dry_run ? 0 : tee->report->tracepoint(tee->report, event);
}

static int pass_stint(struct writer *writer, const struct stint *stint)
{
	struct tee *tee = tee_of(writer);

	if (tee->trace->stint && tee->trace->stint(tee->trace, stint) < 0)
		return -1;
	return writer->end_dry_run ? 0 : tee->report->stint(tee->report, stint);
}

static int pass_sample(struct writer *writer, const struct event *event)
{
	return tee_of(writer)->trace->sample(tee_of(writer)->trace, event);
}

static int pass_switch(struct writer *writer, const struct context_switch *change)
{
	return tee_of(writer)->trace->context_switch(tee_of(writer)->trace, change);
}

static int pass_gap(struct writer *writer, const struct gap *gap)
{
	return tee_of(writer)->trace->gap(tee_of(writer)->trace, gap);
}

static int pass_loss(struct writer *writer, const struct loss *loss)
{
	return tee_of(writer)->trace->loss(tee_of(writer)->trace, loss);
}

static int end_dry_run(struct writer *writer)
{
	struct writer *trace = tee_of(writer)->trace;
	int status = trace->end_dry_run(trace);

	if (!trace->end_dry_run)
		writer->end_dry_run = NULL;
	return status;
}

static int finish(struct writer *writer)
{
	struct tee *tee = tee_of(writer);

	if (tee->trace->finish(tee->trace) < 0)
		return -1;
	writer->outcome = tee->trace->outcome;
	return tee->report->finish(tee->report);
}

static void free_both(struct writer *trace, struct writer *report)
{
	if (trace)
		trace->free(trace);
	if (report)
		report->free(report);
}

static void free_tee(struct writer *writer)
{
	free_both(tee_of(writer)->trace, tee_of(writer)->report);
	free(tee_of(writer));
}

struct writer *tee_open(struct context *ctx, struct writer *trace, struct writer *report)
{
	struct tee *tee = trace && report ? allocate(ctx, 1, sizeof(*tee)) : NULL;

	if (!tee) {
		free_both(trace, report);
		return NULL;
	}
	tee->trace = trace;
	tee->report = report;
	tee->writer = (struct writer){
		.tracepoint = pass_tracepoint,
		.sample = pass_sample,
		.context_switch = pass_switch,
		.gap = pass_gap,
		.loss = pass_loss,
		.stint = pass_stint,
		.end_dry_run = trace->end_dry_run ? end_dry_run : NULL,
		.finish = finish,
		.free = free_tee,
		.needs_foresight = trace->needs_foresight || report->needs_foresight,
		.stack_cache = trace->stack_cache,
	};
	return &tee->writer;
}
