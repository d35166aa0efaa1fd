// SPDX-License-Identifier: MIT
/*
 * seeds FOLDER RECORDING...
 *
 * Writes seeds for each target into FOLDER/TARGET. Recordings are cut down to a few records of
 * each kind, since a mutation of a large input is slow and seldom hits what matters. Those whose
 * names start with "part-" also make one trace together.
 */
#include <stdio.h>
#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>

#include "../harness/harness.h"
#include "base/text.h"
#include "inputs.h"
#include "perf/abi.h"

#define PIPE_HEADER_SIZE 16
#define HEADER_SIZE 104
#define DATA_SECTION_AT 40
#define BITMAP_AT 72
#define MMAP2_PATH_AT 72
#define SMALL_RECORDING KIB(4)
#define KERNEL UINT64_C(0xffffffff81000000)
#define MODULES UINT64_C(0xffffffffc0000000)

static const char symbols[] = "0000000000000000 A fixed_percpu_data\n"
			      "ffffffff81000000 T _text\n"
			      "ffffffff81000000 T _stext\n"
			      "ffffffff81100000 t schedule\n"
			      "ffffffff81800000 W weak\n"
			      "                 U undefined\n"
			      "ffffffff82000000 D _end\n"
			      "ffffffffc0000010 t start_xmit\t[virtio_net]\n"
			      "ffffffffc0001000 d table\t[virtio_net]\n"
			      "ffffffffc0100000 T ext4_sync\t[ext4]\n";

static const char intricate_format[] =
	"name: intricate\nID: 7\nformat:\n"
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
	"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
	"\tfield:u32 count;\toffset:8;\tsize:4;\tsigned:0;\n"
	"\tfield:u32 sums[2 * 4];\toffset:12;\tsize:32;\tsigned:0;\n"
	"\tfield:__rel_loc char[] text;\toffset:44;\tsize:4;\tsigned:0;\n"
	"\tfield:__data_loc cpumask_t cpus;\toffset:48;\tsize:4;\tsigned:0;\n"
	"\tfield:__attribute__((user)) void * rest[];\toffset:56;\tsize:0;\tsigned:0;\n\n"
	"print fmt: \"%u %4u %.*s %s %s\", REC->count ? REC->sums[0] / REC->count : 0, "
	"REC->sums[1] % (u32)REC->count, 2, __get_rel_str(text), __get_cpumask(cpus), "
	"__print_array(REC->sums, 8, sizeof(int))\n";

static const char mangled_jit_map[] =
	"0x1000 0x40 _ZN6shapes5TotalINS_6CircleEEEdRKSt6vectorIT_SaIS3_EE\n"
	"1020 100 _ZN4core3fmt5write17h0123456789abcdefE.llvm.42\r\n"
	"1100 10 _RINvNtCs1234_4core3mem4swapRShEB4_\n"
	"ffffffffffffff00 80 caf\xc3\xa9 \x1b[2J \xff\n";

struct seeder {
	const char *folder;
	unsigned int count;
	bool big_endian;
	uint32_t packing;      /* the type of record to put the kernel's records in, or 0 */
	struct buffer samples; /* those that the last cut kept */
	bool keeps_all;
	unsigned int root; /* the choice of a --symfs */
	/* The processes that run a program of the fixtures, whose frames can be named. */
	struct demo {
		uint8_t pid[4];
		unsigned int samples;
	} demos[16];
	size_t demo_count;
};

static void save_seed(struct seeder *seeder, const char *target, struct span bytes)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s/%04u", seeder->folder, target, seeder->count++);
	save_file(path, bytes);
}

static void put_span(struct buffer *out, struct span bytes)
{
	buffer_put(out, bytes.data, bytes.size);
}

/* Both wrappers store the bytes as they are, so that a mutation reaches what is inside. */
static void put_zstd(struct buffer *out, struct span bytes, bool ends)
{
	uint8_t header[] = { 0x28, 0xb5, 0x2f, 0xfd, 0, 0x38, 0, 0, 0 };

	store_number(header + 6, bytes.size << 3 | ends, 3, false);
	buffer_put(out, header, sizeof(header));
	put_span(out, bytes);
}

