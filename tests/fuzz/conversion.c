// SPDX-License-Identifier: MIT
/* Fuzz target: a whole conversion, run from the top of the tree. inputs.h describes its input. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "../harness/harness.h"
#include "cli/options.h"
#include "cli/summary.h"
#include "inputs.h"
#include "oracle.h"
#include "waits/forms.h"

/* From about this size on, threads start and pages are written straight to their place. */
#define LARGE_BYTES KIB(768)

static const char *const writers[CHOOSE_WRITER + 1] = {
	"--file-version=7",  "--file-version=6",  "--compression=zstd:1", "--compression=zlib:1",
	"--format=perfetto", "--format=perfetto", "--format=tracedat",    "--compression=none",
};

static const struct {
	enum choice choice;
	const char *option;
} flags[] = {
	{ CHOOSE_SALVAGE, "--salvage" },
	{ CHOOSE_SAMPLES, "--samples" },
	{ CHOOSE_ALLOW_EMPTY, "--allow-empty" },
	{ CHOOSE_CPUS, "--cpu=0,2-5" },
	{ CHOOSE_EVENTS, "--event=*c*" },
	{ CHOOSE_EVENTS, "--event=!*wak*" },
	{ CHOOSE_THREADS, "--tid=0,100-200" },
	{ CHOOSE_TIMES, "--time=1,100.5" },
	{ CHOOSE_SHIFT, "--time-offset=-1000000000" },
	{ CHOOSE_WALL_CLOCK, "--wall-clock" },
	{ CHOOSE_NO_STACKS, "--no-stacks" },
	{ CHOOSE_JOBS, "--jobs=3" },
	{ CHOOSE_STACK_ROWS, "--stack-rows" },
	{ CHOOSE_SOURCE_LINES, "--source-lines" },
	{ CHOOSE_PROCESSES, "--pid=100-240" },
	{ CHOOSE_NAMES, "--comm=*o*" },
	{ CHOOSE_NO_SWITCHES, "--no-switches" },
	{ CHOOSE_WAITS, "--waits=/dev/null" },
	{ CHOOSE_KERNELSHARK, "--kernelshark" },
};

struct run {
	unsigned int choices;
	struct span files[FILE_COUNT];
	char paths[FILE_COUNT][PATH_MAX];
	char folder[PATH_MAX];
	char output[PATH_MAX];
	const char *words[ARRAY_SIZE(flags) + 16];
	int word_count;
};

static void enlarge(const struct run *run)
{
	struct span records = run->files[FILE_REPEATED];
	struct buffer large = { 0 };

	buffer_put(&large, run->files[FILE_RECORDING].data, run->files[FILE_RECORDING].size);
	while (large.size < LARGE_BYTES && !large.failed)
		buffer_put(&large, records.data, records.size);
	save_file(run->paths[FILE_RECORDING], buffer_span(&large));
	buffer_free(&large);
}

static void save_files(struct run *run, struct span rest)
{
	static const char *const names[FILE_COUNT] = { "data",   "kallsyms", "lender", "data.0",
						       "data.1", "repeated", "second", "third" };

	for (size_t i = 0; i < FILE_COUNT; i++) {
		const uint8_t *end =
			memmem(rest.data, rest.size, FILE_SEPARATOR, strlen(FILE_SEPARATOR));
		size_t size = end ? (size_t)(end - rest.data) : rest.size;

		run->files[i] = (struct span){ rest.data, size };
		span_advance(&rest, size + (end ? strlen(FILE_SEPARATOR) : 0));
		work_path(run->paths[i], names[i]);
		if (size || i == FILE_RECORDING)
			save_file(run->paths[i], run->files[i]);
	}
	if (run->files[FILE_REPEATED].size)
		enlarge(run);
	work_path(run->folder, ".");
	work_path(run->output, "trace.dat");
}

static void add_word(struct run *run, const char *word)
{
	run->words[run->word_count++] = word;
}

static const char *prepare_input(const struct run *run)
{
	struct span recording = run->files[FILE_RECORDING];

	if (run->files[FILE_DATA_0].size || run->files[FILE_DATA_1].size)
		return run->folder;
	if (!(run->choices & CHOOSE_PIPE) || recording.size > PIPE_MOST)
		return run->paths[FILE_RECORDING];
	pipe_to_standard_input(recording);
	return "-";
}

static const char *prepare_output(const struct run *run)
{
	if (!(run->choices & CHOOSE_STREAM))
		return run->output;
	move_descriptor(open(run->output, O_WRONLY | O_CREAT | O_CLOEXEC, 0600), STDOUT_FILENO);
	return "-";
}

static void prepare_command(struct run *run)
{
	add_word(run, PROGRAM_NAME);
	add_word(run, "--jobs=1");
	add_word(run, writers[run->choices & CHOOSE_WRITER]);
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		if (run->choices & flags[i].choice)
			add_word(run, flags[i].option);
	if (run->files[FILE_KALLSYMS].size) {
		add_word(run, "--kallsyms");
		add_word(run, run->paths[FILE_KALLSYMS]);
	}
	if (run->files[FILE_LENDER].size) {
		add_word(run, "--formats-from");
		add_word(run, run->paths[FILE_LENDER]);
	}
	/* Without this, the paths in a recording would lead to this machine's files. */
	add_word(run, "--symfs");
	add_word(run, program_roots[(run->choices >> ROOT_SHIFT) % ARRAY_SIZE(program_roots)]);
	add_word(run, "--output");
	add_word(run, prepare_output(run));
	add_word(run, prepare_input(run));
	for (size_t i = FILE_SECOND; i <= FILE_THIRD; i++)
		if (run->files[i].size)
			add_word(run, run->paths[i]);
}

