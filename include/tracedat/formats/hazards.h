// SPDX-License-Identifier: MIT
/*
 * Format text reaches libtraceevent in the user's viewer, and some text crashes it. A hazard is a
 * phrase that says why a format must not be passed on as it is.
 */
#ifndef TRACEDAT_FORMATS_HAZARDS_H
#define TRACEDAT_FORMATS_HAZARDS_H

#include "base/limits.h"
#include "trace/format/format.h"

/* The fields that a print format divides by without asking whether they are zero. */
struct divisors {
	bool any;
	bool by_field[LIMIT_FORMAT_FIELDS];
};

/*
 * Returns the hazard of the text itself, or NULL. `print_fmt` is the one that viewers are to get.
 * `divisors` is zeroed, and gets filled in.
 */
const char *format_hazard(const struct format *format, struct span print_fmt,
			  struct divisors *divisors);
/* Returns a hazard if printing this payload would divide by zero, or NULL. */
const char *payload_hazard(const struct format *format, const struct divisors *divisors,
			   struct span payload, bool big_endian);
/* Whether it is a sched_switch without the next thread's name, on which libkshark crashes. */
bool is_incomplete_switch(const struct format *format);

#endif
