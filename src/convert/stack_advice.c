// SPDX-License-Identifier: MIT
#include "convert/stack_advice.h"

#include <inttypes.h>

#include "base/file.h"
#include "base/text.h"
#include "base/warning.h"
#include "symbols/user/jit_dump.h"

#define HANDFUL 10

struct advice {
	struct context *ctx;
	const struct conversion_result *result;
	const struct symbols *symbols;
	uint64_t frames; /* that lie in a map */
	uint64_t unnamed;
};

/* A twentieth matters, unless that is a mere handful. A quarter always does. */
static bool matters(uint64_t part, uint64_t whole)
{
	return part && part * (part < HANDFUL ? 4 : 20) >= whole;
}

static bool is_below(const char *path, const char *folder)
{
	return strncmp(path, folder, strlen(folder)) == 0;
}

/* Whether it came with the distribution, or with Android. */
static bool is_of_system(const char *path)
{
	static const char *const folders[] = {
		"/usr/lib", "/usr/bin/", "/usr/sbin/", "/lib/",  "/lib32/", "/lib64/",
		"/bin/",    "/sbin/",    "/system/",   "/apex/", VDSO_PATH,
	};

	for (size_t i = 0; i < ARRAY_SIZE(folders); i++)
		if (is_below(path, folders[i]))
			return true;
	return false;
}

static bool is_system_library(const char *path)
{
	return is_of_system(path) &&
	       (strstr(base_name(path), ".so") || strcmp(path, VDSO_PATH) == 0);
}

/*
 * Distributions strip what they ship. That leaves the functions that a library is called by, and
 * often most of a program's.
 */
static uint64_t missed_names(const struct file_count *file)
{
	const char *path = file->report.path;

	if (strcmp(path, VDSO_PATH) == 0)
		return 0;
	return file->report.was_found && is_of_system(path) &&
			       (is_system_library(path) ||
				file->frames.named > file->frames.unnamed)
		       ? 0
		       : file->frames.unnamed;
}

/* Whether frames fall in a file of that name, which was found. */
static bool ran(const struct advice *advice, const char *name)
{
	for (size_t i = 0; i < advice->result->files.count; i++) {
		const struct dso_report *file = &advice->result->files.items[i].report;

		if (file->was_found && is_below(base_name(file->path), name))
			return true;
	}
	return false;
}

/*
 * The stacks that break off in a file for want of a frame pointer. Those that get as far as the C
 * library have mostly passed main(), and are whole.
 */
static uint64_t broken_stacks(const struct advice *advice, const struct file_count *file)
{
	const struct frame_count *count = &file->frames;
	bool should_have_callers = file->report.is_file && file->report.was_found &&
				   !advice->result->left_out.dumps.all && count->alone >= HANDFUL;

	if (is_system_library(file->report.path))
		return count->strays;
	return count->strays + count->late_strays + (should_have_callers ? count->alone : 0);
}

static const char *cure_for_frame_pointers(const struct advice *advice,
					   const struct dso_report *file)
{
	if (file->is_file)
		return "record with `perf record --call-graph dwarf`";
	return ran(advice, "libjvm.so") ? "run `java -XX:+PreserveFramePointer`"
					: "have the runtime keep them";
}

