// SPDX-License-Identifier: MIT
/* Joins the lives that perf's records tell of to the kernel's ids in payloads. */
#ifndef THREADS_LIST_H
#define THREADS_LIST_H

#include "threads/history.h"

/*
 * Fills in the history's threads, once it is sealed. With `records_are_missing`, a thread's last
 * COMM may be among them, so a later name in a payload is preferred.
 */
MUST_CHECK int threads_list(struct history *history, bool records_are_missing);

#endif
