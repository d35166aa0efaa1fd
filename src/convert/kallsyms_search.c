// SPDX-License-Identifier: MIT
#include "convert/kallsyms_search.h"

#include <stdio.h>
#include <stdlib.h>

#include "symbols/kernel/kallsyms.h"
#include "symbols/kernel/this_boot.h"

#define NOTE_GNU_BUILD_ID 3
#define RUNNING_SYMBOLS "/proc/kallsyms"

struct search {
	struct context *ctx;
	struct symbols *symbols;
	struct recording_facts facts;
	struct dso_origin origin;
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

static bool could_use_symbols(const struct selection *selection)
{
	const struct trace *trace = selection->trace;

	for (size_t i = 0; i < trace->types.all.count; i++) {
		const struct format *format = trace->types.all.items[i]->format;

		if (!selection->keeps_type[i] || trace->types.all.items[i]->kind == EVENT_SWITCH)
			continue;
		if (!format || format->symbol_need)
			return true;
		for (size_t k = 0; k < format->fields.count; k++)
			if (format->fields.items[k].is_code_address)
				return true;
	}
	return trace->has_kernel_stacks;
}

static int fit_given_file(struct search *search, struct symbol_choice *choice)
{
	enum symbol_fit fit;

	if (kernel_image_fit(search->ctx, &search->symbols->image, &search->symbols->kernel, false,
			     &fit) < 0) {
		error_prepend(search->ctx, "cannot use the symbols in %s: ", choice->path);
		return -1;
	}
	choice->verified = fit == FIT_VERIFIED;
	if (!choice->verified)
		add_warning(
			search->ctx, WARNING_SYMBOLS_UNVERIFIED,
			"the symbols in %s are unverified: %s", choice->path,
			fit == FIT_LENGTH_UNKNOWN
				? "the kernel's length cannot be compared, so make sure that they "
				  "are of the recorded build"
				: "they cannot be lined up with the recorded kernel's address, so "
				  "make sure that they are of the recorded boot");
	return 0;
}

/* A source that is missing or unfit is simply not the one: 0. Any other error stands: -1. */
static int pass_over(struct context *ctx)
{
	if (ctx->error.code != ERROR_SYMBOLS && ctx->error.code != ERROR_LIMIT)
		return -1;
	error_clear(ctx);
	return 0;
}

/* Tries `choice->path`, or the recording's own text if that is "". Returns 1 if it is taken. */
static int try_source(struct search *search, struct symbol_choice *choice,
		      enum symbol_source source)
{
	struct ksyms *symbols = &search->symbols->kernel;
	bool same_boot = source == SOURCE_RECORDING;
	enum symbol_fit fit = FIT_ANCHOR_UNKNOWN;
	int status = choice->path[0] ? kallsyms_read(search->ctx, choice->path, symbols)
				     : kallsyms_parse(search->ctx, search->facts.kallsyms, symbols);

