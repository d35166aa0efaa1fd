// SPDX-License-Identifier: MIT
#include "perfetto/stacks/frames.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/text.h"
#include "perfetto/proto.h"

/* These bound the memory: at any of them, all frames are forgotten. */
#define MOST_FRAMES 60000U
#define MOST_SENT 120000U
#define MOST_TEXT_BYTES (MIB(4) - KIB(256))

enum interned_field {
	FUNCTION_NAMES = 5,
	FRAMES = 6,
	BUILD_IDS = 16,
	MAPPING_PATHS = 17,
	SOURCE_PATHS = 18,
	MAPPINGS = 19
};
enum {
	INTERNED_ID = 1,
	STRING_BYTES = 2
};
enum {
	MAPPING_BUILD_ID = 2,
	MAPPING_PATH = 7,
	MAPPING_EXACT_OFFSET = 8
};
enum {
	FRAME_FUNCTION = 2,
	FRAME_MAPPING = 3,
	FRAME_REL_PC = 4,
	FRAME_SOURCE_PATH = 5,
	FRAME_LINE = 6
};

/* Where interned data goes. */
struct recipient {
	struct interned_frames *frames;
	struct buffer *out;
	uint32_t sequence;
};

static int add_text(struct interned_frames *frames, const char *text, uint32_t *id)
{
	return intern_name(frames->setup->ctx, &frames->texts, span_of(text ? text : ""), id);
}

static bool is_mapped(const struct frame *frame)
{
	return frame->path && !frame->in_kernel;
}

static uint64_t rel_pc_of(const struct frame *frame)
{
	return is_mapped(frame) ? frame->file_offset : frame->address;
}

/* Perfetto's own profiler calls the kernel's mapping "kernel". */
static const char *path_of(const struct frame *frame)
{
	if (frame->path)
		return frame->path;
	return frame->in_kernel ? "kernel" : "unknown";
}

/* The flame graph of Perfetto 47 fails on a frame with no name, so its place stands in for one. */
static int add_function(struct interned_frames *frames, const struct frame *frame, const char *name,
			uint32_t *id)
{
	struct buffer *place = &frames->place;

	if (name && name[0])
		return add_text(frames, name, id);
	place->size = 0;
	if (is_mapped(frame)) {
		buffer_put_text(place, base_name(frame->path));
		buffer_put_text(place, "+");
	}
	buffer_put_text(place, "0x");
	buffer_put_hex(place, rel_pc_of(frame));
	if (add_text(frames, buffer_text(place), id) < 0)
		return -1;
	return buffer_check(frames->setup->ctx, place);
}

/* The last of a frame's source lines is in its own function, and the others were inlined there. */
static int keep_frame(void *user, const struct frame *frame, uint64_t *kept)
{
	struct interned_frames *frames = user;
	struct interned_frame added = {
		.rel_pc = rel_pc_of(frame),
		.map_offset = is_mapped(frame) ? frame->map.file_offset : 0,
		.dso = is_mapped(frame) ? frame->map.dso : NO_INDEX,
		.in_kernel = frame->in_kernel,
	};

	*kept = frames->all.count;
	if (add_text(frames, path_of(frame), &added.path) < 0)
		return -1;
	for (size_t i = 0; i < MAX(frame->line_count, 1); i++) {
		struct source_line line =
			frame->line_count ? frame->lines[i] : (struct source_line){ 0 };

		added.is_inlined = i + 1 < frame->line_count;
		added.line = line.line;
		if (add_function(frames, frame,
				 added.is_inlined ? line.function : frame->function.name,
				 &added.function) < 0 ||
		    add_text(frames, line.file, &added.source_file) < 0 ||
		    array_push(frames->setup->ctx, &frames->all, added) < 0)
			return -1;
	}
	return 0;
}

void interned_frames_init(struct interned_frames *frames, const struct writer_setup *setup,
			  size_t memo_size)
{
	*frames = (struct interned_frames){ .setup = setup,
					    .cache = { .ctx = setup->ctx,
						       .symbols = setup->symbols,
						       .keep = keep_frame,
						       .user = frames,
						       .memo_size = memo_size } };
}

/* Returns 1 if the entry is yet to be sent, which the caller must then do; otherwise 0 or -1. */
static int claim(const struct recipient *to, enum interned_field field, uint32_t id)
{
	uint64_t key = (uint64_t)to->sequence << 40 | (uint64_t)field << 32 | id;

	if (table_get(&to->frames->sent, key) != NO_INDEX)
		return 0;
	return table_set(to->frames->setup->ctx, &to->frames->sent, key, 0) < 0 ? -1 : 1;
}

static void put_string(struct buffer *out, enum interned_field field, uint32_t id,
		       struct span bytes)
{
	size_t start = proto_begin(out, field);