static void put_gzip(struct buffer *out, struct span bytes)
{
	z_stream stream = { .next_in = bytes.data, .avail_in = (unsigned int)bytes.size };

	REQUIRE(deflateInit2(&stream, 0, Z_DEFLATED, MAX_WBITS + 16, 8, 0) == Z_OK);
	stream.avail_out = (unsigned int)deflateBound(&stream, bytes.size);
	stream.next_out = buffer_reserve(out, stream.avail_out);
	REQUIRE(deflate(&stream, Z_FINISH) == Z_STREAM_END);
	out->size += stream.total_out;
	deflateEnd(&stream);
}

static void put_packed(const struct seeder *seeder, struct buffer *out, struct span records)
{
	size_t start = out->size;

	buffer_put_number(out, seeder->packing, 4);
	buffer_put_zeros(out, seeder->packing == RECORD_COMPRESSED2 ? 12 : 4);
	put_zstd(out, records, false);
	if (seeder->packing == RECORD_COMPRESSED2) {
		buffer_patch_number(out, start + 8, out->size - start - 16, 8);
		buffer_put_zeros(out, (start - out->size) % 8);
	}
	buffer_patch_number(out, start + 6, out->size - start, 2);
}

static void save_formats(struct seeder *seeder, struct cursor *cursor)
{
	for (uint32_t count = cursor_u32(cursor); count; count--)
		save_seed(seeder, "formats", cursor_take(cursor, cursor_u64(cursor)));
}

/* Keeps all but most of the printk formats. */
static void cut_tracing_data(struct seeder *seeder, struct buffer *out, struct span data)
{
	struct cursor cursor = cursor_over(data, seeder->big_endian);
	size_t start = out->size;
	struct span printk;

	cursor_string(&cursor);
	cursor_take(&cursor, 6);
	for (int header = 0; header < 2; header++) {
		cursor_string(&cursor);
		cursor_take(&cursor, cursor_u64(&cursor));
	}
	save_formats(seeder, &cursor);
	for (uint32_t systems = cursor_u32(&cursor); systems; systems--) {
		cursor_string(&cursor);
		save_formats(seeder, &cursor);
	}
	cursor_take(&cursor, cursor_u32(&cursor));
	buffer_put(out, data.data, data.size - cursor.rest.size);
	printk = cursor_take(&cursor, cursor_u32(&cursor));
	REQUIRE(!cursor.overrun);
	printk.size = MIN(printk.size, 64);
	buffer_put_number(out, printk.size, 4);
	put_span(out, printk);
	buffer_put_zeros(out, 8 + (start - out->size - 8) % 8);
	save_seed(seeder, "formats", (struct span){ out->data + start, out->size - start });
}

static bool is_worth_keeping(uint32_t type, size_t size, unsigned int seen, size_t samples_size)
{
	if (type == RECORD_SAMPLE)
		return seen < 3 || (seen % 16 < 2 && samples_size < KIB(3));
	if (type == RECORD_SWITCH || type == RECORD_SWITCH_CPU_WIDE)
		return seen < 24;
	if (type == RECORD_FEATURE)
		return size < 128;
	if (type == RECORD_COMPRESSED || type == RECORD_COMPRESSED2)
		return !seen && size < KIB(16);
	return type == RECORD_ATTR || type == RECORD_ID_INDEX || (seen < 4 && size < 512);
}

/* A pid is the first field of a map's record, and one of the first three of a sample. */
static bool is_of_demo(struct seeder *seeder, uint32_t type, struct span record)
{
	struct span path = record;

	if (type == RECORD_MMAP2) {
		span_advance(&path, MMAP2_PATH_AT);
		if (!text_take_prefix(&path, "/opt/demo/"))
			return text_take_prefix(&path, "//anon") ||
			       text_take_prefix(&path, "[vdso]");
		if (seeder->demo_count < ARRAY_SIZE(seeder->demos))
			memcpy(seeder->demos[seeder->demo_count++].pid,
			       record.data + RECORD_HEADER_SIZE, 4);
		return true;
	}
	for (size_t i = 0; type == RECORD_SAMPLE && i < seeder->demo_count; i++) {
		struct demo *demo = &seeder->demos[i];

		if (memmem(record.data, MIN(record.size, 32), demo->pid, sizeof(demo->pid)))
			return demo->samples++ % 4 == 0 && demo->samples < 16;
	}
	return false;
}

