// SPDX-License-Identifier: MIT
#include "perf/formats/borrow.h"

#include "perf/file/open.h"
#include "perf/file/walk.h"
#include "perf/formats/tracefs.h"
#include "perf/records/mmap.h"

struct lending_file {
	struct perf_file file;
	struct kernel_image kernel;
};

static HOT_INLINE int find_kernel_map(void *user, const struct record *record, bool big_endian)
{
	struct lending_file *lending = user;
	struct context *ctx = lending->file.ctx;
	struct mmap_record map;

	/* perf describes the kernel and then its modules, and only then do samples follow. */
	if (record->type != RECORD_MMAP && record->type != RECORD_MMAP2)
		return record->type == RECORD_SAMPLE && lending->kernel.anchor[0];
	if (mmap_decode(ctx, &lending->file.attrs, record, big_endian, &map) < 0)
		return -1;
	return map.is_kernel ? mmap_describe_kernel(ctx, &map, &lending->kernel) : 0;
}

static int take_from_file(struct format_taker *taker, struct lending_file *lending,
			  struct lender *lender)
{
	struct perf_file *file = &lending->file;
	struct span kallsyms;
	uint64_t offset = 0;

	if (!file->tracing_data.size)
		return fail(taker->ctx, ERROR_NO_FORMATS, "it has no event formats either");
	if (file->big_endian != taker->trace->big_endian)
		return fail(taker->ctx, ERROR_WRONG_FORMATS,
			    "its byte order differs, so it is of another kernel");
	if (tracing_data_read(taker, buffer_span(&file->tracing_data), &kallsyms, &offset) < 0 ||
	    walk_records(file, "scanning", find_kernel_map, lending) < 0)
		return -1;
	lender->machine = file->machine;
	if (kernel_image_length_is_plausible(&lending->kernel))
		lender->kernel_length = lending->kernel.length;
	return 0;
}

static int borrow_from_recording(struct format_taker *taker, const char *path,
				 struct lender *lender)
{
	struct lending_file lending = { 0 };
	struct spill_file spill = { .fd = -1 };
	int status = perf_file_open(taker->ctx, &lending.file, path, &spill, false);

	if (status == 0)
		status = take_from_file(taker, &lending, lender);
	perf_file_close(&lending.file);
	close_quietly(&spill.fd);
	kernel_image_free(&lending.kernel);
	return status;
}

static bool is_tracefs_folder(struct context *ctx, const char *path)
{
	char data[PATH_MAX];
	struct stat status;

	if (stat(path, &status) < 0 || !S_ISDIR(status.st_mode))
		return false;
	return make_path(ctx, data, "%s/data", path) < 0 || stat(data, &status) < 0 ||
	       !S_ISREG(status.st_mode);
}

int borrow_formats(struct format_taker *taker, const char *source, struct lender *lender)
{
	int status;

	if (strcmp(source, "live") == 0)
		status = taker->trace->big_endian == HOST_BIG_ENDIAN
				 ? take_live_tracefs(taker)
				 : fail(taker->ctx, ERROR_WRONG_FORMATS,
					"this machine's byte order is not the recording's");
	else if (is_tracefs_folder(taker->ctx, source))
		status = take_tracefs_folder(taker, source);
	else
		status = borrow_from_recording(taker, source, lender);
	if (status < 0)
		error_prepend(taker->ctx, "cannot take formats from %s: ", source);
	return status;
}
