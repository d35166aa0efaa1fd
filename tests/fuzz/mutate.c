// SPDX-License-Identifier: MIT
/*
 * TARGET-mutator RUNS LAST FILE...
 *
 * Gives a fuzz target each FILE, and then RUNS mutations of them. Each input is saved as LAST
 * before it is tried. libFuzzer steers by coverage, which varies with hash seeds and threads; this
 * makes the same inputs every time, so a test cannot fail by chance.
 */
#include <stdlib.h>
#include <unistd.h>

#include "../harness/harness.h"
#include "inputs.h"

#define MOST_CHANGES 4
#define LONGEST_PIECE 32

/* Knuth's linear congruential generator, whose high bits are the good ones. */
static size_t random_below(size_t bound)
{
	static uint64_t state;

	state = state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
	return (size_t)(state >> 33) % bound;
}

static void change_number(uint8_t *at, size_t room)
{
	size_t width = (size_t)1 << random_below(4);
	bool big_endian = random_below(4) == 0;
	uint64_t value;

	if (width > room)
		return;
	value = random_below(2) ? load_number(at, width, big_endian)
				: UINT64_C(1) << random_below(8 * width + 1) % 64;
	store_number(at, value + random_below(17) - 8, width, big_endian);
}

/* Most changes keep the size, since any other upsets all the offsets that follow. */
static void change(struct buffer *input)
{
	size_t at = random_below(input->size), from = random_below(input->size);
	size_t size = 1 + random_below(MIN(input->size - MAX(at, from), LONGEST_PIECE));
	size_t how = random_below(16);

	if (how < 4) {
		input->data[at] ^= (uint8_t)(1U << random_below(8));
	} else if (how < 10) {
		change_number(input->data + (at & ~(size_t)1), input->size - at);
	} else if (how < 12) {
		memset(input->data + at, how & 1 ? 0xff : 0, size);
	} else if (how < 14) {
		memmove(input->data + at, input->data + from, size);
	} else if (how == 14) {
		memmove(input->data + at, input->data + at + size, input->size - at - size);
		input->size -= size;
	} else {
		input->size = at;
	}
}

static void try_input(const char *path, size_t changes, const char *last)
{
	struct buffer input = load_file(path);
	uint8_t *copy;

	for (; changes && input.size; changes--)
		change(&input);
	/* ext4 writes a file out to the disk if it was truncated and filled again. */
	unlink(last);
	save_file(last, buffer_span(&input));
	copy = exact_copy(buffer_span(&input));
	LLVMFuzzerTestOneInput(copy, input.size);
	free(copy);
	buffer_free(&input);
}

int main(int argc, char **argv)
{
	size_t file_count = (size_t)argc - 3;

	REQUIRE(argc > 3);
	for (size_t i = 0; i < file_count; i++)
		try_input(argv[3 + i], 0, argv[2]);
	for (size_t run = strtoul(argv[1], NULL, 10); run; run--)
		try_input(argv[3 + run % file_count], 1 + random_below(MOST_CHANGES), argv[2]);
	return 0;
}

/* As libFuzzer's -malloc_limit_mb, so that a kept finding of that kind can fail again. */
const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
	return "max_allocation_size_mb=300";
}
