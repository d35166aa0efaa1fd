// SPDX-License-Identifier: MIT
/* Loads a trace as KernelShark does, and prints each entry in the form of `trace-cmd report`. */
#include <inttypes.h>
#include <kernelshark/libkshark-tepdata.h>
#include <kernelshark/libkshark.h>
#include <stdio.h>
#include <stdlib.h>

#include "bytes.h"

#define NANOSECONDS 1000000000

static void print_entry(const struct kshark_entry *entry)
{
	char *task = kshark_get_task(entry), *event = kshark_get_event_name(entry);
	char *info = kshark_get_info(entry);

	printf("%s-%d [%03d] %" PRId64 ".%09" PRId64 ": %s: %s\n", task ? task : "",
	       kshark_get_pid(entry), entry->cpu, entry->ts / NANOSECONDS, entry->ts % NANOSECONDS,
	       event ? event : "", info ? info : "");
	free(task);
	free(event);
	free(info);
}

int main(int argc, char **argv)
{
	struct kshark_context *context = NULL;
	struct kshark_entry **entries = NULL;
	ssize_t count;
	int stream;

	if (argc != 2)
		die("give the name of one trace");
	if (!kshark_instance(&context))
		die("libkshark does not start");
	stream = kshark_open(context, argv[1]);
	if (stream < 0 || kshark_tep_init_all_buffers(context, stream) < 0)
		die("libkshark cannot open %s", argv[1]);
	count = kshark_load_all_entries(context, &entries);
	if (count < 0)
		die("libkshark cannot load %s", argv[1]);
	for (ssize_t i = 0; i < count; i++) {
		print_entry(entries[i]);
		free(entries[i]);
	}
	free((void *)entries);
	kshark_free(context);
	return EXIT_SUCCESS;
}
