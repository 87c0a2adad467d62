#include "ui/draw.h"

#include "base/utf8.h"

#include <curses.h>
#include <math.h>
#include <stdlib.h>

static int cursor_x, cursor_y;

struct rect screen_rect(void)
{
    return (struct rect){0, 0, COLS, LINES};
}

bool rect_has(struct rect rect, int x, int y)
{
    return x >= rect.x && x < rect.x + rect.width && y >= rect.y && y < rect.y + rect.height;
}

struct rect rect_inset(struct rect rect, int across, int down)
{
    return (struct rect){rect.x + across, rect.y + down, MAX(rect.width - 2 * across, 0),
                         MAX(rect.height - 2 * down, 0)};
}

struct rect rect_row(struct rect rect, int row)
{
    return (struct rect){rect.x, rect.y + row, rect.width, row >= 0 && row < rect.height};
}

struct rect rect_centred(struct rect outer, int width, int height)
{
    width = MIN(width, outer.width);
    height = MIN(height, outer.height);
    return (struct rect){outer.x + (outer.width - width) / 2, outer.y + (outer.height - height) / 2,
                         width, height};
}

struct rect cut_top(struct rect *rect, int rows)
{
    rows = CLAMP(rows, 0, rect->height);
    rect->y += rows;
    rect->height -= rows;
    return (struct rect){rect->x, rect->y - rows, rect->width, rows};
}

struct rect cut_bottom(struct rect *rect, int rows)
{
    rows = CLAMP(rows, 0, rect->height);
    rect->height -= rows;
    return (struct rect){rect->x, rect->y + rect->height, rect->width, rows};
}

struct rect cut_left(struct rect *rect, int columns)
{
    columns = CLAMP(columns, 0, rect->width);
    rect->x += columns;
    rect->width -= columns;
    return (struct rect){rect->x - columns, rect->y, columns, rect->height};
}

struct rect cut_right(struct rect *rect, int columns)
{
    columns = CLAMP(columns, 0, rect->width);
    rect->width -= columns;
    return (struct rect){rect->x + rect->width, rect->y, columns, rect->height};
}

void draw_begin(void)
{
    style_use(STYLE_PLAIN);
    erase();
    cursor_x = -1;
}

void draw_end(void)
{
    if (cursor_x < 0)
        curs_set(0);
    move(cursor_x < 0 ? 0 : cursor_y, MAX(cursor_x, 0));
    refresh();
    if (cursor_x >= 0)
        curs_set(1);
}

void draw_from_scratch(void)
{
    clearok(curscr, TRUE);
}

/* False if it does not fit. */
static bool put_glyph(struct rect *row, const char *cluster, size_t length)
{
    wchar_t shape[SHAPE_LIMIT];
    int width = glyph_shape(cluster, length, shape);
    if (width > row->width || row->height < 1)
        return false;
    mvaddwstr(row->y, row->x, shape);
    cut_left(row, width);
    return true;
}

void draw_text(struct rect *row, struct style style, const char *text)
{
    bool too_long = text_width(text) > row->width;
    struct rect room = *row;
    cut_right(&room, too_long);
    style_use(style);
    for (size_t length; (length = utf8_grapheme(text)); text += length)
        if (!put_glyph(&room, *text == '\n' ? " " : text, *text == '\n' ? 1 : length))
            break;
    cut_left(row, room.x - row->x);
    if (too_long)
        put_glyph(row, symbol(SYMBOL_ELLIPSIS), utf8_grapheme(symbol(SYMBOL_ELLIPSIS)));
}

void draw_format(struct rect *row, struct style style, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = xvprintf(format, args);
    va_end(args);
    draw_text(row, style, text);
    free(text);
}

void draw_right(struct rect *row, struct style style, const char *text)
{
    struct rect place = cut_right(row, text_width(text));
    draw_text(&place, style, text);
}

void draw_centred(struct rect row, struct style style, const char *text)
{
    cut_left(&row, (row.width - text_width(text)) / 2);
    draw_text(&row, style, text);
}

void draw_flow_line(struct rect row, const struct flow *flow, size_t line, struct style style)
{
    int marks = -1;
    for (size_t i = flow->lines[line].first; i < flow->lines[line].end; i++) {
        const struct glyph *glyph = &flow->glyphs[i];
        if (glyph->marks != marks) {
            marks = glyph->marks;
            struct style marked = style;
            marked.effects |= (marks & MARK_BOLD ? BOLD : 0) |
                              (marks & MARK_ACTION ? ITALIC | MUTED : 0) |
                              (marks & MARK_FOUND ? REVERSED : 0);
            style_use(marked);
        }
        put_glyph(&row, flow->text + glyph->offset, glyph->length);
    }
}

