// SPDX-License-Identifier: MIT
#include "symbols/user/debuginfod.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "base/memory.h"
#include "base/warning.h"

#define LIBRARY "libdebuginfod.so.1"

/* The library's interface is declared here, so that the build needs no header of it. */
struct debuginfod_client;

struct library {
	struct debuginfod_client *(*begin)(void);
	void (*end)(struct debuginfod_client *client);
	int (*find[2])(struct debuginfod_client *client, const unsigned char *id, int size,
		       char **path);
};

struct debuginfod {
	struct context *ctx;
	struct library library;
	struct debuginfod_client *client; /* NULL if no server can be asked */
	bool has_timed_out;
	bool is_busy; /* a signal came, and a thread still waits for the answer */

	/* The present question, and its answer. */
	enum debuginfod_kind kind;
	struct build_id id;
	int fd; /* or a negative errno */
	char *path;
};

#ifdef STATIC_BUILD

static void start_client(struct debuginfod *servers)
{
	add_warning(servers->ctx, WARNING_DEBUGINFOD,
		    "--debuginfod has no effect in a static build; use one that can load " LIBRARY);
}

#else

/* `function` points to a function pointer, which ISO C cannot assign from dlsym()'s result. */
static bool find_function(void *handle, const char *name, void *function)
{
	void *address = dlsym(handle, name);

	memcpy(function, &address, sizeof(address));
	return address != NULL;
}

/* The library is never unloaded, since those that it brings with it leave handlers behind. */
static bool load_library(struct library *library)
{
	void *handle = dlopen(LIBRARY, RTLD_NOW | RTLD_NODELETE);
	bool is_loaded;

	if (!handle)
		return false;
	is_loaded = find_function(handle, "debuginfod_begin", &library->begin) &&
		    find_function(handle, "debuginfod_end", &library->end) &&
		    find_function(handle, "debuginfod_find_executable",
				  &library->find[DEBUGINFOD_EXECUTABLE]) &&
		    find_function(handle, "debuginfod_find_debuginfo",
				  &library->find[DEBUGINFOD_DEBUGINFO]);
	dlclose(handle);
	return is_loaded;
}

static void start_client(struct debuginfod *servers)
{
	if (load_library(&servers->library))
		servers->client = servers->library.begin();
	if (!servers->client)
		add_warning(servers->ctx, WARNING_DEBUGINFOD,
			    "--debuginfod has no effect, since " LIBRARY
			    " cannot be loaded; install elfutils' debuginfod client");
}

#endif

struct debuginfod *debuginfod_new(struct context *ctx)
{
	struct debuginfod *servers = allocate(ctx, 1, sizeof(*servers));
	const char *urls = getenv("DEBUGINFOD_URLS");

	if (!servers)
		return NULL;
	servers->ctx = ctx;
	if (urls && urls[strspn(urls, " ")])
		start_client(servers);
	else
		add_warning(ctx, WARNING_DEBUGINFOD,
			    "--debuginfod has no server to ask; name one in DEBUGINFOD_URLS");
	return servers;
}

void debuginfod_free(struct debuginfod *servers)
{
	if (!servers || servers->is_busy)
		return;
	if (servers->client)
		servers->library.end(servers->client);
	free(servers);
}

static void *ask(void *user)
{
	struct debuginfod *servers = user;

	servers->fd = servers->library.find[servers->kind](servers->client, servers->id.bytes,
							   servers->id.size, &servers->path);
	return NULL;
}

/*
 * Nothing stops the library while it waits for a silent server. So it runs in a thread, which is
 * left behind if a signal comes.
 */
static int await_answer(struct debuginfod *servers)
{
	struct timespec deadline;
	pthread_t thread;

	if (pthread_create(&thread, NULL, ask, servers) != 0)
		return fail_no_memory(servers->ctx);
	while (checkpoint(servers->ctx, 0) == 0) {
		clock_gettime(CLOCK_REALTIME, &deadline);
		deadline.tv_sec++;
		if (pthread_timedjoin_np(thread, NULL, &deadline) == 0)
			return 0;
	}
	pthread_detach(thread);
	servers->is_busy = true;
	return -1;
}

/* A refusal costs no time, and another server may answer, so only a timeout ends the asking. */
static void note_failure(struct debuginfod *servers, int error)
{
	servers->has_timed_out = error == ETIME;
	if (servers->has_timed_out)
		add_warning(servers->ctx, WARNING_DEBUGINFOD,
			    "a debuginfod server took too long, so no more files were fetched; "
			    "check DEBUGINFOD_URLS, or allow more seconds in DEBUGINFOD_TIMEOUT");
	else if (error != ENOENT)
		add_warning(servers->ctx, WARNING_DEBUGINFOD,
			    "some files could not be fetched by debuginfod: %s; "
			    "check DEBUGINFOD_URLS, and see more with DEBUGINFOD_VERBOSE=1",
			    strerror(error));
}

int debuginfod_fetch(struct debuginfod *servers, enum debuginfod_kind kind,
		     const struct build_id *id, struct elf_file *file)
{
	int found;

	if (!servers->client || servers->has_timed_out || servers->is_busy)
		return 0;
	servers->kind = kind;
	servers->id = *id;
	if (await_answer(servers) < 0)
		return -1;
	if (servers->fd < 0) {
		note_failure(servers, -servers->fd);
		return 0;
	}
	close_quietly(&servers->fd);
	found = elf_file_open(servers->ctx, file, servers->path);
	free(servers->path);
	return found;
}
