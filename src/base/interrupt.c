// SPDX-License-Identifier: MIT
#include "base/interrupt.h"

#include <signal.h>
#include <stdatomic.h>

enum {
	RUNNING = 0,
	FORGIVING = -1
};

/* RUNNING, FORGIVING or a signal's number. The program's only mutable global. */
static atomic_int state;

static bool change_state(int from, int to)
{
	return atomic_compare_exchange_strong(&state, &from, to);
}

void interrupt_request(int signal_number)
{
	if (signal_number != SIGINT || !change_state(FORGIVING, RUNNING))
		atomic_store(&state, signal_number);
}

int interrupt_pending(void)
{
	int now = atomic_load(&state);

	return now > 0 ? now : 0;
}

void interrupt_forgive_one(bool forgive)
{
	if (forgive)
		change_state(RUNNING, FORGIVING);
	else
		change_state(FORGIVING, RUNNING);
}
