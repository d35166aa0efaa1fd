// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "cli/messages.h"
#include "cli/options.h"
#include "cli/report.h"
#include "cli/summary.h"
#include "waits/forms.h"

/* Enough for the summary of a failure. */
#define SUMMARY_ROOM KIB(4)

enum exit_status {
	EXIT_CONVERTED,
	EXIT_NOT_CONVERTED,
	EXIT_USAGE,
	EXIT_INCOMPLETE
};

/* The files beside the trace. One without a path was not asked for. */
struct reports {
	struct report summary;
	struct report *waits;
	size_t wait_count;
};

/* Has fatal signals set the flag that checkpoint() reads. Inherited ignores stay. */
static void catch_signals(void)
{
	static const int fatal[] = { SIGINT,  SIGTERM, SIGHUP,  SIGPIPE, SIGXCPU,
				     SIGALRM, SIGUSR1, SIGUSR2, SIGQUIT };
	/* No SA_RESTART: a call that blocks must return, for the flag to be seen. */
	struct sigaction action = { .sa_handler = interrupt_request }, before;

	sigemptyset(&action.sa_mask);
	for (size_t i = 0; i < ARRAY_SIZE(fatal); i++)
		if (sigaction(fatal[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
			sigaction(fatal[i], &action, NULL);
	/* The write then fails with EFBIG, and that makes a better message than a core dump. */
	signal(SIGXFSZ, SIG_IGN);
}

/* If a signal is pending, dies by it, so that a shell or a CI runner sees what happened. */
static void die_if_signalled(void)
{
	int signal_number = interrupt_pending();

	if (!signal_number)
		return;
	signal(signal_number, SIG_DFL);
	raise(signal_number);
}

/* Fills descriptors 0 to 2 if they are closed, or a message could end up inside the trace. */
static void occupy_standard_descriptors(void)
{
	/* Each is opened the wrong way round, so that using it still fails. */
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 &&
		    open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) < 0)
			return;
}

static int write_summary(const struct conversion *conversion, const struct error *error,
			 struct report *summary)
{
	struct buffer text = { 0 };
	int status;

	summary_put(&text, conversion->ctx, conversion->options, &conversion->result, error);
	status = report_write(conversion->ctx, summary, &text);
	buffer_free(&text);
	return status;
}

static int write_waits(const struct conversion *conversion, struct report *report)
{
	struct buffer text = { 0 };
	int status;

	waits_put(&text, &conversion->waits, report->path);
	status = report_write(conversion->ctx, report, &text);
	buffer_free(&text);
	return status;
}

/*
 * Exit 1 promises that OUTPUT is as it was, so the reports go first: a file can be put right if the
 * trace then fails. A summary on a stream cannot, and goes last.
 */
static int publish(struct conversion *conversion, struct reports *reports)
{
	struct report *summary = &reports->summary;

	for (size_t i = 0; i < reports->wait_count; i++)
		if (write_waits(conversion, &reports->waits[i]) < 0)
			return -1;
	if ((summary->path && !summary->is_stream &&
	     write_summary(conversion, NULL, summary) < 0) ||
	    conversion_commit(conversion) < 0)
		return -1;
	if (!summary->is_stream || write_summary(conversion, NULL, summary) == 0)
		return 0;
	error_append(conversion->ctx, "; the trace itself was written");
	return -1;
}

static void give_up_summary(struct context *ctx, const struct report *summary)
{
	show_error(&ctx->error);
	report_remove(ctx, summary);
}

static void report_failure(struct conversion *conversion, struct reports *reports)
{
	struct report *summary = &reports->summary;
	struct error error;

	if (interrupt_pending())
		return;
	conversion_abandon(conversion);
	error = conversion->ctx->error;
	show_error(&error);
	for (size_t i = 0; i < reports->wait_count; i++)
		report_remove(conversion->ctx, &reports->waits[i]);
	if (summary->path && (summary->is_open || !summary->is_stream) &&
	    write_summary(conversion, &error, summary) < 0)
		give_up_summary(conversion->ctx, summary);
}

static int open_waits(struct context *ctx, const struct options *options, struct reports *reports)
{
	reports->waits = allocate(ctx, options->waits.count, sizeof(*reports->waits));
	if (!reports->waits)
		return -1;
	for (size_t i = 0; i < options->waits.count; i++)
		if (report_open(ctx, &reports->waits[reports->wait_count++],
				options->waits.items[i], options->conversion.force, 0) < 0)
			return -1;
	return 0;
}

static enum exit_status convert(struct context *ctx, const struct options *options,
				struct reports *reports)
{
	enum exit_status status = EXIT_NOT_CONVERTED;
	struct conversion conversion;
	struct meter meter = { 0 };
	int result;

	if (!options->quiet)
		meter_attach(&meter, &ctx->progress);
	conversion_init(ctx, &conversion, &options->conversion);
	result = open_waits(ctx, options, reports) < 0 ? -1 : conversion_write(&conversion);
	meter_detach(&meter, &ctx->progress);
	if (result < 0 || publish(&conversion, reports) < 0) {
		report_failure(&conversion, reports);
	} else {
		status = options->strict && !conversion.result.is_complete ? EXIT_INCOMPLETE
									   : EXIT_CONVERTED;
		if (!options->quiet) {
			show_warnings(ctx);
			show_result(&conversion.result);
		}
	}
	conversion_free(&conversion);
	return status;
}

static enum exit_status print_about(struct context *ctx, const struct options *options)
{
	if (options->help)
		options_print_help(stdout);
	else
		puts(PROGRAM_NAME " " PROGRAM_VERSION);
	if (fflush(stdout) == 0 && !ferror(stdout))
		return EXIT_CONVERTED;
	set_error(ctx, ERROR_OUTPUT, "cannot write standard output: %s", strerror(errno));
	show_error(&ctx->error);
	return EXIT_NOT_CONVERTED;
}

static enum exit_status convert_with_reports(struct context *ctx, const struct options *options)
{
	struct reports reports = { 0 };
	enum exit_status status = EXIT_NOT_CONVERTED;

	catch_signals();
	if (options->summary && report_open(ctx, &reports.summary, options->summary,
					    options->conversion.force, SUMMARY_ROOM) < 0)
		give_up_summary(ctx, &reports.summary);
	else
		status = convert(ctx, options, &reports);
	report_close(&reports.summary);
	for (size_t i = 0; i < reports.wait_count; i++)
		report_close(&reports.waits[i]);
	free(reports.waits);
	return status;
}

int main(int argc, char **argv)
{
	struct context ctx = { 0 };
	struct options options;
	enum exit_status status;

	/* Left to itself, glibc keeps the old copies of large tables that have grown. */
	mallopt(M_MMAP_THRESHOLD, KIB(128));
	occupy_standard_descriptors();
	if (options_parse(&ctx, &options, argc, argv) < 0) {
		show_error(&ctx.error);
		status = ctx.error.code == ERROR_USAGE ? EXIT_USAGE : EXIT_NOT_CONVERTED;
	} else {
		status = options.help || options.version ? print_about(&ctx, &options)
							 : convert_with_reports(&ctx, &options);
	}
	options_free(&options);
	/* A signal that comes once the trace is in place is too late to matter. */
	if (status == EXIT_NOT_CONVERTED)
		die_if_signalled();
	return (int)status;
}
