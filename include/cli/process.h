// SPDX-License-Identifier: MIT
/* What the process as a whole needs: its signals, and its standard descriptors. */
#ifndef CLI_PROCESS_H
#define CLI_PROCESS_H

/* Has fatal signals set the flag that checkpoint() reads. Inherited ignores stay. */
void catch_signals(void);
/* If a signal is pending, dies by it, so that a shell or a CI runner sees what happened. */
void die_if_signalled(void);
/* Fills descriptors 0 to 2 if they are closed, or a message could end up inside the trace. */
void occupy_standard_descriptors(void);

#endif
