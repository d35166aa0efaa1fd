// SPDX-License-Identifier: MIT
#include "symbols/kernel/kallsyms_search.h"

#include <stdio.h>

#include "base/warning.h"
#include "symbols/kernel/ksyms.h"
#include "symbols/user/elf_file.h"
#include "symbols/user/provenance.h"

#define RUNNING_SYMBOLS "/proc/kallsyms"
/* perf writes soon after a sample, but clocks drift apart by some seconds a day. */
#define WRITE_SLACK (10 * NANOSECONDS)

struct search {
	struct context *ctx;
	struct symbols *symbols;
	const struct kallsyms_clues *clues;
	struct symbol_choice *choice;
};

bool names_symbol_file(const char *wanted)
{
	return strcmp(wanted, "auto") != 0 && strcmp(wanted, "none") != 0;
}

int kallsyms_search_begin(struct context *ctx, const char *wanted, struct symbols *symbols,
			  struct symbol_choice *choice)
{
	if (!names_symbol_file(wanted))
		return 0;
	if (make_path(ctx, choice->path, "%s", wanted) < 0 ||
	    kallsyms_read(ctx, wanted, &symbols->kernel) < 0)
		return -1;
	choice->source = SOURCE_FILE;
	return 0;
}

static int fit_given_file(struct search *search)
{
	struct symbol_choice *choice = search->choice;
	enum symbol_fit fit;

	if (kernel_image_fit(search->ctx, &search->symbols->image, &search->symbols->kernel, false,
			     &fit) < 0) {
		error_prepend(search->ctx, "cannot use the symbols in %s: ", choice->path);
		return -1;
	}
	choice->verified = fit == FIT_VERIFIED;
	if (!choice->verified)
		add_warning(search->ctx, WARNING_SYMBOLS_UNVERIFIED,
			    "the symbols in " PATH_TO_FIT " are unverified: %s", choice->path,
			    fit == FIT_LENGTH_UNKNOWN ? "the kernel's length is unknown; make sure "
							"that they are of the recorded build"
						      : "the kernel's address is unknown; make "
							"sure that they are of the recorded boot");
	return 0;
}

/* Clears the error of a source that is missing or unfit, and returns 0. Any other stands: -1. */
static int pass_over(struct context *ctx)
{
	if (ctx->error.code != ERROR_SYMBOLS && ctx->error.code != ERROR_LIMIT)
		return -1;
	error_clear(ctx);
	return 0;
}

/* Tries `choice->path`, or the recording's own text if that is "". Returns 1 if it is taken. */
static int try_source(struct search *search, enum symbol_source source)
{
	struct symbol_choice *choice = search->choice;
	struct ksyms *symbols = &search->symbols->kernel;
	bool same_boot = source == SOURCE_RECORDING;
	enum symbol_fit fit = FIT_ANCHOR_UNKNOWN;
	int status = choice->path[0] ? kallsyms_read(search->ctx, choice->path, symbols)
				     : kallsyms_parse(search->ctx, search->clues->text, symbols);

	if (status == 0)
		status = kernel_image_fit(search->ctx, &search->symbols->image, symbols, same_boot,
					  &fit);
	/* Symbols of the right build may be of another boot, and then need the anchor. */
	if (status == 0 && (same_boot || fit != FIT_ANCHOR_UNKNOWN)) {
		choice->source = source;
		choice->verified = true;
		return 1;
	}
	ksyms_free(symbols);
	choice->path[0] = '\0';
	return status < 0 ? pass_over(search->ctx) : 0;
}

static int try_path(struct search *search, enum symbol_source source, const char *folder,
		    const char *path)
{
	if (snprintf(search->choice->path, PATH_MAX, "%s%s", folder, path) < PATH_MAX)
		return try_source(search, source);
	search->choice->path[0] = '\0';
	return 0;
}

static int try_cached_file(void *search, const char *root, const char *path)
{
	return try_path(search, SOURCE_BUILD_ID_CACHE, root, path);
}

