// SPDX-License-Identifier: MIT
/* The signal flag: handlers set it, and long loops notice it through checkpoint(). */
#ifndef BASE_INTERRUPT_H
#define BASE_INTERRUPT_H

#include <stdbool.h>

/* Safe in a signal handler. */
void interrupt_request(int signal_number);
/* The signal that asked the program to stop, or 0. */
int interrupt_pending(void);
/*
 * Ctrl-C reaches both ends of `perf record -o - | ...`, and is meant for perf. While this is on,
 * one SIGINT is let pass.
 */
void interrupt_forgive_one(bool forgive);

#endif
