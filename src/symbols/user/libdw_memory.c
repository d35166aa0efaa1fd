// SPDX-License-Identifier: MIT
#include "symbols/user/libdw_memory.h"

#include <errno.h>
#include <setjmp.h>

/* The handler is given no argument. */
static _Thread_local jmp_buf way_out;

static __attribute__((noreturn)) void leave_libdw(void)
{
	longjmp(way_out, 1);
}

int libdw_run(struct context *ctx, int (*work)(void *user), void *user)
{
	int status;

	if (setjmp(way_out))
		return fail_no_memory(ctx);
	errno = 0;
	status = work(user);
	return status >= 0 && errno == ENOMEM ? fail_no_memory(ctx) : status;
}

Dwarf *libdw_begin(Elf *elf)
{
	Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);

	if (dwarf)
		dwarf_new_oom_handler(dwarf, leave_libdw);
	return dwarf;
}
