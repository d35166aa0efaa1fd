// SPDX-License-Identifier: MIT
/*
 * Stack frames, with their names and mappings, as Perfetto's interned data. Each packet sequence
 * has tables of its own, so a frame is looked up once and then sent to each sequence that uses it.
 */
#ifndef PERFETTO_STACKS_FRAMES_H
#define PERFETTO_STACKS_FRAMES_H

#include "trace/writer.h"

/* One function at an address. A function that was inlined there is a frame of its own. */
struct interned_frame {
	uint64_t rel_pc;     /* the offset in the mapped file, or else the address */
	uint64_t map_offset; /* where its map starts in that file */
	uint32_t function;   /* these three are in `texts` */
	uint32_t source_file;
	uint32_t path;
	uint32_t line;
	uint32_t dso; /* NO_INDEX in the kernel, and outside all maps */
	bool in_kernel;
	bool is_inlined; /* in the next frame */
};

struct interned_frames {
	const struct writer_setup *setup;
	/* The handle of an address is the index of its innermost frame. */
	struct frame_cache cache;
	ARRAY(struct interned_frame) all;
	struct interner texts;
	struct buffer place; /* work space */
	struct table sent;   /* by sequence, table and id */
};

void interned_frames_init(struct interned_frames *frames, const struct writer_setup *setup,
			  size_t memo_size);
/* Appends to the InternedData in `out` what the sequence lacks of the frames of one address. */
MUST_CHECK int interned_frames_send(struct interned_frames *frames, struct buffer *out,
				    uint32_t sequence, uint32_t handle);
/* Appends the ids of those frames as that field, outermost first. */
void interned_frames_put_ids(const struct interned_frames *frames, struct buffer *out,
			     uint32_t field, uint32_t handle);
bool interned_frames_are_full(const struct interned_frames *frames);
/* Ids are used again afterwards, so every sequence must clear its tables. */
void interned_frames_forget(struct interned_frames *frames);
void interned_frames_free(struct interned_frames *frames);

#endif
