// SPDX-License-Identifier: MIT
/* The linker's --wrap sends the program's calls here; faults.mk takes the names from this file. */
#include "inject.h"

#include <dirent.h>
#include <elfutils/libdw.h>
#include <errno.h>
#include <event-parse.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "cli/options.h"

static struct injection *current;

void inject(struct injection *injection)
{
	current = injection;
	heap_treat(HEAP_FAULTY);
}

/* The heap asks before a sanitizer is ready to check anything. */
__attribute__((no_sanitize("address", "thread"))) bool is_injecting(void)
{
	return current != NULL;
}

static void shrink(const char *path)
{
	struct stat status;

	if (stat(path, &status) < 0 || truncate(path, status.st_size / 2) < 0)
		abort();
}

enum effect effect_on(enum call call, const char *function)
{
	if (!current || !(current->calls & call))
		return EFFECT_NONE;
	if (current->effect == EFFECT_KEEP_FAILING && current->struck == call)
		return EFFECT_FAIL;
	if (current->counted++ != current->turn)
		return EFFECT_NONE;
	current->function = function;
	current->struck = call;
	if (current->effect == EFFECT_SIGNAL)
		kill(getpid(), current->signal_number);
	if (current->effect == EFFECT_SHRINK_INPUT)
		shrink(current->input);
	return current->effect == EFFECT_KEEP_FAILING ? EFFECT_FAIL : current->effect;
}

static bool refuses(bool condition, int error)
{
	if (condition)
		errno = error;
	return condition;
}

static bool fails(enum call call, const char *function, int error)
{
	return refuses(effect_on(call, function) == EFFECT_FAIL, error);
}

static bool transfer_fails(enum call call, const char *function, size_t *size)
{
	enum effect effect = effect_on(call, function);

	if (effect == EFFECT_SHORTEN)
		*size -= *size / 2;
	return refuses(effect == EFFECT_FAIL, call == CALL_READ ? EIO : ENOSPC) ||
	       refuses(effect == EFFECT_INTERRUPT, EINTR);
}

#define WRAP(type, name, ...)            \
	type __real_##name(__VA_ARGS__); \
	type __wrap_##name(__VA_ARGS__); \
	type __wrap_##name(__VA_ARGS__)

WRAP(int, open64, const char *path, int flags, ...)
{
	bool unnamed = (flags & O_TMPFILE) == O_TMPFILE;
	va_list arguments;
	mode_t mode;

	va_start(arguments, flags);
	mode = unnamed || (flags & O_CREAT) ? va_arg(arguments, mode_t) : 0;
	va_end(arguments);
	if (refuses(current && current->like_nfs && unnamed, EOPNOTSUPP) ||
	    fails(CALL_OPEN, "open", EMFILE))
		return -1;
	return __real_open64(path, flags, mode);
}

/* What _FORTIFY_SOURCE makes of an open() whose flags are not constant. */
WRAP(int, __open64_2, const char *path, int flags)
{
	return __wrap_open64(path, flags, 0);
}

WRAP(int, mkostemp64, char *name, int flags)
{
	return fails(CALL_OPEN, "mkostemp", EMFILE) ? -1 : __real_mkostemp64(name, flags);
}

WRAP(DIR *, opendir, const char *path)
{
	return fails(CALL_OPEN, "opendir", EMFILE) ? NULL : __real_opendir(path);
}

WRAP(ssize_t, read, int fd, void *data, size_t size)
{
	return transfer_fails(CALL_READ, "read", &size) ? -1 : __real_read(fd, data, size);
}

WRAP(ssize_t, pread64, int fd, void *data, size_t size, off_t at)
{
	return transfer_fails(CALL_READ, "pread", &size) ? -1 : __real_pread64(fd, data, size, at);
}

/* libelf is a shared library, out of the reach of --wrap, and its symbol may lack the "64". */
ssize_t library_pread(int fd, void *data, size_t size, long at) __asm__("pread");
ssize_t library_pread(int fd, void *data, size_t size, long at)
{
	return __wrap_pread64(fd, data, size, at);
}

WRAP(ssize_t, write, int fd, const void *data, size_t size)
{
	return transfer_fails(CALL_WRITE, "write", &size) ? -1 : __real_write(fd, data, size);
}

WRAP(ssize_t, pwrite64, int fd, const void *data, size_t size, off_t at)
{
	return transfer_fails(CALL_WRITE, "pwrite", &size) ? -1
							   : __real_pwrite64(fd, data, size, at);
}

