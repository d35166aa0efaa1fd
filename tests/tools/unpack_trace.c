// SPDX-License-Identifier: MIT
/*
 * Writes the metadata and each CPU's pages of the version-7 trace.dat on standard input, unpacked
 * if they are in zlib's form. A trace and its compressed twin give the same bytes. Debian's
 * trace-cmd is built without zlib, so it cannot be the judge.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "bytes.h"

#define SECTION_COMPRESSED 1
#define OPTION_BUFFER 3
#define FIRST_METADATA 16
#define LAST_METADATA 21

struct reader {
	const struct bytes *file;
	uint64_t at;
};

struct section {
	struct reader body;
	uint64_t size;
	bool is_compressed;
};

static uint64_t take(struct reader *reader, size_t size)
{
	reader->at += size;
	return get_number(reader->file, reader->at - size, size);
}

static const char *take_string(struct reader *reader)
{
	const char *text = (const char *)bytes_at(reader->file, reader->at, 1);

	reader->at += strlen(text) + 1;
	return text;
}

/* Takes a section's offset, and opens the section that is there. */
static struct section take_section(struct reader *reader, uint64_t id)
{
	struct section section = { .body = { reader->file, take(reader, 8) } };

	if (take(&section.body, 2) != id)
		die("section %" PRIu64 " is not where it should be", id);
	section.is_compressed = take(&section.body, 2) & SECTION_COMPRESSED;
	take(&section.body, 4);
	section.size = take(&section.body, 8);
	return section;
}

/* Returns the plain size. */
static uint64_t unpack_block(struct reader *reader, struct bytes *out)
{
	const uLong packed_size = take(reader, 4), plain_size = take(reader, 4);
	const uint8_t *packed = bytes_at(reader->file, reader->at, packed_size);
	uLong read = packed_size, written = plain_size;

	if (uncompress2(put_zeros(out, plain_size), &written, packed, &read) != Z_OK ||
	    read != packed_size || written != plain_size)
		die("the block at %" PRIu64 " is not one zlib stream of its sizes", reader->at);
	reader->at += packed_size;
	return plain_size;
}

static void copy_metadata(struct section section, struct bytes *out)
{
	uint64_t start = section.body.at;

	if (!section.is_compressed) {
		put_data(out, bytes_at(section.body.file, start, section.size), section.size);
		return;
	}
	unpack_block(&section.body, out);
	if (section.body.at - start != section.size)
		die("the section at %" PRIu64 " is not one block", start);
}

static void unpack_chunks(struct reader chunks, uint64_t size, uint64_t page, struct bytes *out)
{
	uint64_t start = chunks.at;

	for (uint64_t left = take(&chunks, 4); left; left--)
		if (unpack_block(&chunks, out) % page)
			die("a chunk holds part of a page");
	/* Some versions of trace-cmd count the word that holds the number of chunks. */
	if (chunks.at - start != size && chunks.at - start != size + 4)
		die("the chunks at %" PRIu64 " are not of the listed size", start);
}

static void copy_cpus(struct reader option, struct bytes *out)
{
	bool is_compressed = take_section(&option, OPTION_BUFFER).is_compressed;
	uint64_t page;

	take_string(&option);
	put_string(out, take_string(&option));
	page = take(&option, 4);
	if (!page)
		die("the pages have no size");
	for (uint64_t left = take(&option, 4); left; left--) {
		uint64_t cpu = take(&option, 4), offset = take(&option, 8), size = take(&option, 8);

		put_text(out, "\ncpu %" PRIu64 "\n", cpu);
		if (size && is_compressed)
			unpack_chunks((struct reader){ option.file, offset }, size, page, out);
		else if (size)
			put_data(out, bytes_at(option.file, offset, size), size);
	}
}

static void copy_options(struct section options, struct bytes *out)
{
	struct reader *reader = &options.body;

	if (options.is_compressed)
		die("the options are compressed");
	for (uint64_t id = take(reader, 2); id; id = take(reader, 2)) {
		uint64_t size = take(reader, 4);
		struct reader option = *reader;

		put_text(out, "\noption %" PRIu64 "\n", id);
		if (id == OPTION_BUFFER)
			copy_cpus(option, out);
		else if (id >= FIRST_METADATA && id <= LAST_METADATA)
			copy_metadata(take_section(&option, id), out);
		else
			put_data(out, bytes_at(option.file, option.at, size), size);
		reader->at += size;
	}
}

int main(void)
{
	struct bytes file = read_standard_input(), out = { 0 };
	struct reader header = { &file, 0 };

	if (strcmp(take_string(&header), "\027\010Dtracing7") != 0)
		die("this is not a trace.dat of version 7");
	file.big_endian = take(&header, 1);
	put_number(&out, take(&header, 1), 1);
	put_number(&out, take(&header, 4), 4);
	/* The name of the compression, and its version. */
	take_string(&header);
	take_string(&header);
	copy_options(take_section(&header, 0), &out);
	write_standard_output(&out);
	free_bytes(&out);
	free_bytes(&file);
	return EXIT_SUCCESS;
}
