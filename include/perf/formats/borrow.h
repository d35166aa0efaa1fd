// SPDX-License-Identifier: MIT
/* Event formats for a recording that has none: from another one, or from tracefs. */
#ifndef PERF_FORMATS_BORROW_H
#define PERF_FORMATS_BORROW_H

#include "perf/formats/tracing_data.h"

/* What a recording that lends its formats tells of its kernel. Zeroed, it tells nothing. */
struct lender {
	struct machine machine;
	uint64_t kernel_length;
};

/* `source` is the value of --formats-from. */
MUST_CHECK int borrow_formats(struct format_taker *taker, const char *source,
			      struct lender *lender);

#endif
