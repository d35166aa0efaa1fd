// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "cli/messages.h"
#include "cli/options.h"
#include "cli/summary.h"

/* Enough for the summary of a failure. */
#define SUMMARY_ROOM KIB(4)

enum exit_status {
	EXIT_CONVERTED,
	EXIT_NOT_CONVERTED,
	EXIT_USAGE,
	EXIT_INCOMPLETE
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

/* Closes `file`, so a second call on it starts afresh. */
static int write_summary(const struct conversion *conversion, const struct error *error,
			 const char *path, struct output *file)
{
	struct context *ctx = conversion->ctx;
	struct buffer text = { 0 };
	int status = file->name ? 0 : output_open(ctx, file, path, true);

	summary_put(&text, ctx, conversion->options, &conversion->result, error);
	output_set_mode(file, 0666, getegid());
	if (status < 0 || buffer_check(ctx, &text) < 0 ||
	    output_write(ctx, file, buffer_span(&text), 0) < 0 ||
	    (!output_is_stream(file) && recording_protect(ctx, path) < 0) ||
	    output_finish(ctx, file) < 0 || output_commit(ctx, file) < 0)
		status = -1;
	output_close(file);
	file->name = NULL;
	buffer_free(&text);
	return status;
}

/*
 * Exit 1 promises that OUTPUT is as it was, so a summary file goes first: it can be put right if
 * the trace then fails. A summary on a stream cannot, and goes last.
 */
static int publish(struct conversion *conversion, const char *path, struct output *summary)
{
	if (!path)
		return conversion_commit(conversion);
	if (!output_is_stream(summary))
		return write_summary(conversion, NULL, path, summary) < 0
			       ? -1
			       : conversion_commit(conversion);
	if (conversion_commit(conversion) < 0)
		return -1;
	if (write_summary(conversion, NULL, path, summary) == 0)
		return 0;
	error_append(conversion->ctx, "; the trace itself was written");
	return -1;
}

/* Removes an old summary, which a script would take for this conversion's. */
static void give_up_summary(struct context *ctx, const struct output *summary)
{
	show_error(&ctx->error);
	if (summary->path[0] && recording_protect(ctx, summary->path) == 0)
		unlink(summary->path);
}

static void report_failure(struct conversion *conversion, const char *path, struct output *summary,
			   bool summary_is_stream)
{
	struct error error;

	if (interrupt_pending())
		return;
	conversion_abandon(conversion);
	error = conversion->ctx->error;
	show_error(&error);
	if (path && (summary->name || !summary_is_stream) &&
	    write_summary(conversion, &error, path, summary) < 0)
		give_up_summary(conversion->ctx, summary);
}

static enum exit_status convert(struct context *ctx, const struct options *options,
				struct output *summary)
{
	bool summary_is_stream = output_is_stream(summary);
	enum exit_status status = EXIT_NOT_CONVERTED;
	struct conversion conversion;
	struct meter meter = { 0 };
	int result;

	if (!options->quiet)
		meter_attach(&meter, &ctx->progress);
	result = conversion_write(ctx, &conversion, &options->conversion);
	meter_detach(&meter, &ctx->progress);
	if (result < 0 || publish(&conversion, options->summary, summary) < 0) {
		report_failure(&conversion, options->summary, summary, summary_is_stream);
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

/* Reserves the summary's room now, since the trace may fill the disk. */
static int open_summary(struct context *ctx, struct output *summary, const char *path)
{
	if (output_open(ctx, summary, path, true) < 0)
		return -1;
	return output_is_stream(summary) ? 0 : output_reserve(ctx, summary, SUMMARY_ROOM);
}

static enum exit_status convert_with_summary(struct context *ctx, const struct options *options)
{
	struct output summary = { .file = -1, .stream = -1 };
	enum exit_status status = EXIT_NOT_CONVERTED;

	catch_signals();
	if (options->summary && open_summary(ctx, &summary, options->summary) < 0)
		give_up_summary(ctx, &summary);
	else
		status = convert(ctx, options, &summary);
	output_close(&summary);
	return status;
}

int main(int argc, char **argv)
{
	struct context ctx = { 0 };
	struct options options;
	enum exit_status status;

	occupy_standard_descriptors();
	if (options_parse(&ctx, &options, argc, argv) < 0) {
		show_error(&ctx.error);
		status = ctx.error.code == ERROR_USAGE ? EXIT_USAGE : EXIT_NOT_CONVERTED;
	} else {
		status = options.help || options.version ? print_about(&ctx, &options)
							 : convert_with_summary(&ctx, &options);
	}
	options_free(&options);
	/* A signal that comes once the trace is in place is too late to matter. */
	if (status == EXIT_NOT_CONVERTED)
		die_if_signalled();
	return (int)status;
}
