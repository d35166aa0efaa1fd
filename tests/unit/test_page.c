// SPDX-License-Identifier: MIT
/* Random events go into pages, and libtraceevent's kbuffer must read the same events back. */
#include "unit.h"

#include <kbuffer.h>

#include "tracedat/file/page.h"

#define EVENTS 1500
#define ROUNDS 200

struct test_event {
	uint64_t time;
	struct span payload;
	uint64_t lost;
};

struct round {
	struct page_layout layout;
	struct test_event events[EVENTS];
	struct cpu_stats stats;
	uint8_t noise[70000];
	uint8_t *pages;
	size_t page_count;
};

static uint64_t random_pause(uint64_t *seed, bool calm)
{
	static const uint64_t edges[] = { 0, (1 << 27) - 1, 1 << 27, UINT64_C(1) << 40 };

	if (calm || random_below(seed, 20))
		return random_below(seed, 5000);
	return edges[random_below(seed, ARRAY_SIZE(edges))];
}

static void make_events(struct round *round, uint64_t seed)
{
	static const size_t largest_choices[] = { 8, 112, 116, 600, 4064, 4068, 8188, 65500 };
	size_t largest = largest_choices[random_below(&seed, ARRAY_SIZE(largest_choices))];
	bool calm = random_below(&seed, 2);
	uint64_t time = 1;

	for (size_t i = 0; i < sizeof(round->noise); i++)
		round->noise[i] = (uint8_t)random_below(&seed, 256);
	for (size_t i = 0; i < EVENTS; i++) {
		size_t size = 8 + random_below(&seed, MIN(largest, 130) - 7);
		struct test_event *event = &round->events[i];

		if (!random_below(&seed, 10))
			size = random_below(&seed, 2) ? largest
						      : 8 + random_below(&seed, largest - 7);
		time += random_pause(&seed, calm) + (!calm && i == 700 ? UINT64_C(1) << 60 : 0);
		*event = (struct test_event){ .time = time, .payload = { round->noise + i, size } };
		if (!calm && !random_below(&seed, 50))
			event->lost = 1 + random_below(&seed, UINT64_C(1) << 32);
		cpu_stats_count(&round->stats, time, size);
		round->stats.losses += event->lost != 0;
	}
	round->layout.size = page_size_for(round->stats.largest_payload);
}

static bool add(struct page *page, const struct test_event *event, bool big_endian)
{
	uint8_t *room = page_reserve(page, event->time, event->payload.size, big_endian);

	if (room)
		memcpy(room, event->payload.data, event->payload.size);
	return room != NULL;
}

static void pack(struct round *round)
{
	const struct page_layout *layout = &round->layout;
	uint64_t bound = page_count_bound(layout, &round->stats);
	struct page page = { 0 };

	round->pages = malloc(bound * layout->size);
	assert_non_null(round->pages);
	for (const struct test_event *event = round->events; event < round->events + EVENTS;
	     event++) {
		if (!event->lost &&
		    (page_add_short(&page, event->time, event->payload, layout->big_endian) ||
		     add(&page, event, layout->big_endian)))
			continue;
		page_close(&page, layout);
		assert_true(round->page_count < bound);
		page_open(&page, layout, round->pages + round->page_count++ * layout->size,
			  event->time, event->lost);
		assert_true(add(&page, event, layout->big_endian));
	}
	page_close(&page, layout);
}

static void check_count(const struct round *round)
{
	struct page_counter counter = { 0 };

	for (const struct test_event *event = round->events; event < round->events + EVENTS;
	     event++) {
		counter.has_loss = event->lost != 0;
		page_counter_add(&counter, round->layout.long_size, event->time,
				 event->payload.size);
	}
	assert_int_equal(page_counter_get(&counter, round->layout.size), round->page_count);
}

static void read_back(const struct round *round)
{
	const struct page_layout *layout = &round->layout;
	struct kbuffer *reader =
		kbuffer_alloc(layout->long_size == 8 ? KBUFFER_LSIZE_8 : KBUFFER_LSIZE_4,
			      layout->big_endian ? KBUFFER_ENDIAN_BIG : KBUFFER_ENDIAN_LITTLE);
	const struct test_event *event = round->events;

	for (size_t page = 0; page < round->page_count; page++) {
		unsigned long long time;

		assert_ok(kbuffer_load_subbuffer(reader, round->pages + page * layout->size));
		for (const void *data = kbuffer_read_event(reader, &time); data;
		     data = kbuffer_next_event(reader, &time), event++) {
			assert_true(event < round->events + EVENTS);
			assert_int_equal(time, event->time);
			assert_int_equal(kbuffer_event_size(reader),
					 ROUND_UP(event->payload.size, 4));
			assert_memory_equal(data, event->payload.data, event->payload.size);
			assert_int_equal(kbuffer_missed_events(reader),
					 MIN(event->lost, INT32_MAX));
		}
	}
	assert_int_equal(event - round->events, EVENTS);
	kbuffer_free(reader);
}

TEST(random_pages_decode_to_their_events_within_the_bound)
{
	static struct round round;

	for (uint64_t seed = 0; seed < ROUNDS; seed++) {
		memset(&round, 0, sizeof(round));
		round.layout.big_endian = seed & 1;
		round.layout.long_size = seed & 2 ? 8 : 4;
		make_events(&round, seed);
		pack(&round);
		check_count(&round);
		read_back(&round);
		free(round.pages);
	}
}

TEST(pages_grow_only_for_payloads_that_need_it)
{
	assert_int_equal(page_size_for(8), 4096);
	assert_int_equal(page_size_for(4064), 4096);
	assert_int_equal(page_size_for(4065), 8192);
	assert_int_equal(page_size_for(8188), 16384);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_pages_decode_to_their_events_within_the_bound),
		cmocka_unit_test(pages_grow_only_for_payloads_that_need_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
