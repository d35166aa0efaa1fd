// SPDX-License-Identifier: MIT
/* All that goes to standard error. Whatever a message quotes is escaped here. */
#ifndef CLI_MESSAGES_H
#define CLI_MESSAGES_H

#include "convert/convert.h"

void show_error(const struct error *error);
void show_warnings(const struct context *ctx);
/* The one line that follows a conversion. */
void show_result(const struct conversion_result *result);

/* The line that shows the progress of long work. */
struct meter {
	double started;
	double painted;
	const char *phase;
	double phase_started;
	bool visible;
};

/* Does nothing unless standard error is a terminal. */
void meter_attach(struct meter *meter, struct progress *progress);
/* Wipes the line, before anything else is printed. */
void meter_detach(struct meter *meter, struct progress *progress);

#endif
