/* Drawing on the screen. Nothing is drawn outside the space given, and no text is interpreted. */
#pragma once

#include "ui/editor.h"
#include "ui/flow.h"
#include "ui/theme.h"

struct rect {
    int x, y, width, height;
};

struct rect screen_rect(void);
bool rect_has(struct rect rect, int x, int y);
struct rect rect_inset(struct rect rect, int across, int down);
struct rect rect_row(struct rect rect, int row);
struct rect rect_centred(struct rect outer, int width, int height);
/* Each takes a strip off the rectangle and returns it. */
struct rect cut_top(struct rect *rect, int rows);
struct rect cut_bottom(struct rect *rect, int rows);
struct rect cut_left(struct rect *rect, int columns);
struct rect cut_right(struct rect *rect, int columns);

/* A frame is drawn between these. The cursor is hidden unless something placed it. */
void draw_begin(void);
void draw_end(void);
void draw_from_scratch(void);

/* Each writes on the rectangle's first row, with an ellipsis if need be, and uses that space up. */
void draw_text(struct rect *row, struct style style, const char *text);
void draw_format(struct rect *row, struct style style, const char *format, ...) PRINTF_LIKE(3, 4);
void draw_right(struct rect *row, struct style style, const char *text);
void draw_centred(struct rect row, struct style style, const char *text);

void draw_flow_line(struct rect row, const struct flow *flow, size_t line, struct style style);
/* Wraps the text, with markup, and returns the rows that it would need. */
int draw_paragraph(struct rect rect, struct style style, const char *text, bool centred);
int paragraph_height(const char *text, int width);

/* Clears the rectangle and frames it. Returns the inside, with a cell of padding at the sides. */
struct rect draw_box(struct rect rect, const char *title, struct style border);
struct rect box_inside(struct rect rect);
void draw_bar(struct rect row, double value, uint32_t rgb);
/* Scrolls to keep the cursor in view, and places it there if `focused`. */
void draw_editor(struct rect rect, const struct editor *editor, const char *placeholder,
                 bool focused);
/* The width that an editor wraps at: a cell is kept for the cursor. */
int editor_width(struct rect rect);