static void cut_records(struct seeder *seeder, struct buffer *out, struct span records)
{
	struct cursor cursor = cursor_over(records, seeder->big_endian);
	unsigned int seen[RECORD_LAST_KNOWN_OF_TOOL + 1] = { 0 };
	struct buffer packed = { 0 };

	seeder->samples.size = 0;
	seeder->demo_count = 0;
	memset(seeder->demos, 0, sizeof(seeder->demos));
	while (cursor.rest.size >= RECORD_HEADER_SIZE) {
		uint32_t type = load32(cursor.rest.data, cursor.big_endian);
		struct span record =
			cursor_take(&cursor, load16(cursor.rest.data + 6, cursor.big_endian));

		REQUIRE(record.size && type < ARRAY_SIZE(seen));
		if (type == RECORD_TRACING_DATA) {
			uint32_t size = load32(record.data + 8, cursor.big_endian);
			size_t start = out->size + record.size;

			put_span(out, record);
			cut_tracing_data(seeder, out, cursor_take(&cursor, size));
			buffer_patch_number(out, start - record.size + 8, out->size - start, 4);
		} else if (seeder->keeps_all || is_of_demo(seeder, type, record) ||
			   is_worth_keeping(type, record.size, seen[type]++,
					    seeder->samples.size)) {
			put_span(seeder->packing && type < RECORD_FIRST_OF_TOOL ? &packed : out,
				 record);
			if (type == RECORD_SAMPLE)
				put_span(&seeder->samples, record);
		}
	}
	if (packed.size)
		put_packed(seeder, out, buffer_span(&packed));
	buffer_free(&packed);
}

static struct span take_section(struct cursor *cursor, struct span file)
{
	uint64_t offset = cursor_u64(cursor), size = cursor_u64(cursor);

	REQUIRE(offset + size <= file.size);
	return (struct span){ file.data + offset, (size_t)size };
}

static void cut_file(struct seeder *seeder, struct buffer *out, struct span file)
{
	struct cursor cursor = cursor_over(file, seeder->big_endian);
	size_t start, table, features = 0;
	struct span data;

	cursor_take(&cursor, DATA_SECTION_AT);
	data = take_section(&cursor, file);
	start = (size_t)(data.data - file.data);
	buffer_put(out, file.data, start);
	cut_records(seeder, out, data);
	buffer_patch_number(out, DATA_SECTION_AT + 8, out->size - start, 8);
	for (size_t i = BITMAP_AT; i < HEADER_SIZE; i++)
		features += (size_t)__builtin_popcount(file.data[i]);
	table = out->size;
	buffer_put_zeros(out, 16 * features);
	cursor.rest = (struct span){ data.data + data.size, 16 * features };
	for (; cursor.rest.size; table += 16) {
		struct span feature = take_section(&cursor, file);

		start = out->size;
		if (span_starts_with(feature, "\x17\x08\x44tracing", 10))
			cut_tracing_data(seeder, out, feature);
		else if (feature.size < KIB(2))
			put_span(out, feature);
		buffer_patch_number(out, table, start, 8);
		buffer_patch_number(out, table + 8, out->size - start, 8);
	}
}

static bool is_pipe(struct span file)
{
	return load64(file.data + 8, file.data[0] != 'P') == PIPE_HEADER_SIZE;
}

static struct buffer cut_recording(struct seeder *seeder, struct span file, uint32_t packing)
{
	struct buffer out = { .big_endian = file.data[0] != 'P' };