int draw_paragraph(struct rect rect, struct style style, const char *text, bool centred)
{
    struct flow flow = flow_new(text, rect.width, true);
    int height = (int)flow.line_count;
    for (int line = 0; line < MIN(height, rect.height); line++) {
        struct rect row = rect_row(rect, line);
        int width = 0, inked = 0;
        for (size_t i = flow.lines[line].first; centred && i < flow.lines[line].end; i++) {
            width += flow.glyphs[i].width;
            inked = text[flow.glyphs[i].offset] == ' ' ? inked : width;
        }
        cut_left(&row, centred ? (row.width - inked) / 2 : 0);
        if (line + 1 == rect.height && height > rect.height)
            draw_right(&row, style, symbol(SYMBOL_ELLIPSIS));
        draw_flow_line(row, &flow, (size_t)line, style);
    }
    flow_free(&flow);
    return height;
}

int paragraph_height(const char *text, int width)
{
    return draw_paragraph((struct rect){.width = width}, STYLE_PLAIN, text, false);
}

static void fill(struct rect row, struct style style, const char *cell)
{
    style_use(style);
    for (size_t length = utf8_grapheme(cell); row.width > 0 && put_glyph(&row, cell, length);)
        continue;
}

struct rect box_inside(struct rect rect)
{
    return rect_inset(rect, 2, 1);
}

struct rect draw_box(struct rect rect, const char *title, struct style border)
{
    for (int y = 0; y < rect.height; y++) {
        bool top = y == 0, bottom = y == rect.height - 1;
        struct rect row = rect_row(rect, y);
        draw_text(&row, border,
                  symbol(top      ? SYMBOL_TOP_LEFT
                         : bottom ? SYMBOL_BOTTOM_LEFT
                                  : SYMBOL_DOWN));
        draw_right(&row, border,
                   symbol(top      ? SYMBOL_TOP_RIGHT
                          : bottom ? SYMBOL_BOTTOM_RIGHT
                                   : SYMBOL_DOWN));
        fill(row, top || bottom ? border : STYLE_PLAIN,
             top || bottom ? symbol(SYMBOL_ACROSS) : " ");
    }
    struct rect heading = rect_inset(rect_row(rect, 0), 2, 0);
    if (title)
        draw_format(&heading,
                    border.effects & FAINT ? STYLE_MUTED : (struct style){border.rgb, NO_RGB, BOLD},
                    " %s ", title);
    return box_inside(rect);
}

void draw_bar(struct rect row, double value, uint32_t rgb)
{
    static const char *const eighths[] = {" ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    int width = row.width, filled = (int)lround(value * width * 8);
    for (int cell = 0; cell < width; cell++) {
        int part = CLAMP(filled - 8 * cell, 0, 8);
        struct style style = {(int32_t)rgb, rgb_track(), 0};
        if (!theme_is_unicode())
            draw_text(&row, part >= 4 ? style_ink(rgb, 0) : STYLE_FAINT, part >= 4 ? "#" : "-");
        else if (part == 0 && style.background == NO_RGB)
            draw_text(&row, STYLE_FAINT, "░");
        else
            draw_text(&row, style, eighths[part]);
    }
}

int editor_width(struct rect rect)
{
    return rect.width - 1;
}

void draw_editor(struct rect rect, const struct editor *editor, const char *placeholder,
                 bool focused)
{
    struct flow flow = flow_new(buf_text(&editor->text), editor_width(rect), false);
    int column, line = (int)flow_locate(&flow, editor->cursor, &column);
    int top = focused ? MAX(line - rect.height + 1, 0) : 0;
    for (int y = 0; y < rect.height && top + y < (int)flow.line_count; y++)
        draw_flow_line(rect_row(rect, y), &flow, (size_t)top + (size_t)y, STYLE_PLAIN);
    if (focused) {
        cursor_x = rect.x + MIN(column, rect.width - 1);
        cursor_y = rect.y + line - top;
    }
    if (editor->text.length == 0)
        draw_text(&rect, STYLE_FAINT, placeholder);
    flow_free(&flow);
}