	proto_number(out, INTERNED_ID, id);
	proto_bytes(out, STRING_BYTES, bytes);
	proto_end(out, start);
}

static int send_text(const struct recipient *to, enum interned_field field, uint32_t text)
{
	int is_new = text == NO_NAME ? 0 : claim(to, field, text);

	if (is_new > 0)
		put_string(to->out, field, text, interned_key(&to->frames->texts, text));
	return MIN(is_new, 0);
}

/* Two DSOs can have one path. They take the odd ids, and what is known only by name the even. */
static uint32_t mapping_id(const struct interned_frame *frame)
{
	return frame->dso != NO_INDEX ? 2 * frame->dso + 1 : 2 * frame->path;
}

static struct build_id build_id_for(const struct interned_frames *frames,
				    const struct interned_frame *frame)
{
	const struct symbols *symbols = frames->setup->symbols;

	if (frame->dso != NO_INDEX)
		return dso_describe(symbols->dsos, frame->dso).build_id;
	if (frame->in_kernel && strcmp(interned_name(&frames->texts, frame->path), "kernel") == 0)
		return symbols->image.build_id;
	return (struct build_id){ 0 };
}

/* Without a range of addresses, a mapping serves all processes, and their frames are merged. */
static int send_mapping(const struct recipient *to, const struct interned_frame *frame)
{
	uint32_t id = mapping_id(frame);
	int is_new = claim(to, MAPPINGS, id);
	struct build_id build_id;
	size_t start;

	if (is_new <= 0)
		return is_new;
	if (send_text(to, MAPPING_PATHS, frame->path) < 0)
		return -1;
	build_id = build_id_for(to->frames, frame);
	if (build_id.size)
		put_string(to->out, BUILD_IDS, id, (struct span){ build_id.bytes, build_id.size });
	start = proto_begin(to->out, MAPPINGS);
	proto_number(to->out, INTERNED_ID, id);
	if (build_id.size)
		proto_number(to->out, MAPPING_BUILD_ID, id);
	/* Perfetto's own symbolizer needs it to turn an offset in the file into an address. */
	if (frame->map_offset)
		proto_number(to->out, MAPPING_EXACT_OFFSET, frame->map_offset);
	if (frame->path != NO_NAME)
		proto_number(to->out, MAPPING_PATH, frame->path);
	proto_end(to->out, start);
	return 0;
}

static int send_frame(const struct recipient *to, uint32_t index)
{
	const struct interned_frame *frame = &to->frames->all.items[index];
	struct buffer *out = to->out;
	size_t start;

	if (send_mapping(to, frame) < 0 || send_text(to, FUNCTION_NAMES, frame->function) < 0 ||
	    send_text(to, SOURCE_PATHS, frame->source_file) < 0)
		return -1;
	start = proto_begin(out, FRAMES);
	proto_number(out, INTERNED_ID, index + 1);
	proto_number(out, FRAME_FUNCTION, frame->function);
	proto_number(out, FRAME_MAPPING, mapping_id(frame));
	proto_number(out, FRAME_REL_PC, frame->rel_pc);
	if (frame->source_file != NO_NAME) {
		proto_number(out, FRAME_SOURCE_PATH, frame->source_file);
		proto_number(out, FRAME_LINE, frame->line);
	}
	proto_end(out, start);
	return 0;
}

static uint32_t outermost_of(const struct interned_frames *frames, uint32_t index)
{
	while (frames->all.items[index].is_inlined)
		index++;
	return index;
}

int interned_frames_send(struct interned_frames *frames, struct buffer *out, uint32_t sequence,
			 uint32_t handle)
{
	const struct recipient to = { frames, out, sequence };
	int is_new = claim(&to, FRAMES, handle);

	if (is_new <= 0)
		return is_new;
	for (uint32_t index = handle; index <= outermost_of(frames, handle); index++)
		if (send_frame(&to, index) < 0)
			return -1;
	return 0;
}

void interned_frames_put_ids(const struct interned_frames *frames, struct buffer *out,
			     uint32_t field, uint32_t handle)
{
	for (uint32_t id = outermost_of(frames, handle) + 1; id > handle; id--)
		proto_number(out, field, id);
}

bool interned_frames_are_full(const struct interned_frames *frames)
{
	return frames->all.count > MOST_FRAMES || frames->sent.count > MOST_SENT ||
	       frames->texts.entries.size > MOST_TEXT_BYTES;
}

void interned_frames_forget(struct interned_frames *frames)
{
	frame_cache_forget(&frames->cache);
	frames->all.count = 0;
	interner_clear(&frames->texts);
	table_clear(&frames->sent);
}

void interned_frames_free(struct interned_frames *frames)
{
	frame_cache_free(&frames->cache);
	buffer_free(&frames->place);
	free(frames->all.items);
	interner_free(&frames->texts);
	table_free(&frames->sent);
}
