// SPDX-License-Identifier: MIT
#include "cli/messages.h"

#include <inttypes.h>

#include "base/text.h"
#include "cli/options.h"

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
		print_line("warning: ", ctx->warnings[i].message);
}

static const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

void show_result(const struct conversion_result *result)
{
	uint64_t span = result->span;
	char line[MESSAGE_SIZE], others[64] = "", switches[64] = "";

	if (result->samples)
		snprintf(others, sizeof(others), " and %" PRIu64 " other sample%s", result->samples,
			 plural(result->samples));
	if (result->switches)
		snprintf(switches, sizeof(switches), " and %" PRIu64 " context switch%s",
			 result->switches, result->switches == 1 ? "" : "es");
	snprintf(line, sizeof(line),
		 "%" PRIu64 " event%s%s%s on %" PRIu32 " %s%s over %" PRIu64 ".%06" PRIu64
		 " s, %" PRIu64 " lost, written to %s",
		 result->tracepoints, plural(result->tracepoints), others, switches,
		 result->busy_cpus, result->lane_count && !result->first_lane ? "lane" : "CPU",
		 plural(result->busy_cpus), span / NANOSECONDS, span % NANOSECONDS / 1000,
		 result->lost, result->output_name);
	print_line("", line);
}