/* Returns whether it warned. */
static bool advise_on_frame_pointers(const struct advice *advice)
{
	const struct conversion_result *result = advice->result;
	uint64_t unmapped = result->unmapped.unnamed, broken = 0, stacks = 0;
	const struct file_count *worst = NULL;
	const char *culprit, *cure;

	for (size_t i = 0; i < result->files.count; i++) {
		const struct file_count *file = &result->files.items[i];

		stacks += file->frames.stacks;
		broken += broken_stacks(advice, file);
		if (!worst || broken_stacks(advice, file) > broken_stacks(advice, worst))
			worst = file;
	}
	/* Some stacks break in any program, since few C libraries keep frame pointers. */
	if (!broken || broken * 4 < stacks)
		return false;
	culprit = worst->report.is_file ? base_name(worst->report.path) : "the JIT code";
	/* A library that leaves the register alone passes on what its caller had there. */
	if (is_system_library(worst->report.path))
		culprit = "the program or a library";
	cure = cure_for_frame_pointers(advice, &worst->report);
	if (unmapped >= broken / 2)
		add_warning(advice->ctx, WARNING_NO_FRAME_POINTERS,
			    "%" PRIu64 " of %" PRIu64
			    " user frames are outside every map: " PATH_TO_FIT
			    " has no frame pointers; %s",
			    unmapped, advice->frames + unmapped, culprit, cure);
	else
		add_warning(advice->ctx, WARNING_NO_FRAME_POINTERS,
			    "%" PRIu64 " of %" PRIu64 " user stacks have no callers: " PATH_TO_FIT
			    " has no frame pointers; %s",
			    broken, stacks, culprit, cure);
	return true;
}

static void advise_on_unverified(const struct advice *advice, const struct file_count *count)
{
	const struct dso_report *file = &count->report;

	keep_warning(advice->ctx, WARNING_NAMES_UNVERIFIED,
		     matters(count->frames.named, advice->frames) && !is_system_library(file->path),
		     "the names from " PATH_TO_FIT " are unverified: %s",
		     file->is_file || !file->source_path ? file->path : file->source_path,
		     file->is_file
			     ? "it may be another build; record with `perf record --buildid-mmap`"
			     : "make sure that the recorded process wrote it");
}

static const char *cure_for_missing_file(const struct advice *advice)
{
	return advice->symbols->symfs
		       ? "put it under that path in the symfs"
		       : "put it under that path in a folder, and add --symfs FOLDER";
}

static const char *cure_for_missing_jit_file(const struct advice *advice, const char *path)
{
	if (advice->symbols->symfs)
		return "copy it there";
	if (!jit_dump_pid(path) && ran(advice, "libjvm.so"))
		return "run `java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit`";
	if (!jit_dump_pid(path) && (ran(advice, "node") || ran(advice, "libnode.so")))
		return "run `node --perf-basic-prof`";
	return "have the runtime write it, or copy a container's there";
}

static bool has_known_cause(const struct dso_report *file)
{
	return file->was_replaced || file->missing_jit_file || file->refused_jit_file ||
	       file->ambiguous_jit_file;
}

static void advise_on_cause(const struct advice *advice, const struct dso_report *file,
			    bool is_printed)
{
	const char *missing = file->missing_jit_file, *ambiguous = file->ambiguous_jit_file;
	struct dsos *dsos = advice->symbols->dsos;
	struct context *ctx = advice->ctx;

	if (file->was_replaced)
		keep_warning(ctx, WARNING_WRONG_FILE, is_printed,
			     PATH_TO_FIT " is not the file that ran; find the one that did, %s",
			     file->path, cure_for_missing_file(advice));
	if (file->refused_jit_file)
		keep_warning(ctx, WARNING_NO_JIT_MAP, is_printed,
			     PATH_TO_FIT " is another user's, or older than the JIT code; if it is "
					 "the right one, add --symfs /",
			     file->refused_jit_file);
	else if (missing && (*dsos_root(dsos) || dsos_local_origin(dsos)))
		keep_warning(ctx, WARNING_NO_JIT_MAP, is_printed,
			     "JIT code has no names without " PATH_TO_FIT "; %s", missing,
			     cure_for_missing_jit_file(advice, missing));
	else if (missing)
		keep_warning(ctx, WARNING_NO_JIT_MAP, is_printed,
			     "JIT code has no names without the recorded machine's " PATH_TO_FIT
			     "; %s",
			     missing, cure_for_missing_file(advice));
	if (ambiguous)
		keep_warning(
			ctx, WARNING_JIT_AMBIGUOUS, is_printed,
			PATH_TO_FIT " has several names for one address; %s", ambiguous,
			jit_dump_pid(ambiguous)
				? "to tell them apart by time, record with `perf record -k mono`"
				: "record a jitdump: `perf record -k mono node --perf-prof`");
}

