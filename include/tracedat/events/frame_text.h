// SPDX-License-Identifier: MIT
/* The text that stands for a frame in a trace.dat. It is made once for each address. */
#ifndef TRACEDAT_EVENTS_FRAME_TEXT_H
#define TRACEDAT_EVENTS_FRAME_TEXT_H

#include "trace/writer.h"

enum frame_style {
	STYLE_LINE,  /* "\n=> FILE+0xOFFSET (ADDRESS) in FUNCTION+0xOFFSET" */
	STYLE_ROW,   /* " <- FUNCTION" */
	STYLE_PLACE, /* "FILE+0xOFFSET", a NUL, and "FUNCTION+0xOFFSET" */
};

#define ROW_SEPARATOR " <- "
/* No frame's text is longer. */
#define FRAME_TEXT_MOST KIB(12)

struct frame_texts {
	enum frame_style style;
	struct frame_cache cache; /* a handle is the text's size << 32 | its offset */
	struct buffer text;
};

void frame_texts_init(struct frame_texts *texts, const struct writer_setup *setup,
		      enum frame_style style, size_t memo_size);
/* Keeps the memory bounded, by forgetting all if there is too much. */
void frame_texts_trim(struct frame_texts *texts);
void frame_texts_free(struct frame_texts *texts);

/* The text is valid until the next look-up. */
static inline struct span frame_text(const struct frame_texts *texts, uint64_t handle)
{
	return (struct span){ texts->text.data + (uint32_t)handle, (size_t)(handle >> 32) };
}

#endif