	if (status == 0)
		status = kernel_image_fit(search->ctx, &search->symbols->image, symbols, same_boot,
					  &fit);
	/* A build id proves the build, but only the anchor tells where that boot had put it. */
	if (status == 0 && (same_boot || fit != FIT_ANCHOR_UNKNOWN)) {
		choice->source = source;
		choice->verified = true;
		return 1;
	}
	ksyms_free(symbols);
	choice->path[0] = '\0';
	return status < 0 ? pass_over(search->ctx) : 0;
}

static int try_path(struct search *search, struct symbol_choice *choice, enum symbol_source source,
		    const char *folder, const char *name)
{
	if (snprintf(choice->path, PATH_MAX, "%s/%s", folder, name) < PATH_MAX)
		return try_source(search, choice, source);
	choice->path[0] = '\0';
	return 0;
}

static int try_build_id_cache(struct search *search, struct symbol_choice *choice)
{
	const char *folder = getenv("PERF_BUILDID_DIR"),
		   *below = folder && *folder ? "" : ".debug/";
	char id[BUILD_ID_TEXT_SIZE], name[128];
	int found = 0;

	if (*below)
		folder = getenv("HOME");
	build_id_text(&search->symbols->image.build_id, id);
	/* The file itself had the id's name in old perf; .build-id holds links to either form. */
	for (int form = 0; folder && !found && form < 4; form++) {
		const char *file = form & 1 ? "" : "/kallsyms";

		if (form & 2)
			snprintf(name, sizeof(name), "%s.build-id/%.2s/%s%s", below, id, id + 2,
				 file);
		else
			snprintf(name, sizeof(name), "%s[kernel.kallsyms]/%s%s", below, id, file);
		found = try_path(search, choice, SOURCE_BUILD_ID_CACHE, folder, name);
	}
	return found;
}

static bool notes_hold_build_id(struct span notes, const struct build_id *wanted)
{
	struct cursor cursor = cursor_over(notes, HOST_BIG_ENDIAN);

	while (cursor.rest.size && !cursor.overrun) {
		uint64_t name_size = cursor_u32(&cursor), size = cursor_u32(&cursor);
		uint32_t type = cursor_u32(&cursor);
		struct span name = cursor_take(&cursor, ROUND_UP(name_size, 4));
		struct span content = cursor_take(&cursor, ROUND_UP(size, 4));
		struct build_id id;

		if (type != NOTE_GNU_BUILD_ID || !span_starts_with(name, "GNU", 4) || !content.size)
			continue;
		id = build_id_of((struct span){ content.data, (size_t)size });
		return build_ids_equal(&id, wanted);
	}
	return false;
}

static int try_running_kernel(struct search *search, struct symbol_choice *choice)
{
	struct buffer notes = { 0 };
	int found = read_file(search->ctx, "/sys/kernel/notes", KIB(64), &notes);

	if (found < 0 && search->ctx->error.code == ERROR_INPUT)
		search->ctx->error.code = ERROR_SYMBOLS;
	if (found < 0)
		found = pass_over(search->ctx);
	else if (notes_hold_build_id(buffer_span(&notes), &search->symbols->image.build_id))
		found = try_path(search, choice, SOURCE_RUNNING_KERNEL, "/proc", "kallsyms");
	buffer_free(&notes);
	return found;
}

/*
 * perf leaves the build id out with -z, -B, -o - or --switch-output, and when it is killed. Then
 * the running kernel must be of the recorded length, and lie with its modules where that one did.
 */
static int try_this_boot(struct search *search, struct symbol_choice *choice)
{
	struct kernel_image *image = &search->symbols->image;
	struct ksyms *symbols = &search->symbols->kernel;
	enum symbol_fit fit = FIT_ANCHOR_UNKNOWN;
	int status;

	if (!kernel_image_length_is_plausible(image) ||
	    !seems_of_this_boot(&search->origin, search->symbols->dsos))
		return 0;
	status = kallsyms_read(search->ctx, RUNNING_SYMBOLS, symbols);
	if (status == 0)
		status = kernel_image_is_unmoved(search->ctx, image, symbols);
	if (status > 0)
		status = kernel_image_fit(search->ctx, image, symbols, false, &fit);
	if (status == 0 && fit == FIT_VERIFIED) {
		*choice = (struct symbol_choice){ SOURCE_RUNNING_KERNEL, RUNNING_SYMBOLS, true };
		return 1;
	}
	ksyms_free(symbols);
	return status < 0 ? pass_over(search->ctx) : 0;
}

static int try_all(struct search *search, struct symbol_choice *choice)
{
	int found = search->facts.kallsyms.size ? try_source(search, choice, SOURCE_RECORDING) : 0;

	if (!found && search->facts.folder[0])
		found = try_path(search, choice, SOURCE_RECORDING, search->facts.folder,
				 "kcore_dir/kallsyms");
	if (!found && search->symbols->image.build_id.size)
		found = try_build_id_cache(search, choice);
	if (!found)
		found = search->symbols->image.build_id.size ? try_running_kernel(search, choice)
							     : try_this_boot(search, choice);
	if (!found && search->symbols->image.has_stored_symbols)
		*choice = (struct symbol_choice){ .source = SOURCE_RECORDING, .verified = true };
	return MIN(found, 0);
}

int kallsyms_search_finish(const struct writer_setup *setup, const struct recording *recording,
			   const char *wanted, struct symbol_choice *choice)
{
	struct search search = { setup->ctx, setup->symbols, recording_facts(recording),
				 recording_origin(recording) };
	bool is_given = choice->source == SOURCE_FILE;

	if (!is_given && (strcmp(wanted, "none") == 0 || !could_use_symbols(setup->selection)))
		return 0;
	if ((is_given ? fit_given_file(&search, choice) : try_all(&search, choice)) < 0 ||
	    kernel_image_name_programs(setup->ctx, &setup->symbols->image,
				       &setup->symbols->kernel) < 0)
		return -1;
	ksyms_seal(&setup->symbols->kernel);
	return 0;
}
