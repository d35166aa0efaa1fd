// SPDX-License-Identifier: MIT
/*
 * The parser is our own since getopt_long() accepts abbreviations: a script that used one would
 * break on the day that a new option made it ambiguous.
 */
#include "cli/options.h"

#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/report.h"
#include "convert/writers.h"

#define HELP_COLUMN 33

struct parser {
	struct context *ctx;
	struct options *options;
	char **next;
	char **end;
};

static int apply(struct parser *parser, const struct option_entry *entry, const char *value)
{
	struct options *options = parser->options;

	if (entry->value_name && !value && parser->next == parser->end)
		return fail(parser->ctx, ERROR_USAGE, "--%s needs a value: %s", entry->name,
			    entry->value_name);
	if (entry->value_name && !value)
		value = *parser->next++;
	if (!entry->value_name && value)
		return fail(parser->ctx, ERROR_USAGE, "--%s takes no value", entry->name);
	if (entry->needs)
		options->writer_options[__builtin_ctz(entry->needs)] = entry;
	if (!entry->take) {
		*(bool *)((char *)options + entry->flag_offset) = !entry->clears;
		return 0;
	}
	if (entry->take(parser->ctx, options, value) == 0)
		return 0;
	error_prepend(parser->ctx, "--%s '%.200s': ", entry->name, value ? value : "");
	return -1;
}

static int parse_long(struct parser *parser, const char *word)
{
	const char *equals = strchr(word, '=');
	struct span name = { (const uint8_t *)word, strcspn(word, "=") };

	for (const struct option_entry *entry = option_table; entry->name; entry++)
		if (span_equals(name, entry->name))
			return apply(parser, entry, equals ? equals + 1 : NULL);
	return fail(parser->ctx, ERROR_USAGE, "unknown option --%.200s", word);
}

static int parse_letters(struct parser *parser, const char *letters)
{
	for (; *letters; letters++) {
		const struct option_entry *entry = option_table;

		while (entry->name && entry->letter != *letters)
			entry++;
		if (!entry->name)
			return fail(parser->ctx, ERROR_USAGE, "unknown option -%c", *letters);
		if (entry->value_name)
			return apply(parser, entry, letters[1] ? letters + 1 : NULL);
		if (apply(parser, entry, NULL) < 0)
			return -1;
	}
	return 0;
}

static int parse_words(struct parser *parser)
{
	bool options_ended = false;
	int status = 0;

	while (status == 0 && parser->next < parser->end) {
		const char *word = *parser->next++;

		if (!options_ended && strcmp(word, "--") == 0)
			options_ended = true;
		else if (!options_ended && word[0] == '-' && word[1])
			status = word[1] == '-' ? parse_long(parser, word + 2)
						: parse_letters(parser, word + 1);
		else if (!*word)
			status = fail(parser->ctx, ERROR_USAGE, "a file's name is empty");
		else
			status = array_push(parser->ctx, &parser->options->operands, word);
	}
	return status;
}

/* They are INPUT and OUTPUT, unless -i or -o is given: then each is an INPUT. */
static int assign_operands(struct context *ctx, struct options *options)
{
	struct conversion_options *conversion = &options->conversion;
	size_t inputs = options->operands.count, from_standard_input = 0;

	if (!conversion->output && !conversion->inputs.count && inputs > 2)
		return fail(ctx, ERROR_USAGE,
			    "'%.200s' is one name too many; give one INPUT and one OUTPUT, or for "
			    "several recordings `" PROGRAM_NAME " -o OUTPUT INPUT...`",
			    options->operands.items[2]);
	if (!conversion->output && !conversion->inputs.count && inputs == 2)
		conversion->output = options->operands.items[--inputs];
	for (size_t i = 0; i < inputs; i++)
		if (array_push(ctx, &conversion->inputs, options->operands.items[i]) < 0)
			return -1;
	for (size_t i = 0; i < conversion->inputs.count; i++)
		if (strcmp(conversion->inputs.items[i], "-") == 0 && from_standard_input++)
			return fail(ctx, ERROR_USAGE, "standard input can be read only once");
	if (!conversion->output)
		conversion->output = "trace.dat";
	return conversion->inputs.count ? 0 : array_push(ctx, &conversion->inputs, "perf.data");
}