static int try_running_kernel(struct search *search)
{
	struct buffer notes = { 0 };
	struct build_id id = { 0 };
	int status = read_file(search->ctx, "/sys/kernel/notes", KIB(64), &notes);

	if (status < 0 && search->ctx->error.code == ERROR_INPUT)
		search->ctx->error.code = ERROR_SYMBOLS;
	if (status == 0)
		status = build_id_in_notes(search->ctx, buffer_span(&notes), &id);
	buffer_free(&notes);
	if (status < 0)
		return pass_over(search->ctx);
	if (!id.size || !build_ids_equal(&id, &search->symbols->image.build_id))
		return 0;
	return try_path(search, SOURCE_RUNNING_KERNEL, "", RUNNING_SYMBOLS);
}

/* This goes by names, times and files. The caller also compares the kernel's addresses. */
static bool seems_of_this_boot(const struct dso_origin *origin, struct dsos *dsos)
{
	uint64_t booted = read_clock(CLOCK_REALTIME) - read_clock(CLOCK_BOOTTIME), last;

	if ((*origin->host && !is_this_host(origin)) ||
	    (origin->modified && origin->modified < booted))
		return false;
	last = last_sample_if_this_boot(origin);
	if (!last || *origin->host)
		return last != 0;
	/*
	 * A perf that was killed records no host name. Then either the file's date must agree with
	 * the time of its last sample in this boot, or the mapped files must be this computer's, by
	 * their inodes.
	 */
	return (origin->modified + WRITE_SLACK >= last && origin->modified <= last + WRITE_SLACK) ||
	       dsos_are_local(dsos);
}

/*
 * perf leaves the build id out with -z, -B, -o - or --switch-output, and when it is killed. Then
 * the running kernel must be of the recorded length, and lie with its modules where that one did.
 */
static int try_this_boot(struct search *search)
{
	struct kernel_image *image = &search->symbols->image;
	struct ksyms *symbols = &search->symbols->kernel;
	enum symbol_fit fit = FIT_ANCHOR_UNKNOWN;
	int status;

	if (!kernel_image_length_is_plausible(image) ||
	    !seems_of_this_boot(&search->clues->origin, search->symbols->dsos))
		return 0;
	status = kallsyms_read(search->ctx, RUNNING_SYMBOLS, symbols);
	if (status == 0)
		status = kernel_image_is_unmoved(search->ctx, image, symbols);
	if (status > 0)
		status = kernel_image_fit(search->ctx, image, symbols, false, &fit);
	if (status == 0 && fit == FIT_VERIFIED) {
		*search->choice =
			(struct symbol_choice){ SOURCE_RUNNING_KERNEL, RUNNING_SYMBOLS, true };
		return 1;
	}
	ksyms_free(symbols);
	return status < 0 ? pass_over(search->ctx) : 0;
}

static int try_all(struct search *search)
{
	const struct kernel_image *image = &search->symbols->image;
	const struct kallsyms_clues *clues = search->clues;
	struct cache_query query = { .id = &image->build_id,
				     .dso = "[kernel.kallsyms]",
				     .file = "kallsyms",
				     .may_be_bare = true,
				     .symfs = search->symbols->symfs };
	int found = clues->text.size ? try_source(search, SOURCE_RECORDING) : 0;

	if (!found && clues->folder[0])
		found = try_path(search, SOURCE_RECORDING, clues->folder, "/kcore_dir/kallsyms");
	if (!found && image->build_id.size)
		found = build_id_cache_search(search->ctx, &query, try_cached_file, search);
	if (!found)
		found = image->build_id.size ? try_running_kernel(search) : try_this_boot(search);
	if (!found && image->has_stored_symbols)
		*search->choice =
			(struct symbol_choice){ .source = SOURCE_RECORDING, .verified = true };
	return MIN(found, 0);
}

int kallsyms_search_finish(struct context *ctx, const char *wanted,
			   const struct kallsyms_clues *clues, struct symbols *symbols,
			   struct symbol_choice *choice)
{
	struct search search = { ctx, symbols, clues, choice };

	if (strcmp(wanted, "none") == 0)
		return 0;
	if ((names_symbol_file(wanted) ? fit_given_file(&search) : try_all(&search)) < 0 ||
	    kernel_image_name_programs(ctx, &symbols->image, &symbols->kernel) < 0)
		return -1;
	ksyms_seal(&symbols->kernel);
	return 0;
}
