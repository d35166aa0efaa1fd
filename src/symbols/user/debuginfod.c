// SPDX-License-Identifier: MIT
#include "symbols/user/debuginfod.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "base/interrupt.h"
#include "base/memory.h"
#include "symbols/user/provenance.h"

#define LIBRARY "libdebuginfod.so.1"
/* How long a server may take to start one answer, and how long all answers may take together. */
#define DEBUGINFOD_ANSWER_SECONDS 20
#define DEBUGINFOD_TOTAL_SECONDS 120

/* The library's interface is declared here, so that the build needs no header of it. */
struct debuginfod_client;
typedef int progress_function(struct debuginfod_client *client, long done, long total);

struct library {
	struct debuginfod_client *(*begin)(void);
	void (*end)(struct debuginfod_client *client);
	int (*find[2])(struct debuginfod_client *client, const unsigned char *id, int size,
		       char **path);
	void (*set_progressfn)(struct debuginfod_client *client, progress_function *function);
	void (*set_user_data)(struct debuginfod_client *client, void *data);
	void *(*get_user_data)(struct debuginfod_client *client);
};

struct debuginfod {
	struct context *ctx;
	struct library library;
	struct debuginfod_client *client; /* NULL if no server can be asked */
	uint64_t spent;                   /* on earlier questions */
	uint64_t asked;                   /* the time of the present one */
	bool is_out_of_time;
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
				  &library->find[DEBUGINFOD_DEBUGINFO]) &&
		    find_function(handle, "debuginfod_set_progressfn", &library->set_progressfn) &&
		    find_function(handle, "debuginfod_set_user_data", &library->set_user_data) &&
		    find_function(handle, "debuginfod_get_user_data", &library->get_user_data);
	dlclose(handle);
	return is_loaded;
}

/* A callback is handed only the client, so it must look up debuginfod_get_user_data() anew. */
static struct debuginfod *servers_of(struct debuginfod_client *client)
{
	struct library library;

	return load_library(&library) ? library.get_user_data(client) : NULL;
}

/* The library calls this at least once a second, with a total of 0 until a server has answered. */
static int must_stop(struct debuginfod_client *client, long done, long total)
{
	struct debuginfod *servers = servers_of(client);
	uint64_t waited;

	(void)done;
	if (!servers || interrupt_pending())
		return 1;
	waited = read_clock(CLOCK_MONOTONIC) - servers->asked;
	if ((total <= 0 && waited > DEBUGINFOD_ANSWER_SECONDS * NS_PER_SECOND) ||
	    servers->spent + waited > DEBUGINFOD_TOTAL_SECONDS * NS_PER_SECOND)
		servers->is_out_of_time = true;
	return servers->is_out_of_time;
}

static void start_client(struct debuginfod *servers)
{
	if (load_library(&servers->library))
		servers->client = servers->library.begin();
	if (!servers->client) {
		add_warning(servers->ctx, WARNING_DEBUGINFOD,
			    "--debuginfod has no effect, since " LIBRARY
			    " cannot be loaded; install elfutils' debuginfod client");
		return;
	}
	servers->library.set_user_data(servers->client, servers);
	servers->library.set_progressfn(servers->client, must_stop);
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
	if (servers && servers->client)
		servers->library.end(servers->client);
	free(servers);
}

int debuginfod_fetch(struct debuginfod *servers, enum debuginfod_kind kind,
		     const struct build_id *id, struct elf_file *file)
{
	char *path = NULL;
	int fd, found;

	if (!servers->client || servers->is_out_of_time)
		return 0;
	servers->asked = read_clock(CLOCK_MONOTONIC);
	fd = servers->library.find[kind](servers->client, id->bytes, id->size, &path);
	servers->spent += read_clock(CLOCK_MONOTONIC) - servers->asked;
	if (servers->spent > DEBUGINFOD_TOTAL_SECONDS * NS_PER_SECOND)
		servers->is_out_of_time = true;
	if (servers->is_out_of_time)
		add_warning(servers->ctx, WARNING_DEBUGINFOD,
			    "the debuginfod servers took too long, so some files were not fetched; "
			    "check DEBUGINFOD_URLS, or convert again to fetch more");
	found = checkpoint(servers->ctx, 0);
	if (fd < 0)
		return found;
	close_quietly(&fd);
	if (found == 0)
		found = elf_file_open(servers->ctx, file, path);
	free(path);
	return found;
}