	seeder->big_endian = out.big_endian;
	seeder->packing = packing;
	if (!is_pipe(file)) {
		cut_file(seeder, &out, file);
		return out;
	}
	buffer_put(&out, file.data, PIPE_HEADER_SIZE);
	span_advance(&file, PIPE_HEADER_SIZE);
	cut_records(seeder, &out, file);
	return out;
}

static void save_conversion(struct seeder *seeder, unsigned int choices,
			    const struct buffer files[FILE_COUNT])
{
	struct buffer seed = { 0 };

	buffer_put_number(&seed, choices | seeder->root << ROOT_SHIFT, CHOICE_BYTES);
	for (size_t i = 0; i < FILE_COUNT; i++) {
		buffer_put_text(&seed, i ? FILE_SEPARATOR : "");
		put_span(&seed, buffer_span(&files[i]));
	}
	save_seed(seeder, "conversion", buffer_span(&seed));
	buffer_free(&seed);
}

static void add_data_files(struct seeder *seeder, const char *path, struct buffer *files)
{
	for (int i = 0; i < 2 && strcmp(base_name(path), "data") == 0; i++) {
		char name[PATH_MAX];
		struct buffer records;

		snprintf(name, sizeof(name), "%s.%d", path, i);
		records = load_file(name);
		cut_records(seeder, &files[FILE_DATA_0 + i], buffer_span(&records));
		buffer_free(&records);
	}
}

/* Makes the recording into one of a few other forms, which take turns. */
static void vary(struct seeder *seeder, struct span file, unsigned int turn, struct buffer *files)
{
	struct buffer *recording = &files[FILE_RECORDING], plain = *recording;

	*recording = (struct buffer){ 0 };
	if (turn % 5 == 0) {
		put_gzip(recording, buffer_span(&plain));
	} else if (turn % 5 == 1) {
		put_zstd(recording, buffer_span(&plain), true);
	} else if (turn % 5 < 4) {
		*recording = cut_recording(seeder, file,
					   turn % 2 ? RECORD_COMPRESSED : RECORD_COMPRESSED2);
	} else {
		/* As a killed perf leaves it, with the whole one to lend its formats. */
		*recording = cut_recording(seeder, file, 0);
		put_span(&files[FILE_LENDER], buffer_span(&plain));
		if (!is_pipe(file)) {
			recording->size =
				load64(plain.data + DATA_SECTION_AT, plain.big_endian) +
				load64(plain.data + DATA_SECTION_AT + 8, plain.big_endian);
			buffer_patch_number(recording, DATA_SECTION_AT + 8, 0, 8);
		}
	}
	buffer_free(&plain);
}

static void put_record(struct buffer *out, uint32_t type, uint16_t misc, struct buffer *body)
{
	buffer_put_zeros(body, -body->size % 8);
	buffer_put_number(out, type, 4);
	buffer_put_number(out, misc, 2);
	buffer_put_number(out, RECORD_HEADER_SIZE + body->size, 2);
	put_span(out, buffer_span(body));
	body->size = 0;
}

/* No fixture has these, and mutations take too long to invent them. */
static void put_rare_records(struct buffer *out)
{
	static const char meta_info[] = "simpleperf_version\0one\0system_wide_collection\0false\0"
					"record_stat\0userspace_lost_samples=3,other=4";
	struct buffer body = { .big_endian = out->big_endian }, piece = body;

	buffer_put_number(&body, MODULES, 8);
	buffer_put_number(&body, 64, 4);
	buffer_put_zeros(&body, 4);
	buffer_put_string(&body, "bpf_prog_1");
	put_record(out, RECORD_KSYMBOL, 0, &body);
	buffer_put_number(&body, 5, 8);
	put_record(out, RECORD_LOST_SAMPLES, MISC_LOST_TO_BPF, &body);
	buffer_put_number(&body, SIMPLEPERF_FEATURE_META_INFO, 8);
	buffer_put(&body, meta_info, sizeof(meta_info));
	put_record(out, RECORD_FEATURE, 0, &body);
	buffer_put_number(&body, 1, 8);
	buffer_put_zeros(&body, 16);
	put_record(out, SIMPLEPERF_EVENT_IDS, 0, &body);
	buffer_put_number(&body, strlen(symbols), 4);
	buffer_put_text(&body, symbols);
	put_record(&piece, SIMPLEPERF_KALLSYMS, 0, &body);
	put_record(out, SIMPLEPERF_SPLIT, 0, &piece);
	put_record(out, SIMPLEPERF_SPLIT_END, 0, &piece);
	buffer_free(&body);
	buffer_free(&piece);
}

