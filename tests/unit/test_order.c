// SPDX-License-Identifier: MIT
/* The sorter, and the two-pass ordering on top of it, against a plain stable sort. */
#include "unit.h"

#include "trace/order.h"

#define RECORDS 20000
#define CPUS 5

struct record {
	uint32_t cpu;
	uint32_t number;
	uint64_t time;
};

struct outcome {
	struct record records[RECORDS];
	size_t count;
};

static struct span bytes_of(const struct record *record)
{
	return (struct span){ (const uint8_t *)record, sizeof(*record) };
}

static int by_cpu_time_and_number(const void *left, const void *right)
{
	const struct record *a = left, *b = right;

	if (a->cpu != b->cpu)
		return COMPARE(a->cpu, b->cpu);
	return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->number, b->number);
}

/* A jitter of 1 gives records in order; a huge one shuffles them. */
static void make_records(struct record *records, uint64_t jitter)
{
	uint64_t seed = jitter;

	for (uint32_t i = 0; i < RECORDS; i++)
		records[i] = (struct record){ (uint32_t)random_below(&seed, CPUS), i,
					      i / 8 + random_below(&seed, jitter) };
}

static struct item item_of(const struct record *record)
{
	return (struct item){ ITEM_SAMPLE, record->cpu, record->time, .bytes = bytes_of(record) };
}

static int collect(void *user, const struct item *item)
{
	struct outcome *outcome = (struct outcome *)user + item->queue;
	struct record *record = &outcome->records[outcome->count++];
	struct span bytes = item->bytes;
	assert_int_equal(bytes.size, sizeof(*record));
	memcpy(record, bytes.data, sizeof(*record));
	assert_int_equal(record->time, item->time);
	return 0;
}

static void run_passes(const struct record *records, size_t budget, struct outcome *outcomes)
{
	struct context *ctx = fresh_context();
	const struct record *record;
	struct order order;

	assert_ok(order_init(ctx, &order));
	order.sorter.budget = budget;
	for (record = records; record < records + RECORDS; record++) {
		struct item item = item_of(record);

		if (!order_in_step(&order, &item))
			assert_ok(order_put_aside(ctx, &order, item));
	}
	assert_ok(order_finish(ctx, &order));
	assert_ok(order_rewind(ctx, &order, CPUS));
	for (record = records; record < records + RECORDS; record++) {
		struct item item = item_of(record);

		if (!order_in_step(&order, &item))
			continue;
		if (order_has_due(&order, &item))
			assert_ok(order_release_before(ctx, &order, record->cpu, record->time,
						       collect, outcomes));
		collect(outcomes, &item);
	}
	for (uint32_t cpu = 0; cpu < CPUS; cpu++)
		assert_ok(order_release_rest(ctx, &order, cpu, collect, outcomes));
	order_free(&order);
}

TEST(any_disorder_comes_out_as_a_stable_sort_in_memory_or_on_disk)
{
	static const uint64_t jitters[] = { 1, 3, 200, 100000, UINT64_MAX - RECORDS };
	static struct record records[RECORDS];
	static struct outcome outcomes[CPUS];

	for (size_t i = 0; i < 2 * ARRAY_SIZE(jitters); i++) {
		size_t done = 0;

		memset(outcomes, 0, sizeof(outcomes));
		make_records(records, jitters[i / 2]);
		run_passes(records, i % 2 ? KIB(16) : MIB(16), outcomes);
		qsort(records, RECORDS, sizeof(*records), by_cpu_time_and_number);
		for (size_t cpu = 0; cpu < CPUS; done += outcomes[cpu++].count)
			assert_memory_equal(outcomes[cpu].records, records + done,
					    outcomes[cpu].count * sizeof(*records));
		assert_int_equal(done, RECORDS);
	}
}

TEST(within_a_nanosecond_markers_lead_and_backward_buffers_are_reversed)
{
	static struct outcome outcome;
	struct context *ctx = fresh_context();
	struct order order;

	assert_ok(order_init(ctx, &order));
	for (uint32_t i = 0; i < 4; i++) {
		struct record record = { 0, i, 7 };
		struct item item = item_of(&record);

		item.backward = i < 2;
		item.kind = i == 3 ? ITEM_LOSS : ITEM_SAMPLE;
		assert_ok(order_put_aside(ctx, &order, item));
	}
	assert_ok(order_finish(ctx, &order));
	assert_ok(order_rewind(ctx, &order, 1));
	assert_ok(order_release_before(ctx, &order, 0, 7, collect, &outcome));
	assert_int_equal(outcome.count, 1);
	assert_ok(order_release_rest(ctx, &order, 0, collect, &outcome));
	assert_int_equal(outcome.count, 4);
	for (uint32_t i = 0; i < 4; i++)
		assert_int_equal(outcome.records[i].number, 3 - i);
	order_free(&order);
}

TEST(a_seek_finds_the_first_item_at_or_after_its_key)
{
	struct sorter sorter = { .budget = KIB(64) };
	struct context *ctx = fresh_context();
	struct sort_reader reader = { 0 };
	static uint8_t filler[30000];

	for (uint64_t i = 0; i < 3000; i++)
		assert_ok(sorter_add(ctx, &sorter, (struct sort_key){ .key = i * 7 % 3000 * 2 },
				     (struct span){ filler, i % 100 ? 50 : sizeof(filler) }));
	assert_ok(sorter_finish(ctx, &sorter));
	for (uint64_t key = 0; key <= 6001; key += 17) {
		assert_ok(sorter_seek(ctx, &sorter, (struct sort_key){ .key = key }, &reader, 256));
		assert_int_equal(reader.has_item, key <= 5998);
		if (reader.has_item)
			assert_int_equal(reader.key.key, ROUND_UP(key, 2));
	}
	sort_reader_free(&reader);
	sorter_free(&sorter);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_disorder_comes_out_as_a_stable_sort_in_memory_or_on_disk),
		cmocka_unit_test(
			within_a_nanosecond_markers_lead_and_backward_buffers_are_reversed),
		cmocka_unit_test(a_seek_finds_the_first_item_at_or_after_its_key),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
