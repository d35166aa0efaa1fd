// SPDX-License-Identifier: MIT
/* Fuzz target: a jitdump, asked for the name and the line at both ends of each load. */
#include "symbols/user/jit_dump.h"

#include <sys/mman.h>

#include "base/file.h"
#include "names.h"
#include "symbols/user/elf_file.h"

static void look_up(struct context *ctx, struct jit_dump *dump, const struct jit_load *load,
		    uint64_t address)
{
	struct source_line line;

	REQUIRE(jit_dump_find(ctx, dump, load, address, &line) == 0);
	REQUIRE(!line.function == (load->name == NO_NAME));
	check_name(line.function);
	check_name(line.file);
}

static void open_unwind_table(struct context *ctx, const struct jit_dump *dump,
			      const struct jit_load *load)
{
	struct buffer image = { 0 };
	struct elf_file file;

	jit_dump_put_elf(dump, load, &image);
	REQUIRE(elf_file_open_image(ctx, &file, &image) == 1);
	REQUIRE(elf_file_section(&file, ".eh_frame"));
	elf_file_close(&file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct context ctx;
	struct jit_dump dump = { 0 };
	int fd = memfd_create("jitdump", MFD_CLOEXEC);

	REQUIRE(fd >= 0 && write_at(fd, data, size, 0) == 0);
	REQUIRE(jit_dump_read(&ctx, fd, size, true, &dump) >= 0);
	close_quietly(&fd);
	for (size_t i = 0; i < dump.loads.count; i++) {
		const struct jit_load *load = &dump.loads.items[i];

		REQUIRE(load->start < load->end && load->end <= JIT_ADDRESS_LIMIT);
		REQUIRE((size_t)load->first_line + load->line_count <= dump.lines.count);
		if (load->eh_frame_size)
			open_unwind_table(&ctx, &dump, load);
		look_up(&ctx, &dump, load, load->start);
		look_up(&ctx, &dump, load, load->end - 1);
	}
	jit_dump_free(&dump);
	return 0;
}
