// SPDX-License-Identifier: MIT
#include "perf/records/callchain.h"

#include <stdlib.h>

/* A record's size has 16 bits. */
#define MOST_FRAMES (65536 / 8)
#define DEFERRED_BUDGET MIB(4)
#define DEFERRED_STEP KIB(8)

#define CONTEXT_HYPERVISOR ((uint64_t)-32)
#define CONTEXT_KERNEL ((uint64_t)-128)
#define CONTEXT_USER ((uint64_t)-512)
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)
#define CONTEXT_LOWEST ((uint64_t)-4095)

struct split {
	size_t kernel_depth;
	size_t user_depth;
	bool is_deferred;
	uint64_t cookie;
	uint64_t deferred_time;
};

static void split_frames(struct callchains *chains, struct span entries, bool big_endian,
			 uint64_t context, struct split *split)
{
	for (; entries.size; span_advance(&entries, 8)) {
		uint64_t entry = load64(entries.data, big_endian);

		if (context == CONTEXT_USER_DEFERRED && !split->is_deferred) {
			split->is_deferred = true;
			split->cookie = entry;
		} else if (entry >= CONTEXT_LOWEST) {
			context = entry;
		} else if (context == CONTEXT_KERNEL || context == CONTEXT_HYPERVISOR) {
			chains->kernel[split->kernel_depth++] = entry;
		} else if (context == CONTEXT_USER) {
			chains->user[split->user_depth++] = entry;
		}
	}
}

static int split_sample(struct context *ctx, struct callchains *chains, const struct sample *sample,
			bool big_endian, struct split *split)
{
	bool in_user = sample_is_in_user(sample, big_endian);

	if (!chains->kernel) {
		/* The user stack may get the frames of two records. */
		chains->kernel = allocate_raw(ctx, sizeof(uint64_t) * MOST_FRAMES * 3);
		if (!chains->kernel)
			return -1;
		chains->user = chains->kernel + MOST_FRAMES;
	}
	*split = (struct split){ 0 };
	split_frames(chains, sample->callchain, big_endian, in_user ? CONTEXT_USER : CONTEXT_KERNEL,
		     split);
	return 0;
}

int callchains_measure(struct context *ctx, struct callchains *chains, const struct sample *sample,
		       bool big_endian)
{
	struct split split;

	if (split_sample(ctx, chains, sample, big_endian, &split) < 0)
		return -1;
	chains->deepest_kernel = MAX(chains->deepest_kernel, split.kernel_depth);
	chains->deepest_user = MAX(chains->deepest_user, split.user_depth);
	chains->expects_deferred |= split.is_deferred;
	return 0;
}

/* CALLCHAIN_DEFERRED: u64 cookie, nr, ips[nr]. */
int callchains_defer(struct context *ctx, struct callchains *chains, const struct attrs *attrs,
		     struct cursor body)
{
	struct sort_key key = { .key = cursor_u64(&body) };
	struct span frames = cursor_take_array(&body, cursor_u64(&body), 8);

	if (body.overrun)
		return fail(ctx, ERROR_DAMAGED, "a deferred callchain is shorter than its count");
	chains->deferred.budget = DEFERRED_BUDGET;
	chains->deepest_deferred = MAX(chains->deepest_deferred, frames.size / 8);
	chains->item.size = 0;
	chains->item.big_endian = HOST_BIG_ENDIAN;
	buffer_put_number(&chains->item, trailer_decode(attrs, body).time, 8);
	buffer_put(&chains->item, frames.data, frames.size);
	if (buffer_check(ctx, &chains->item) < 0)
		return -1;
	return sorter_add(ctx, &chains->deferred, key, buffer_span(&chains->item));
}

int callchains_finish(struct context *ctx, struct callchains *chains)
{
	if (chains->expects_deferred)
		chains->deepest_user += chains->deepest_deferred;
	return sorter_finish(ctx, &chains->deferred);
}

/* The frames never come if the task does not return to user space before perf stops. */
static int join_deferred(struct context *ctx, struct callchains *chains, bool big_endian,
			 struct split *split)
{
	struct run_reader *reader = &chains->reader;
	struct sort_key key = { .key = split->cookie };

	if ((!reader->has_item || reader->key.key != key.key) &&
	    sorter_seek(ctx, &chains->deferred, key, reader, DEFERRED_STEP) < 0)
		return -1;
	if (!reader->has_item || reader->key.key != key.key)
		return 0;
	split->deferred_time = load64(reader->bytes.data, HOST_BIG_ENDIAN);
	for (size_t at = 8; at < reader->bytes.size; at += 8) {
		uint64_t entry = load64(reader->bytes.data + at, big_endian);

		if (entry < CONTEXT_LOWEST)
			chains->user[split->user_depth++] = entry;
	}
	return 0;
}

int callchains_resolve(struct context *ctx, struct callchains *chains, const struct sample *sample,
		       bool big_endian, struct event_detail *detail)
{
	struct split split;

	if (split_sample(ctx, chains, sample, big_endian, &split) < 0 ||
	    (split.is_deferred && join_deferred(ctx, chains, big_endian, &split) < 0))
		return -1;
	detail->kernel = (struct stack){ chains->kernel, split.kernel_depth };
	detail->user = (struct stack){ chains->user, split.user_depth };
	detail->user_time = MAX(sample->time, split.deferred_time);
	return 0;
}

void callchains_free(struct callchains *chains)
{
	free(chains->kernel);
	sorter_free(&chains->deferred);
	buffer_free(&chains->item);
	run_reader_free(&chains->reader);
}
