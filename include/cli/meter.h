// SPDX-License-Identifier: MIT
/* Shows the progress of long work on a terminal, and nowhere else. */
#ifndef CLI_METER_H
#define CLI_METER_H

#include "base/context.h"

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
