// SPDX-License-Identifier: MIT
#include "cli/messages.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"

#define QUIET_SECONDS 1.0
#define REPAINT_SECONDS 0.2
#define MEGABYTE 1e6
#define CLEAR_TO_END "\033[K"

static void print_line(const char *label, const char *text)
{
	struct buffer escaped = { 0 };
	const char *safe;

	buffer_put_escaped(&escaped, text, ESCAPE_FOR_TERMINAL);
	safe = buffer_text(&escaped);
	fprintf(stderr, PROGRAM_NAME ": %s%s\n", label, *safe ? safe : "out of memory");
	buffer_free(&escaped);
}

void show_error(const struct error *error)
{
	print_line("", error->message);
	if (error->code == ERROR_USAGE)
		print_line("", "see `" PROGRAM_NAME " --help`");
}

void show_warnings(const struct context *ctx)
{
	for (unsigned int i = 0; i < ctx->warning_count; i++)
		if (ctx->warnings[i].is_printed)
			print_line(WARNING_LABEL, ctx->warnings[i].message);
}

static const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

/* Such as "7 events, 2 other samples and 1 context switch". Returns whether there is anything. */
static bool list_written(char *text, size_t size, const struct conversion_result *result)
{
	const struct {
		uint64_t count;
		const char *name, *plural;
	} kinds[] = {
		{ result->tracepoints, "event", "s" },
		{ result->samples, result->tracepoints ? "other sample" : "sample", "s" },
		{ result->switches, "context switch", "es" },
	};
	size_t left = 0, used = 0;

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		left += kinds[i].count != 0;
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (!kinds[i].count)
			continue;
		left--;
		used += (size_t)snprintf(text + used, size - used, "%" PRIu64 " %s%s%s",
					 kinds[i].count, kinds[i].name,
					 kinds[i].count == 1 ? "" : kinds[i].plural,
					 left > 1 ? ", "
					 : left   ? " and "
						  : "");
	}
	return used;
}

void show_result(const struct conversion_result *result)
{
	uint64_t span = result->span;
	char line[MESSAGE_SIZE], written[128];

	if (list_written(written, sizeof(written), result))
		snprintf(line, sizeof(line),
			 "%s on %" PRIu32 " %s%s over %" PRIu64 ".%06" PRIu64 " s, %" PRIu64
			 " lost, written to %s",
			 written, result->busy_cpus,
			 result->lane_count && !result->first_lane ? "lane" : "CPU",
			 plural(result->busy_cpus), span / NANOSECONDS, span % NANOSECONDS / 1000,
			 result->lost, result->output_name);
	else
		snprintf(line, sizeof(line), "an empty trace, %" PRIu64 " lost, written to %s",
			 result->lost, result->output_name);
	if (result->hint)
		print_line("", result->hint);
	print_line("", line);
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void paint(const struct progress *progress, double seconds)
{
	double done = (double)progress->done, total = (double)progress->total;
	double rate = seconds > 0 ? done / seconds : 0;

	if (progress->total && rate > 0 && done <= total)
		fprintf(stderr, "\r%s: %.0f%%, %.1f MB/s, %.0f s left" CLEAR_TO_END,
			progress->phase, 100 * done / total, rate / MEGABYTE,
			(total - done) / rate);
	else
		fprintf(stderr, "\r%s: %.1f MB, %.1f MB/s" CLEAR_TO_END, progress->phase,
			done / MEGABYTE, rate / MEGABYTE);
}

static void show_progress(const struct progress *progress)
{
	struct meter *meter = progress->display;
	double time = now();

	if (meter->phase != progress->phase) {
		meter->phase = progress->phase;
		meter->phase_started = time;
	}
	if (!progress->phase || time - meter->started < QUIET_SECONDS ||
	    time - meter->painted < REPAINT_SECONDS)
		return;
	meter->painted = time;
	meter->visible = true;
	paint(progress, time - meter->phase_started);
}

void meter_attach(struct meter *meter, struct progress *progress)
{
	const char *terminal = getenv("TERM");

	if (!isatty(STDERR_FILENO) || (terminal && strcmp(terminal, "dumb") == 0))
		return;
	*meter = (struct meter){ .started = now() };
	progress->show = show_progress;
	progress->display = meter;
}

void meter_detach(struct meter *meter, struct progress *progress)
{
	if (meter->visible)
		fputs("\r" CLEAR_TO_END, stderr);
	progress->show = NULL;
	progress->display = NULL;
}
