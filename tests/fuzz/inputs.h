// SPDX-License-Identifier: MIT
/* How the fuzz targets read their input, and so how seeds are written. */
#ifndef FUZZ_INPUTS_H
#define FUZZ_INPUTS_H

#include <stddef.h>
#include <stdint.h>

/*
 * An input of the conversion target is 32 bits of choices, little-endian, and then these files
 * with FILE_SEPARATOR between them. One that is empty or missing is not used.
 */
enum input_file {
	FILE_RECORDING,
	FILE_KALLSYMS,
	FILE_LENDER, /* for --formats-from */
	FILE_DATA_0, /* with either of these the recording is a folder */
	FILE_DATA_1,
	FILE_REPEATED, /* records to add to the recording until it is large */
	FILE_SECOND,   /* two more recordings for the same trace */
	FILE_THIRD,
	FILE_COUNT
};

#define FILE_SEPARATOR "<NEXT FILE>"

enum choice {
	CHOOSE_WRITER = 7, /* a number: see `writers` in conversion.c */
	CHOOSE_PERFETTO = 4,
	CHOOSE_SALVAGE = 1 << 3,
	CHOOSE_SAMPLES = 1 << 4,
	CHOOSE_PIPE = 1 << 5,
	CHOOSE_STREAM = 1 << 6,
	CHOOSE_ALLOW_EMPTY = 1 << 7,
	CHOOSE_CPUS = 1 << 8,
	CHOOSE_EVENTS = 1 << 9,
	CHOOSE_THREADS = 1 << 10,
	CHOOSE_TIMES = 1 << 11,
	CHOOSE_SHIFT = 1 << 12,
	CHOOSE_WALL_CLOCK = 1 << 13,
	CHOOSE_NO_STACKS = 1 << 14,
	CHOOSE_JOBS = 1 << 15,
	CHOOSE_STACK_ROWS = 1 << 16,
	CHOOSE_SOURCE_LINES = 1 << 17,
	CHOOSE_PROCESSES = 1 << 18,
	CHOOSE_NAMES = 1 << 19,
	CHOOSE_NO_SWITCHES = 1 << 20,
	CHOOSE_WAITS = 1 << 21,
	CHOOSE_KERNELSHARK = 1 << 22,
};

#define CHOICE_BYTES 4
/* The bits from here on choose the --symfs. */
#define ROOT_SHIFT 24

static const char *const program_roots[] = {
	"fixtures/programs/x86_64-6.1/root",
	"fixtures/programs/arm64-6.12/root",
	"fixtures/programs/s390x-6.1/root",
	"fixtures/programs/armhf-6.1/root",
};

/* An input of the kallsyms target is this, in the host's byte order, and then the symbol file. */
struct kernel_choices {
	uint64_t anchor_address;
	uint64_t length;
	uint64_t regions[4][2]; /* start and length of two modules and two programs */
	uint64_t flags;
};

/* Each word in an input of the unwind target starts with a byte that says what follows. */
enum word_kind {
	WORD_ZERO,        /* nothing */
	WORD_ANY,         /* 8 bytes */
	WORD_IN_VDSO,     /* an offset of 1 byte */
	WORD_IN_STACK,    /* an index of 1 byte; the next value means the same */
	WORD_IN_CODE = 5, /* an offset of 2 bytes; so do all higher values */
	WORD_KINDS = 8
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
