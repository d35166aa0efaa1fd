// SPDX-License-Identifier: MIT
#include "cli/process.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "base/compiler.h"
#include "base/interrupt.h"

void catch_signals(void)
{
	static const int fatal[] = { SIGINT,  SIGTERM, SIGHUP,  SIGPIPE, SIGXCPU,
				     SIGALRM, SIGUSR1, SIGUSR2, SIGQUIT };
	/* No SA_RESTART: a call that blocks must return, for the flag to be seen. */
	struct sigaction action = { .sa_handler = interrupt_request }, before;

	sigemptyset(&action.sa_mask);
	for (size_t i = 0; i < ARRAY_SIZE(fatal); i++)
		if (sigaction(fatal[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
			sigaction(fatal[i], &action, NULL);
	/* The write then fails with EFBIG, and that makes a better message than a core dump. */
	signal(SIGXFSZ, SIG_IGN);
}

void die_if_signalled(void)
{
	int signal_number = interrupt_pending();

	if (!signal_number)
		return;
	signal(signal_number, SIG_DFL);
	raise(signal_number);
}

void occupy_standard_descriptors(void)
{
	/* Each is opened the wrong way round, so that using it still fails. */
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 &&
		    open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) < 0)
			return;
}
