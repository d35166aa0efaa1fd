// SPDX-License-Identifier: MIT
#include "perf/records/counters.h"

#include <stdlib.h>

/* Where the values lie in a struct read_format. */
struct value_layout {
	size_t first;
	size_t stride;
	size_t id; /* from a value to its id; 0 if there is none */
	size_t count;
};

static struct value_layout lay_out_values(uint64_t read_format, size_t size)
{
	size_t times =
		8 * (size_t)__builtin_popcountll(read_format & (READ_ENABLED | READ_RUNNING));
	size_t stride = 8 + 8 * (size_t)__builtin_popcountll(read_format & (READ_ID | READ_LOST));
	bool has_id = read_format & READ_ID;

	/* A group has its times before all values, and a lone counter has them after its value. */
	if (read_format & READ_GROUP)
		return (struct value_layout){ 8 + times, stride, has_id ? 8 : 0,
					      (size - 8 - times) / stride };
	return (struct value_layout){ 0, stride + times, has_id ? 8 + times : 0, 1 };
}

/* An inherited counter counts for each thread apart. Ids are far below 2^40. */
static uint64_t key_for(const struct sample *sample, uint64_t id, bool big_endian)
{
	return sample->attr->inherit
		       ? id ^ (uint64_t)(uint32_t)sample_current_ids(sample, big_endian).tid << 40
		       : id;
}

static int subtract(struct context *ctx, struct counters *counters, uint64_t key, uint64_t *value)
{
	size_t index = table_get(&counters->by_id, key);
	uint64_t total = *value;

	if (index != NO_INDEX) {
		/* A total that has shrunk is that of a new thread with an old id. */
		*value -=
			total >= counters->totals.items[index] ? counters->totals.items[index] : 0;
		counters->totals.items[index] = total;
		return 0;
	}
	if (counters->totals.count == LIMIT_IDS)
		return fail_limit(ctx, "counters", LIMIT_IDS);
	if (array_push(ctx, &counters->totals, total) < 0)
		return -1;
	return table_set(ctx, &counters->by_id, key, counters->totals.count - 1);
}

static int read_values(struct context *ctx, struct counters *counters, const struct attrs *attrs,
		       const struct sample *sample, struct cursor values, bool as_changes)
{
	struct value_layout layout = lay_out_values(sample->attr->read_format, values.rest.size);
	size_t leader = (size_t)(sample->attr - attrs->all.items);

	counters->read.count = 0;
	for (size_t i = 0; i < layout.count; i++) {
		const uint8_t *at = values.rest.data + layout.first + i * layout.stride;
		/* Without ids, the members follow their leader, and have one total on each CPU. */
		uint64_t id = layout.id ? load64(at + layout.id, values.big_endian)
					: (uint64_t)sample->cpu << 20 | (leader + i);
		const struct sample_id *sid = layout.id ? attrs_find_id(attrs, id) : NULL;
		size_t attr = MIN(sid ? sid->attr : leader + i, attrs->all.count - 1);
		struct counter counter = { attrs->all.items[attr].counter,
					   load64(at, values.big_endian) };

		if ((as_changes && subtract(ctx, counters, key_for(sample, id, values.big_endian),
					    &counter.change) < 0) ||
		    array_push(ctx, &counters->read, counter) < 0)
			return -1;
	}
	return 0;
}

int counters_read(struct context *ctx, struct counters *counters, const struct attrs *attrs,
		  const struct sample *sample, struct span values, bool big_endian)
{
	return read_values(ctx, counters, attrs, sample, cursor_over(values, big_endian), false);
}

int counters_subtract(struct context *ctx, struct counters *counters, const struct attrs *attrs,
		      const struct sample *sample, struct span values, bool big_endian)
{
	return read_values(ctx, counters, attrs, sample, cursor_over(values, big_endian), true);
}

int counters_rewrite(struct context *ctx, struct counters *counters, const struct sample *sample,
		     struct span values, bool big_endian, struct span *copy)
{
	struct value_layout layout = lay_out_values(sample->attr->read_format, values.size);
	size_t first = (size_t)(values.data - sample->used.data) + layout.first;
	struct buffer *record = &counters->record;

	record->size = 0;
	record->big_endian = big_endian;
	buffer_put(record, sample->used.data, sample->used.size);
	for (size_t i = 0; i < layout.count; i++)
		buffer_patch_number(record, first + i * layout.stride,
				    counters->read.items[i].change, 8);
	*copy = buffer_span(record);
	return buffer_check(ctx, record);
}

void counters_free(struct counters *counters)
{
	free(counters->totals.items);
	table_free(&counters->by_id);
	free(counters->read.items);
	buffer_free(&counters->record);
	memset(counters, 0, sizeof(*counters));
}