static void check_tracedat(const struct conversion *conversion, struct span file)
{
	static uint64_t counts[EVENT_IDS];
	const struct conversion_result *result = &conversion->result;
	const struct event_types *types = &conversion->trace.types;
	uint64_t all = result->tracepoints, tracepoints = 0;

	for (size_t i = 0; i < result->added.count; i++)
		all += result->added.items[i].count;
	REQUIRE(oracle_read_tracedat(file, counts) == all);
	for (size_t i = 0; i < types->all.count; i++) {
		const struct event_type *type = types->all.items[i];
		uint64_t kept = conversion->pipeline.counts.kept_by_type[i], count;

		if (!type->format)
			continue;
		count = counts[type->format->id];
		/* Added switches take the recorded format if it has all that they need. */
		REQUIRE(count == kept || (type == conversion->trace.added_switches &&
					  count == kept + result->switches));
		tracepoints += kept;
	}
	REQUIRE(tracepoints == result->tracepoints);
}

static void check_trace(const struct conversion *conversion, const char *path)
{
	struct buffer file = load_file(path);

	if (strcmp(conversion->options->writer_type->name, "perfetto") == 0)
		REQUIRE(oracle_read_perfetto(buffer_span(&file)) == conversion->result.tracepoints);
	else
		check_tracedat(conversion, buffer_span(&file));
	buffer_free(&file);
}

/* No text of the recording may end a JSON string early or reach it as a control character. */
static void check_json(struct span text)
{
	bool in_string = false;
	int depth = 0;

	for (size_t i = 0; i < text.size; i++) {
		uint8_t c = text.data[i];

		if (c == '"') {
			in_string = !in_string;
		} else if (in_string) {
			REQUIRE(c >= ' ');
			i += c == '\\';
		} else {
			REQUIRE(c && strchr("{}[],: \t\n-.0123456789aeflnrstu", c));
			depth += (c == '{' || c == '[') - (c == '}' || c == ']');
		}
	}
	REQUIRE(text.size && !in_string && !depth);
}

static void check_summary(const struct conversion *conversion, const struct error *error)
{
	struct buffer text = { 0 };

	summary_put(&text, conversion->ctx, conversion->options, &conversion->result, error);
	check_json(buffer_span(&text));
	buffer_free(&text);
}

static size_t count_lines(const struct findings *findings, const char *path)
{
	struct buffer text = { 0 };
	size_t lines = 0;

	waits_put(&text, findings, path);
	for (size_t i = 0; i < text.size; i++) {
		REQUIRE(text.data[i] >= ' ' || text.data[i] == '\n');
		lines += text.data[i] == '\n';
	}
	buffer_free(&text);
	return lines;
}

/* No more time is charged to causes than was waited. */
static void check_waits(const struct findings *findings)
{
	uint64_t waited = 0, charged = 0;
	struct buffer text = { 0 };

	for (size_t i = 0; i < findings->waits.all.count; i++)
		waited = add_saturating(waited, findings->waits.all.items[i].total);
	for (size_t i = 0; i < findings->causes.all.count; i++)
		charged = add_saturating(charged, findings->causes.all.items[i].total);
	REQUIRE(charged <= waited);
	REQUIRE(count_lines(findings, "a.md") <= 60);
	REQUIRE(count_lines(findings, "a.folded") <= findings->waits_by_name.all.count);
	waits_put(&text, findings, "a.json");
	check_json(buffer_span(&text));
	buffer_free(&text);
}

static void convert(const struct run *run, struct context *ctx, const struct options *options)
{
	struct conversion conversion;

	conversion_init(ctx, &conversion, &options->conversion);
	if (conversion_write(&conversion) == 0) {
		REQUIRE(conversion_commit(&conversion) == 0);
		check_trace(&conversion, run->output);
		check_summary(&conversion, NULL);
		if (options->conversion.finds_waits)
			check_waits(&conversion.waits);
	} else {
		enum error_code code = ctx->error.code;

		REQUIRE(code != ERROR_NONE && ctx->error.message[0]);
		/* Nothing is wrong with the machine, so the blame must go to the input. */
		REQUIRE(code != ERROR_MEMORY && code != ERROR_OUTPUT && code != ERROR_SCRATCH &&
			code != ERROR_INPUT);
		REQUIRE((run->choices & CHOOSE_STREAM) || access(run->output, F_OK) < 0);
		conversion_abandon(&conversion);
		check_summary(&conversion, &ctx->error);
	}
	conversion_free(&conversion);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct context ctx = { 0 };
	struct options options;
	struct run run = { 0 };

	if (size < CHOICE_BYTES)
		return 0;
	run.choices = load32(data, false);
	hide_build_id_cache();
	save_files(&run, (struct span){ data + CHOICE_BYTES, size - CHOICE_BYTES });
	prepare_command(&run);
	if (options_parse(&ctx, &options, run.word_count, (char **)run.words) == 0)
		convert(&run, &ctx, &options);
	options_free(&options);
	for (size_t i = 0; i < FILE_COUNT; i++)
		unlink(run.paths[i]);
	unlink(run.output);
	return 0;
}
