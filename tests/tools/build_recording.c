// SPDX-License-Identifier: MIT
/* Turns the script on standard input into a perf.data on standard output. See README.md. */
#include <stdlib.h>
#include <string.h>

#include "recording.h"

#define BUILD_ID_SIZE 20
#define MISC_KERNEL_WITH_SIZE 0x8001
#define NAME_ALIGNMENT 64

static void set_string_feature(struct recording *rec, enum feature id, const char *key,
			       const char *fallback)
{
	struct bytes text = { 0 };

	put_string(&text, line_text(&rec->machine, key, fallback));
	pad_to(&text, NAME_ALIGNMENT);
	put_number(&rec->features[id], text.size, 4);
	put_bytes(&rec->features[id], &text);
	free_bytes(&text);
}

static void start_recording(struct recording *rec)
{
	struct line *line = &rec->machine;

	if (strcmp(line_word(line, 0), "machine") != 0)
		die("a script starts with `machine`");
	rec->big_endian = line_flag(line, "big");
	rec->long_size = line_number(line, "bits", 64) / 8;
	rec->cpus = line_number(line, "cpus", 4);
	rec->first_id = line_number(line, "first_id", 0);
	rec->data = new_bytes(rec);
	for (size_t id = 0; id < FEATURE_COUNT; id++)
		rec->features[id] = new_bytes(rec);
	set_string_feature(rec, FEATURE_HOST, "host", "board");
	set_string_feature(rec, FEATURE_RELEASE, "release", "6.1.0-test");
	set_string_feature(rec, FEATURE_VERSION, "perf", "6.1.1");
	set_string_feature(rec, FEATURE_ARCHITECTURE, "architecture", "x86_64");
	if (!line_flag(line, "no_cpu_count")) {
		put_number(&rec->features[FEATURE_CPUS], rec->cpus, 4);
		put_number(&rec->features[FEATURE_CPUS], line_number(line, "online", rec->cpus), 4);
	}
	if (*line_text(line, "option", "")) {
		put_number(&rec->features[FEATURE_COMMAND_LINE], 1, 4);
		set_string_feature(rec, FEATURE_COMMAND_LINE, "option", "");
	}
	if (line_flag(line, "directory"))
		put_number(&rec->features[FEATURE_DIRECTORY], 1, 8);
	/* Version, zstd, level, ratio and the size of perf's buffers. */
	if (line_flag(line, "compressed"))
		put_list(&rec->features[FEATURE_COMPRESSED], "0,1,1,4,528384", 4);
}

static void add_build_id(struct recording *rec, struct line *line)
{
	const char *hex = line_word(line, 1);
	struct bytes body = new_bytes(rec);

	if (strlen(hex) != (size_t)2 * BUILD_ID_SIZE)
		die("a build id has %d bytes", BUILD_ID_SIZE);
	put_number(&body, UINT32_MAX, 4);
	for (; *hex; hex += 2) {
		const char digits[] = { hex[0], hex[1], '\0' };

		put_number(&body, strtoul(digits, NULL, 16), 1);
	}
	put_number(&body, BUILD_ID_SIZE, 1);
	put_zeros(&body, 3);
	put_string(&body, line_text(line, "path", "[kernel.kallsyms]"));
	pad_to(&body, 4);
	put_record(&rec->features[FEATURE_BUILD_ID], 0, MISC_KERNEL_WITH_SIZE, &body);
}

static void add_clock(struct recording *rec, struct line *line)
{
	struct bytes *data = &rec->features[FEATURE_CLOCK_DATA];

	rec->clock_id = line_number(line, "id", 1);
	put_number(&rec->features[FEATURE_CLOCK_RESOLUTION], 1, 8);
	put_number(data, 1, 4);
	put_number(data, rec->clock_id, 4);
	put_number(data, line_number(line, "wall", 0), 8);
	put_number(data, line_number(line, "time", 0), 8);
}

static void add_feature(struct recording *rec, struct line *line)
{
	put_zeros(&rec->features[line_number(line, "id", 0) % FEATURE_COUNT],
		  line_number(line, "length", 8));
}

static void add_kallsyms(struct recording *rec, struct line *line)
{
	put_text(&rec->kallsyms, "%s\n", line_word(line, 1));
}

static void add_printk(struct recording *rec, struct line *line)
{
	put_text(&rec->printk, "%s\n", line_word(line, 1));
}

/* The attrs in this feature are left empty, since readers take them from the header. */
static void add_event_names(struct recording *rec, struct line *line)
{
	struct bytes *names = &rec->features[FEATURE_EVENT_NAMES];

	(void)line;
	put_number(names, rec->event_count, 4);
	put_number(names, 0, 4);
	for (size_t i = 0; i < rec->event_count; i++) {
		put_number(names, 0, 4);
		put_number(names, strlen(rec->events[i].name) + 1, 4);
		put_string(names, rec->events[i].name);
	}
}

static void keep_plain(struct recording *rec, struct line *line)
{
	(void)line;
	rec->packed_size = rec->data.size;
}

static void start_next_part(struct recording *rec, struct line *line)
{
	(void)line;
	rec->data.size = rec->packed_size = 0;
}

static void obey(struct recording *rec, struct line *line)
{
	static const struct {
		const char *verb;
		void (*obey)(struct recording *rec, struct line *line);
	} verbs[] = {
		{ "event", add_event },           { "field", add_field },
		{ "build_id", add_build_id },     { "clock", add_clock },
		{ "feature", add_feature },       { "kallsyms", add_kallsyms },
		{ "printk", add_printk },         { "pack", pack_records },
		{ "plain", keep_plain },          { "event_names", add_event_names },
		{ "next_part", start_next_part },
	};
	const char *verb = line_word(line, 0);

	for (size_t i = 0; i < COUNT_OF(verbs); i++) {
		if (strcmp(verb, verbs[i].verb) == 0) {
			verbs[i].obey(rec, line);
			return;
		}
	}
	if (!add_record(rec, line))
		die("there is no verb `%s`", verb);
}

static void free_recording(struct recording *rec)
{
	for (size_t i = 0; i < rec->event_count; i++)
		free_bytes(&rec->events[i].field_lines);
	for (size_t id = 0; id < FEATURE_COUNT; id++)
		free_bytes(&rec->features[id]);
	free_bytes(&rec->data);
	free_bytes(&rec->unflushed);
	ZSTD_freeCCtx(rec->packer);
}

int main(void)
{
	struct bytes script = read_standard_input(), out;
	char *rest = (char *)script.data;
	struct recording rec = { 0 };

	line_parse(&rec.machine, strsep(&rest, "\n"));
	start_recording(&rec);
	while (rest) {
		struct line line;

		line_parse(&line, strsep(&rest, "\n"));
		if (line.count)
			obey(&rec, &line);
		line_finish(&line);
	}
	out = new_bytes(&rec);
	put_recording(&rec, &out);
	line_finish(&rec.machine);
	write_standard_output(&out);
	free_bytes(&out);
	free_recording(&rec);
	free_bytes(&script);
	return EXIT_SUCCESS;
}