static const char *why_unnamed(const struct dso_report *file)
{
	if (has_known_cause(file))
		return "";
	if (file->was_found)
		return ", which is stripped";
	return file->is_file ? ", which is not here" : "";
}

static const char *cure_for_unnamed(const struct advice *advice, const struct dso_report *file)
{
	if (has_known_cause(file))
		return "another warning says why";
	if (file->was_found)
		return is_of_system(file->path) ? "install its debug symbols"
						: "record a build with symbols";
	if (strcmp(file->path, VDSO_PATH) == 0)
		return "bring its copy with `perf archive`";
	return file->is_file ? cure_for_missing_file(advice)
			     : "convert once the runtime has exited";
}

static bool is_worse(const struct file_count *a, const struct file_count *b)
{
	return missed_names(a) != missed_names(b) ? missed_names(a) > missed_names(b)
						  : a->frames.unnamed > b->frames.unnamed;
}

/* Where the stacks are rubbish, it is little use to name more of their frames. */
static void advise_on_names(const struct advice *advice, bool are_rubbish)
{
	const struct file_count *files = advice->result->files.items, *worst = NULL;
	size_t count = advice->result->files.count;
	uint64_t missed = 0;
	bool is_printed;

	for (size_t i = 0; i < count; i++) {
		if (files[i].frames.named && !files[i].report.verified)
			advise_on_unverified(advice, &files[i]);
		missed += missed_names(&files[i]);
		if (!worst || is_worse(&files[i], worst))
			worst = &files[i];
	}
	if (!worst || !advice->unnamed || !dsos_root(advice->symbols->dsos))
		return;
	is_printed = matters(missed, advice->frames);
	advise_on_cause(advice, &worst->report, is_printed);
	keep_warning(advice->ctx, WARNING_NO_NAMES,
		     is_printed && !has_known_cause(&worst->report) &&
			     !(are_rubbish && worst->report.was_found),
		     "%" PRIu64 " of %" PRIu64 " user frames have no name, %" PRIu64
		     " in " PATH_TO_FIT "%s; %s",
		     advice->unnamed, advice->frames, worst->frames.unnamed, worst->report.path,
		     why_unnamed(&worst->report), cure_for_unnamed(advice, &worst->report));
	for (size_t i = 0; i < count; i++)
		if (files[i].frames.unnamed)
			advise_on_cause(advice, &files[i].report,
					matters(missed_names(&files[i]), advice->frames));
}

/* A stack that ends in a missing file is left to the warning about names. */
static void advise_on_dumps(struct context *ctx, const struct dump_counts *dumps)
{
	if (matters(dumps->too_small, dumps->all))
		add_warning(
			ctx, WARNING_DWARF_STACKS,
			"%" PRIu64 " of %" PRIu64 " DWARF stacks lack their outer frames, since "
			"the dump is too small; record with `perf record --call-graph dwarf,65528`",
			dumps->too_small, dumps->all);
	else if (dumps->without_tables > dumps->all / 2)
		add_warning(ctx, WARNING_DWARF_STACKS,
			    "%" PRIu64 " of %" PRIu64 " DWARF stacks end at once, in code without "
			    "unwind tables; build it with debug information, and do not strip it",
			    dumps->without_tables, dumps->all);
	else if (dumps->cut)
		add_note(ctx, WARNING_DWARF_STACKS,
			 "%" PRIu64 " of %" PRIu64
			 " DWARF stacks end early, where the dump or the unwind tables do",
			 dumps->cut, dumps->all);
}

void advise_on_stacks(struct context *ctx, const struct conversion_result *result,
		      const struct symbols *symbols)
{
	struct advice advice = { .ctx = ctx, .result = result, .symbols = symbols };

	for (size_t i = 0; i < result->files.count; i++) {
		const struct frame_count *count = &result->files.items[i].frames;

		advice.unnamed += count->unnamed;
		advice.frames += count->named + count->unnamed;
	}
	advise_on_names(&advice, advise_on_frame_pointers(&advice));
	advise_on_dumps(ctx, &result->left_out.dumps);
}