static int check_writer_options(struct context *ctx, const struct options *options)
{
	const struct writer_type *chosen = options->conversion.writer_type;

	for (size_t i = 0; i < WRITER_OPTION_COUNT; i++) {
		const struct option_entry *entry = options->writer_options[i];
		const struct writer_type *taker;

		if (!entry || (chosen->takes & entry->needs))
			continue;
		taker = writer_type_taking(entry->needs);
		return fail(ctx, ERROR_USAGE,
			    "--%s is for %s, and means nothing to %s; drop it, or add --format %s",
			    entry->name, taker->title, chosen->title, taker->name);
	}
	return 0;
}

static int check_waits_path(struct context *ctx, const struct options *options, size_t index)
{
	const char *path = options->waits.items[index];
	bool is_taken = options->summary && output_paths_collide(path, options->summary);

	for (size_t i = 0; i < index; i++)
		is_taken |= output_paths_collide(path, options->waits.items[i]);
	if (is_taken)
		return fail(ctx, ERROR_USAGE,
			    "--waits %.200s also takes the summary or another report; name another "
			    "file",
			    path);
	return report_check_path(ctx, &options->conversion, "--waits", path);
}

static int check_combination(struct context *ctx, const struct options *options)
{
	const struct conversion_options *conversion = &options->conversion;

	if (check_writer_options(ctx, options) < 0)
		return -1;
	if (conversion->writer.file_version == 6 && conversion->writer.compression.kind)
		return fail(ctx, ERROR_USAGE,
			    "--file-version 6 has no --compression; drop one of them");
	for (size_t i = 0; i < options->waits.count; i++)
		if (check_waits_path(ctx, options, i) < 0)
			return -1;
	return options->summary ? report_check_path(ctx, conversion, "--summary", options->summary)
				: 0;
}

static unsigned int available_cpus(void)
{
	cpu_set_t cpus;

	if (sched_getaffinity(0, sizeof(cpus), &cpus) == 0)
		return (unsigned int)CPU_COUNT(&cpus);
	return (unsigned int)MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);
}

int options_parse(struct context *ctx, struct options *options, int argc, char **argv)
{
	struct parser parser = { ctx, options, argv + (argc > 0), argv + argc };
	struct conversion_options *conversion = &options->conversion;

	*options = (struct options){ .conversion = {
					     .jobs = available_cpus(),
					     .kallsyms = "auto",
					     .dso.symfs = "auto",
					     .recording = { .stacks = true, .switches = true },
					     .writer.file_version = 7,
				     } };
	if (parse_words(&parser) < 0 || assign_operands(ctx, options) < 0)
		return -1;
	if (!conversion->writer_type)
		conversion->writer_type = writer_type_for_output(conversion->output);
	conversion->writer.salvage = conversion->recording.salvage;
	return options->help || options->version ? 0 : check_combination(ctx, options);
}

void options_print_help(FILE *out)
{
	fputs("Usage: " PROGRAM_NAME " [OPTION...] [INPUT [OUTPUT]]\n"
	      "  or:  " PROGRAM_NAME " [OPTION...] -o OUTPUT INPUT...\n"
	      "Convert perf recordings into a trace for trace-cmd, KernelShark or Perfetto.\n"
	      "INPUT defaults to perf.data and OUTPUT to trace.dat; - is standard input or\n"
	      "output.\n",
	      out);
	for (const struct option_entry *entry = option_table; entry->name; entry++) {
		int width;

		if (entry->heading)
			fprintf(out, "\n%s:\n", entry->heading);
		width = entry->letter ? fprintf(out, "  -%c, ", entry->letter)
				      : fprintf(out, "      ");
		width += fprintf(out, "--%s", entry->name);
		if (entry->value_name)
			width += fprintf(out, " %s", entry->value_name);
		if (width >= HELP_COLUMN) {
			fputs("\n", out);
			width = 0;
		}
		fprintf(out, "%*s%s\n", HELP_COLUMN - width, "", entry->help);
	}
	fputs("\nExit status: 0 converted, 1 not converted, 2 wrong usage, 3 converted but\n"
	      "incomplete (with --strict). See " PROGRAM_NAME "(1).\n",
	      out);
}

void options_free(struct options *options)
{
	filter_free(&options->conversion.filter);
	free(options->conversion.inputs.items);
	free(options->operands.items);
	free(options->waits.items);
}