WRAP(ssize_t, sendfile64, int to, int from, off_t *at, size_t size)
{
	return fails(CALL_WRITE, "sendfile", ENOSPC) ? -1 : __real_sendfile64(to, from, at, size);
}

WRAP(int, linkat, int from_folder, const char *from, int to_folder, const char *to, int flags)
{
	if (fails(CALL_LINK, "linkat", ENOSPC))
		return -1;
	return __real_linkat(from_folder, from, to_folder, to, flags);
}

WRAP(int, rename, const char *from, const char *to)
{
	return fails(CALL_RENAME, "rename", EIO) ? -1 : __real_rename(from, to);
}

struct thread_start {
	void *(*run)(void *argument);
	void *argument;
};

static void *start_thread(void *user)
{
	struct thread_start start = *(struct thread_start *)user;
	void *result;

	free(user);
	heap_treat(HEAP_FAULTY);
	result = start.run(start.argument);
	heap_treat(HEAP_IGNORED);
	return result;
}

WRAP(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
     void *argument)
{
	struct thread_start *start;
	int error;

	if (fails(CALL_THREAD, "pthread_create", EAGAIN))
		return EAGAIN;
	heap_treat(HEAP_IGNORED);
	start = malloc(sizeof(*start));
	if (!start)
		abort();
	*start = (struct thread_start){ run, argument };
	error = __real_pthread_create(thread, attributes, start_thread, start);
	if (error)
		free(start);
	heap_treat(HEAP_FAULTY);
	return error;
}

/* libtraceevent does not check its allocations, so its parser fails as a whole or not at all. */
WRAP(enum tep_errno, tep_parse_format, struct tep_handle *tep, struct tep_event **event,
     const char *text, unsigned long size, const char *system)
{
	enum tep_errno error;

	if (fails(CALL_ALLOCATE, "tep_parse_format", ENOMEM))
		return TEP_ERRNO__MEM_ALLOC_FAILED;
	heap_treat(HEAP_SPARED);
	error = __real_tep_parse_format(tep, event, text, size, system);
	heap_treat(HEAP_FAULTY);
	return error;
}

/* libdw leaks a unit that it has no memory to file. */
WRAP(int, dwarf_get_units, Dwarf *dwarf, Dwarf_CU *unit, Dwarf_CU **next, Dwarf_Half *version,
     uint8_t *type, Dwarf_Die *die, Dwarf_Die *second)
{
	int status;

	heap_treat(HEAP_LEAKY);
	status = __real_dwarf_get_units(dwarf, unit, next, version, type, die, second);
	heap_treat(HEAP_FAULTY);
	return status;
}

WRAP(int, options_parse, struct context *ctx, struct options *options, int argc, char **argv)
{
	int status = __real_options_parse(ctx, options, argc, argv);

	current->has_read_options = status == 0;
	return status;
}

WRAP(struct dirent *, readdir64, DIR *folder)
{
	return fails(CALL_OTHER, "readdir", EIO) ? NULL : __real_readdir64(folder);
}

WRAP(int, fstat64, int fd, struct stat *status)
{
	return fails(CALL_OTHER, "fstat", EIO) ? -1 : __real_fstat64(fd, status);
}

WRAP(int, fstatfs64, int fd, struct statfs *status)
{
	return fails(CALL_OTHER, "fstatfs", EIO) ? -1 : __real_fstatfs64(fd, status);
}

WRAP(ssize_t, readlink, const char *path, char *target, size_t size)
{
	if (!fails(CALL_OTHER, "readlink", EIO))
		return __real_readlink(path, target, size);
	current->has_failed_readlink = true;
	return -1;
}

WRAP(int, poll, struct pollfd *wanted, nfds_t count, int timeout)
{
	return fails(CALL_OTHER, "poll", ENOMEM) ? -1 : __real_poll(wanted, count, timeout);
}

WRAP(int, ftruncate64, int fd, off_t size)
{
	return fails(CALL_OTHER, "ftruncate", EIO) ? -1 : __real_ftruncate64(fd, size);
}

WRAP(int, fallocate64, int fd, int mode, off_t at, off_t size)
{
	return fails(CALL_OTHER, "fallocate", ENOSPC) ? -1 : __real_fallocate64(fd, mode, at, size);
}

/* Linux releases the descriptor even when it reports an error. */
WRAP(int, close, int fd)
{
	int status = __real_close(fd);

	return fails(CALL_OTHER, "close", EIO) ? -1 : status;
}
