// SPDX-License-Identifier: MIT
/* Fuzz target: a symbol file, fitted to a kernel and looked into. inputs.h describes its input. */
#include "symbols/kernel/ksyms.h"

#include <unistd.h>

#include "../harness/harness.h"
#include "base/text.h"
#include "inputs.h"
#include "symbols/kernel/kernel_image.h"

enum {
	HAS_ANCHOR = 1,
	SAME_BOOT = 2
};

static int read_symbols(struct context *ctx, struct span text, struct ksyms *symbols)
{
	char path[PATH_MAX];
	int status;

	if (!span_starts_with(text, "\x1f", 1))
		return kallsyms_parse(ctx, text, symbols);
	work_path(path, "kallsyms");
	save_file(path, text);
	status = kallsyms_read(ctx, path, symbols);
	unlink(path);
	return status;
}

static void describe_kernel(struct context *ctx, const struct kernel_choices *choices,
			    struct kernel_image *image)
{
	static const char *const names[] = { "/lib/modules/virtio-net.ko.xz", "[ext4]",
					     "bpf_prog_1", "bpf prog\n2" };

	if (choices->flags & HAS_ANCHOR)
		memcpy(image->anchor, "_text", sizeof("_text"));
	image->anchor_address = choices->anchor_address;
	image->length = choices->length;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		REQUIRE((i < 2 ? kernel_image_add_module : kernel_image_add_program)(
				ctx, image, span_of(names[i]), choices->regions[i][0],
				choices->regions[i][1]) == 0);
}

static void check_look_up(const struct ksyms *symbols, uint64_t address,
			  const struct ksym *expected)
{
	struct buffer text = { 0 };

	REQUIRE(ksyms_find(symbols, address) == expected);
	REQUIRE(ksyms_describe(symbols, address, &text) == (expected != NULL));
	/* A blank or a control character could forge a line of the trace's table. */
	for (size_t i = 0; i < text.size; i++)
		REQUIRE(text.data[i] > ' ' && text.data[i] <= '~');
	buffer_free(&text);
}

static void check_sealed(const struct ksyms *symbols)
{
	for (size_t i = 0; i < symbols->all.count; i++) {
		const struct ksym *symbol = &symbols->all.items[i];
		const struct ksym *next = i + 1 < symbols->all.count ? symbol + 1 : NULL;

		REQUIRE(symbol->address < symbol->end && (!next || symbol->end <= next->address));
		check_look_up(symbols, symbol->address, symbol);
		check_look_up(symbols, symbol->end - 1, symbol);
		check_look_up(symbols, symbol->end,
			      next && next->address == symbol->end ? next : NULL);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct context ctx;
	struct kernel_image image = { 0 };
	struct ksyms symbols = { 0 };
	struct kernel_choices choices;
	struct span text = { data, size };
	enum symbol_fit fit;

	if (size < sizeof(choices))
		return 0;
	memcpy(&choices, data, sizeof(choices));
	span_advance(&text, sizeof(choices));
	error_clear(&ctx);
	describe_kernel(&ctx, &choices, &image);
	if (read_symbols(&ctx, text, &symbols) == 0 &&
	    kernel_image_fit(&ctx, &image, &symbols, choices.flags & SAME_BOOT, &fit) == 0) {
		REQUIRE(kernel_image_name_programs(&ctx, &image, &symbols) == 0);
		ksyms_seal(&symbols);
		check_sealed(&symbols);
	} else {
		REQUIRE(ctx.error.code == ERROR_SYMBOLS || ctx.error.code == ERROR_LIMIT);
	}
	ksyms_free(&symbols);
	kernel_image_free(&image);
	return 0;
}
