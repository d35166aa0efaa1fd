// SPDX-License-Identifier: MIT
/* One trial of the program's main() in a child process, and the judging of what it leaves. */
#ifndef FAULTS_TRIAL_H
#define FAULTS_TRIAL_H

#include "base/buffer.h"
#include "inject.h"

/* These are in the current folder. All that the program may create is in OUT. */
#define INPUT "input"
#define OUT "out"
#define TRACE OUT "/trace"
#define SUMMARY OUT "/summary"

enum trait {
	FROM_PIPE = 1 << 0,
	TO_STREAM = 1 << 1,
	REPLACES = 1 << 2,
	SUMMARIZES = 1 << 3,
	LIKE_NFS = 1 << 4,
	EVERY_SIGNAL = 1 << 5,
	SHRINKS = 1 << 6, /* INPUT is a copy of the recording, and may be cut */
	IS_SLOW = 1 << 7, /* so only its calls to the system fail, and only once */
};

struct scenario {
	const char *name;
	const char *recording; /* or several */
	const char *options;
	unsigned int traits;
};

/* Returns the wait status. */
int try_program(const struct scenario *scenario, struct injection *injection);
/* Says which promise the last trial broke, or gives NULL. `right` is the trace without a fault. */
const char *judge(const struct scenario *scenario, const struct injection *injection, int status,
		  struct span right);
/* What the last trial wrote to standard error. The caller frees it. */
struct buffer last_messages(void);

#endif
