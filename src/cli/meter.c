// SPDX-License-Identifier: MIT
#include "cli/meter.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define QUIET_SECONDS 1.0
#define REPAINT_SECONDS 0.2
#define MEGABYTE 1e6
#define CLEAR_TO_END "\033[K"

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

static void show(const struct progress *progress)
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
	progress->show = show;
	progress->display = meter;
}

void meter_detach(struct meter *meter, struct progress *progress)
{
	if (meter->visible)
		fputs("\r" CLEAR_TO_END, stderr);
	progress->show = NULL;
	progress->display = NULL;
}
