// SPDX-License-Identifier: MIT
/*
 * A file of text beside the trace, such as the summary. Scripts write it anew on every run, so it
 * replaces text without --force. It appears whole or not at all, unless it goes to a stream.
 */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include "base/output.h"
#include "convert/options.h"

struct report {
	const char *path;
	bool force;
	bool is_stream;
	bool is_open;
	struct output output;
};

/* Fails with ERROR_USAGE if `path`, the value of `option`, is a file that must be left alone. */
MUST_CHECK int report_check_path(struct context *ctx, const struct conversion_options *options,
				 const char *option, const char *path);
/* Sets `room` bytes aside, since the trace may fill the disk. Call report_close() in any case. */
MUST_CHECK int report_open(struct context *ctx, struct report *report, const char *path, bool force,
			   size_t room);
/* Puts `text` in place. A file can be written again, and is then replaced. */
MUST_CHECK int report_write(struct context *ctx, struct report *report, const struct buffer *text);
/* After a failure: removes an old report, which a script would take for this conversion's. */
void report_remove(struct context *ctx, const struct report *report);
void report_close(struct report *report);

#endif
