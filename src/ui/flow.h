/* Text measured in cells and wrapped into lines. Uses no curses. */
#pragma once

#include "base/buf.h"

#include <stdbool.h>
#include <stdint.h>
#include <wchar.h>

enum { MARK_ACTION = 1, MARK_BOLD = 2, MARK_FOUND = 4 };

/* One grapheme cluster. */
struct glyph {
    uint32_t offset, length;
    uint16_t width;
    uint8_t marks;
};

struct flow_line {
    size_t first, end; /* glyphs */
    size_t offset;     /* of its start in the text */
};

struct flow {
    const char *text; /* borrowed */
    struct glyph *glyphs;
    size_t glyph_count;
    struct flow_line *lines; /* at least one */
    size_t line_count;
};

/* With `markup`, *actions* and **bold** are marked, and the doubled asterisks hidden. */
struct flow flow_new(const char *text, int width, bool markup);
void flow_free(struct flow *flow);
/* Marks each place where the text has `needle`, in any letter case. */
void flow_mark_found(struct flow *flow, const char *needle);
/* The line that holds the byte, and its column there. */
size_t flow_locate(const struct flow *flow, size_t offset, int *column);
/* The byte nearest to a column of a line. */
size_t flow_offset_at(const struct flow *flow, size_t line, int column);

/*
 * What to draw for a cluster, and its width. Terminals disagree on the width of emoji sequences, so
 * their joiners and selectors are left out; control characters become visible.
 */
enum { SHAPE_LIMIT = 16 };
int glyph_shape(const char *cluster, size_t length, wchar_t shape[SHAPE_LIMIT]);
int text_width(const char *text);

/* The length of the match if the text starts with `needle`, in any letter case; else zero. */
size_t match_length(const char *text, const char *needle);
