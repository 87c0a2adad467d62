#include "ui/editor.h"

#include "base/utf8.h"
#include "ui/flow.h"

#include <stdlib.h>
#include <string.h>

void editor_free(struct editor *editor)
{
    buf_free(&editor->text);
    buf_free(&editor->cut);
}

static size_t line_start(const char *text, size_t at)
{
    while (at > 0 && text[at - 1] != '\n')
        at--;
    return at;
}

/* The start of the grapheme that holds the byte. Clusters can only be found going forwards. */
static size_t grapheme_start(const char *text, size_t byte)
{
    size_t at = byte;
    while (at > 0 && ((text[at - 1] | text[at]) & 0x80 || text[at - 1] == '\r'))
        at--;
    for (size_t length; (length = utf8_grapheme(text + at)) && at + length <= byte;)
        at += length;
    return at;
}

static size_t before(const char *text, size_t at)
{
    return at ? grapheme_start(text, at - 1) : 0;
}

static size_t after(const char *text, size_t at)
{
    return at + utf8_grapheme(text + at);
}

static bool is_space_at(const char *text, size_t at)
{
    text += at;
    return utf8_is_space(utf8_next(&text));
}

static size_t word_before(const char *text, size_t at)
{
    while (at > 0 && is_space_at(text, utf8_floor(text, at - 1)))
        at = utf8_floor(text, at - 1);
    while (at > 0 && !is_space_at(text, utf8_floor(text, at - 1)))
        at = utf8_floor(text, at - 1);
    return grapheme_start(text, at);
}

static size_t word_after(const char *text, size_t at)
{
    while (text[at] && is_space_at(text, at))
        at = after(text, at);
    while (text[at] && !is_space_at(text, at))
        at = after(text, at);
    return at;
}

static void replace(struct editor *editor, size_t begin, size_t end, const char *text)
{
    buf_splice(&editor->text, begin, end - begin, text, strlen(text));
    /* The change may have joined the cursor's neighbours into one grapheme. */
    size_t cursor = begin + strlen(text), start = grapheme_start(editor->text.data, cursor);
    editor->cursor = start == cursor ? cursor : after(editor->text.data, start);
}

void editor_set(struct editor *editor, const char *text)
{
    char *copy = xstrdup(text); /* it may be part of the old text */
    replace(editor, 0, editor->text.length, copy);
    free(copy);
}

void editor_insert(struct editor *editor, const char *text)
{
    replace(editor, editor->cursor, editor->cursor, text);
    editor->cutting = false;
}

static void cut(struct editor *editor, size_t begin, size_t end, bool joining)
{
    if (!joining && end > begin)
        buf_truncate(&editor->cut, 0);
    buf_splice(&editor->cut, begin < editor->cursor ? 0 : editor->cut.length, 0,
               buf_text(&editor->text) + begin, end - begin);
    replace(editor, begin, end, "");
    editor->cutting = true;
}

static void transpose(struct editor *editor)
{
    const char *text = buf_text(&editor->text);
    size_t middle = text[editor->cursor] ? editor->cursor : before(text, editor->cursor);
    size_t begin = before(text, middle), end = after(text, middle);
    char *swapped = xprintf("%.*s%.*s", (int)(end - middle), text + middle, (int)(middle - begin),
                            text + begin);
    replace(editor, begin, end, swapped);
    free(swapped);
}

static bool move_vertically(struct editor *editor, bool up, int width)
{
    struct flow flow = flow_new(buf_text(&editor->text), width, false);
    int column;
    size_t line = flow_locate(&flow, editor->cursor, &column);
    bool moves = up ? line > 0 : line + 1 < flow.line_count;
    if (moves)
        editor->cursor = flow_offset_at(&flow, up ? line - 1 : line + 1, column);
    flow_free(&flow);
    return moves;
}

/* Where the action takes the cursor, or deletes up to. */
static size_t reach(const char *text, size_t at, enum action action)
{
    switch (action) {
    case ACTION_LEFT:
    case ACTION_BACKSPACE:
        return before(text, at);
    case ACTION_WORD_LEFT:
    case ACTION_CUT_WORD_LEFT:
        return word_before(text, at);
    case ACTION_WORD_RIGHT:
    case ACTION_CUT_WORD_RIGHT:
        return word_after(text, at);
    case ACTION_START:
    case ACTION_CUT_TO_START:
        return line_start(text, at);
    case ACTION_END:
    case ACTION_CUT_TO_END:
        return at + strcspn(text + at, "\n");
    default:
        return after(text, at);
    }
}

bool editor_act(struct editor *editor, enum action action, int width)
{
    const char *text = buf_text(&editor->text);
    size_t at = editor->cursor, to = reach(text, at, action);
    bool joining = editor->cutting;
    editor->cutting = false;
    switch (action) {
    case ACTION_LEFT:
    case ACTION_RIGHT:
    case ACTION_WORD_LEFT:
    case ACTION_WORD_RIGHT:
    case ACTION_START:
    case ACTION_END:
        editor->cursor = to;
        return true;
    case ACTION_UP:
    case ACTION_DOWN:
        return move_vertically(editor, action == ACTION_UP, width);
    case ACTION_BACKSPACE:
    case ACTION_DELETE:
    case ACTION_DELETE_OR_QUIT:
        replace(editor, MIN(at, to), MAX(at, to), "");
        return true;
    case ACTION_CUT_TO_START:
    case ACTION_CUT_TO_END:
    case ACTION_CUT_WORD_LEFT:
    case ACTION_CUT_WORD_RIGHT:
        if (to == at) /* at the edge of a line, the line break goes */
            to = action == ACTION_CUT_TO_START || action == ACTION_CUT_WORD_LEFT ? before(text, at)
                                                                                 : after(text, at);
        cut(editor, MIN(at, to), MAX(at, to), joining);
        return true;
    case ACTION_YANK:
    case ACTION_NEWLINE:
        editor_insert(editor, action == ACTION_YANK ? buf_text(&editor->cut) : "\n");
        return true;
    case ACTION_TRANSPOSE:
        transpose(editor);
        return true;
    default:
        return false;
    }
}
