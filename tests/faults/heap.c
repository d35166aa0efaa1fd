// SPDX-License-Identifier: MIT
/*
 * malloc() and its kin. They are defined and not wrapped, so that the libraries' allocations fail
 * too. The real work is done by the sanitizer's allocator if there is one, and else by glibc's.
 */
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>

#include "inject.h"

#define MOST_BLOCKS 65536
/* The dynamic linker allocates before a sanitizer is ready to check anything. */
#define UNCHECKED __attribute__((no_sanitize("address", "thread")))
#define REAL(name) (__interceptor_##name ? __interceptor_##name : __libc_##name)

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void __libc_free(void *block);
__attribute__((weak)) void *__interceptor_malloc(size_t size);
__attribute__((weak)) void *__interceptor_calloc(size_t count, size_t size);
__attribute__((weak)) void *__interceptor_realloc(void *block, size_t size);
__attribute__((weak)) void __interceptor_free(void *block);

static void *blocks[MOST_BLOCKS];
static size_t block_count;
static atomic_flag busy = ATOMIC_FLAG_INIT;
static _Thread_local enum heap_treatment treatment;

size_t heap_live_blocks(void)
{
	return block_count;
}

void heap_treat(enum heap_treatment how)
{
	treatment = how;
}

static void lock(void)
{
	while (atomic_flag_test_and_set(&busy))
		continue;
}

UNCHECKED static void *remember(void *block)
{
	if (!block || !is_injecting() || treatment == HEAP_IGNORED || treatment == HEAP_LEAKY)
		return block;
	lock();
	if (block_count == MOST_BLOCKS)
		abort();
	blocks[block_count++] = block;
	atomic_flag_clear(&busy);
	return block;
}

UNCHECKED static void forget(const void *block)
{
	if (!block || !is_injecting())
		return;
	lock();
	for (size_t i = block_count; i--;) {
		if (blocks[i] == block) {
			blocks[i] = blocks[--block_count];
			break;
		}
	}
	atomic_flag_clear(&busy);
}

UNCHECKED static bool fails(const char *function)
{
	if (!is_injecting() || treatment < HEAP_LEAKY ||
	    effect_on(CALL_ALLOCATE, function) != EFFECT_FAIL)
		return false;
	errno = ENOMEM;
	return true;
}

/* libdw crashes if it gets no hash table of abbreviations, and only the size tells those apart. */
UNCHECKED static bool is_table_of_libdw(size_t size)
{
	const size_t slot = 2 * sizeof(void *);

	return size == 42 * slot || size == 84 * slot;
}

UNCHECKED void *malloc(size_t size)
{
	return !is_table_of_libdw(size) && fails("malloc") ? NULL : remember(REAL(malloc)(size));
}

UNCHECKED void *calloc(size_t nmemb, size_t size)
{
	return fails("calloc") ? NULL : remember(REAL(calloc)(nmemb, size));
}

UNCHECKED void *realloc(void *ptr, size_t size)
{
	if (fails("realloc"))
		return NULL;
	forget(ptr);
	return remember(REAL(realloc)(ptr, size));
}

/* A sanitizer's own would not come through realloc(). */
UNCHECKED void *reallocarray(void *ptr, size_t nmemb, size_t size)
{
	size_t total;

	return __builtin_mul_overflow(nmemb, size, &total) ? NULL : realloc(ptr, total);
}

UNCHECKED void free(void *ptr)
{
	forget(ptr);
	REAL(free)(ptr);
}

/* heap_live_blocks() finds the same leaks in a fraction of the time. */
int __lsan_is_turned_off(void);
int __lsan_is_turned_off(void)
{
	return 1;
}