/* simpleperf's two forms of the symbols of "/stored", which has one function at 0x1000. */
static void put_stored_symbols(struct buffer *out, bool as_protobuf)
{
	static const char message[] =
		"\x0a\x07/stored\x10\x02\x18\x80\x20"
		"\x22\x0b\x08\x80\x20\x10\x40\x1a\x04main\x32\x03\x08\x80\x20";
	struct buffer body = { .big_endian = out->big_endian };

	buffer_put_number(&body, as_protobuf ? SIMPLEPERF_FEATURE_FILE2 : SIMPLEPERF_FEATURE_FILE,
			  8);
	buffer_put_zeros(&body, 4);
	if (as_protobuf) {
		buffer_put_text(&body, message);
	} else {
		buffer_put_string(&body, "/stored");
		buffer_put_number(&body, 2, 4);
		buffer_put_number(&body, 0x1000, 8);
		buffer_put_number(&body, 1, 4);
		buffer_put_number(&body, 0x1000, 8);
		buffer_put_number(&body, 0x40, 4);
		buffer_put_string(&body, "main");
		buffer_put_number(&body, 0x1000, 8);
	}
	buffer_patch_number(&body, 8, body.size - 12, 4);
	put_record(out, RECORD_FEATURE, 0, &body);
	buffer_free(&body);
}

/* The pipe form has no offsets, so records can simply be added to it. */
static void seed_from_pipe(struct seeder *seeder, struct buffer *files)
{
	put_stored_symbols(&files[FILE_RECORDING], true);
	save_conversion(seeder, CHOOSE_SAMPLES, files);
	put_stored_symbols(&files[FILE_RECORDING], false);
	put_rare_records(&files[FILE_RECORDING]);
	buffer_put(&files[FILE_REPEATED], seeder->samples.data, seeder->samples.size);
	save_conversion(seeder, CHOOSE_SALVAGE | CHOOSE_JOBS, files);
	files[FILE_REPEATED].size = 0;
}

static unsigned int root_of(const char *path)
{
	size_t folder_size = (size_t)(base_name(path) - path);

	for (unsigned int i = 0; i < ARRAY_SIZE(program_roots); i++)
		if (strncmp(path, program_roots[i], folder_size) == 0)
			return i;
	return 0;
}

static void seed_with_names(struct seeder *seeder, unsigned int turn, const struct buffer *files)
{
	static const unsigned int filters[] = { CHOOSE_PROCESSES, CHOOSE_NAMES,
						CHOOSE_NO_SWITCHES };

	save_conversion(seeder, CHOOSE_SAMPLES | CHOOSE_STACK_ROWS | CHOOSE_SOURCE_LINES, files);
	save_conversion(seeder, CHOOSE_SAMPLES | CHOOSE_PERFETTO | CHOOSE_SOURCE_LINES, files);
	save_conversion(seeder, CHOOSE_WAITS | CHOOSE_KERNELSHARK, files);
	save_conversion(seeder, CHOOSE_SAMPLES | filters[turn % ARRAY_SIZE(filters)], files);
}

static void seed_from(struct seeder *seeder, const char *path, unsigned int turn)
{
	struct buffer file = load_file(path), files[FILE_COUNT] = { 0 };

	seeder->keeps_all = file.size < SMALL_RECORDING;
	seeder->root = root_of(path);
	files[FILE_RECORDING] = cut_recording(seeder, buffer_span(&file), 0);
	if (seeder->keeps_all || strstr(path, "/programs/"))
		seed_with_names(seeder, turn, files);
	add_data_files(seeder, path, files);
	save_conversion(seeder, CHOOSE_PERFETTO | CHOOSE_SALVAGE, files);
	if (is_pipe(buffer_span(&file)))
		seed_from_pipe(seeder, files);
	buffer_put_text(&files[FILE_KALLSYMS], symbols);
	save_conversion(seeder, turn % 4 | CHOOSE_SAMPLES | CHOOSE_SALVAGE, files);
	files[FILE_KALLSYMS].size = 0;
	vary(seeder, buffer_span(&file), turn, files);
	save_conversion(seeder, (unsigned int)CHOOSE_PIPE << turn % 11, files);
	for (size_t i = 0; i < FILE_COUNT; i++)
		buffer_free(&files[i]);
	buffer_free(&file);
}

static void seed_from_parts(struct seeder *seeder, char **paths)
{
	static const enum input_file places[] = { FILE_THIRD, FILE_RECORDING, FILE_SECOND };
	struct buffer files[FILE_COUNT] = { 0 };
	size_t count = 0;

	for (; *paths; paths++)
		if (strncmp(base_name(*paths), "part-", 5) == 0 && count < ARRAY_SIZE(places))
			files[places[count++]] = load_file(*paths);
	REQUIRE(count == ARRAY_SIZE(places));
	seeder->root = 0;
	for (unsigned int turn = 0; turn < 3; turn++)
		seed_with_names(seeder, turn, files);
	save_conversion(seeder, CHOOSE_SALVAGE | CHOOSE_PIPE, files);
	for (size_t i = 0; i < FILE_COUNT; i++)
		buffer_free(&files[i]);
}

static void seed_kallsyms(struct seeder *seeder, uint64_t flags, bool gzip)
{
	struct kernel_choices choices = {
		.anchor_address = KERNEL + MIB(2),
		.length = MIB(12),
		.regions = { { MODULES + MIB(4), KIB(8) },
			     { MODULES + MIB(1), KIB(8) },
			     { MODULES + MIB(8), 64 },
			     { MODULES + MIB(8) + 64, 64 } },
		.flags = flags,
	};
	struct buffer seed = { 0 };

	buffer_put(&seed, &choices, sizeof(choices));
	if (gzip) {
		put_gzip(&seed, span_of(symbols));
	} else {
		buffer_put_text(&seed, symbols);
		buffer_put_text(&seed, "ffffffff81c00000 T _etext\n");
	}
	save_seed(seeder, "kallsyms", buffer_span(&seed));
	buffer_free(&seed);
}

/* Words that point into the stack take turns with words that point into the code. */
static void seed_unwind(struct seeder *seeder, unsigned int turn)
{
	struct buffer seed = { 0 };

	buffer_put_number(&seed, turn, 1);
	buffer_put_zeros(&seed, 1 + 8);
	for (unsigned int i = 0; i < 96; i++) {
		bool is_code = (i + turn / 4) % 2;

		buffer_put_number(&seed, is_code ? WORD_IN_CODE : WORD_IN_STACK, 1);
		buffer_put_number(&seed, is_code ? 37 * (i + 5 * turn) : i, is_code ? 2 : 1);
	}
	save_seed(seeder, "unwind", buffer_span(&seed));
	buffer_free(&seed);
}

int main(int argc, char **argv)
{
	struct seeder seeder = { 0 };

	REQUIRE(argc > 2);
	seeder.folder = argv[1];
	for (int i = 2; i < argc; i++)
		seed_from(&seeder, argv[i], (unsigned int)i);
	seed_from_parts(&seeder, argv + 2);
	for (unsigned int i = 0; i < 8; i++)
		seed_kallsyms(&seeder, i % 4, i >= 4);
	save_seed(&seeder, "formats", span_of(intricate_format));
	save_seed(&seeder, "jit_map", span_of(mangled_jit_map));
	for (unsigned int i = 0; i < 32; i++)
		seed_unwind(&seeder, i);
	buffer_free(&seeder.samples);
	return 0;
}
