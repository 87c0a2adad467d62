#include "ui/passage.h"

#include "base/i18n.h"
#include "base/json.h"
#include "base/text.h"
#include "core/status.h"
#include "tools/tools.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_LABEL = 12 };

const char *waiting_dots(int frame)
{
    static const char *const dots[] = {"...", ".", ".."};
    return dots[frame / 2 % 3];
}

static void put_separator(struct buf *out)
{
    if (out->length)
        buf_printf(out, " %s ", symbol(SYMBOL_DOT));
}

/* Names the settings in which this version differs from another. */
static void put_differences(struct buf *out, const struct reply *reply, const struct reply *other)
{
    struct error ignored;
    cJSON *ours = json_parse(reply->settings, strlen(reply->settings), &ignored);
    cJSON *theirs = json_parse(other->settings, strlen(other->settings), &ignored);
    const char *const names[][2] = {{reply->persona, other->persona}, {reply->model, other->model}};
    for (size_t i = 0; i < COUNT(names); i++) {
        if (*names[i][0] && !same(names[i][0], names[i][1])) {
            put_separator(out);
            buf_puts(out, names[i][0]);
        }
    }
    const cJSON *item;
    cJSON_ArrayForEach (item, ours) {
        if (!item->string || same(item->string, "seed") ||
            cJSON_Compare(item, json_get(theirs, item->string), true))
            continue;
        put_separator(out);
        if (cJSON_IsString(item))
            buf_puts(out, item->valuestring);
        else
            buf_printf(out, "%s %g", item->string, item->valuedouble);
    }
    cJSON_Delete(ours);
    cJSON_Delete(theirs);
}

static char *remark_on(const struct turn *turn, const struct reply *reply, bool last)
{
    struct buf remark = {0};
    if (turn->reply_count > 1) {
        size_t version = MIN(turn->chosen, turn->reply_count - 1);
        buf_printf(&remark, "%s %zu/%zu %s", symbol(SYMBOL_LESS), version + 1, turn->reply_count,
                   symbol(SYMBOL_MORE));
        put_differences(&remark, reply, turn->replies[version ? version - 1 : 1]);
    }
    if (reply->finished && finish_remark(reply->finish)) {
        put_separator(&remark);
        buf_puts(&remark, finish_remark(reply->finish));
    }
    if (last && reply->finished && reply->finish == FINISH_ERROR) {
        put_separator(&remark);
        buf_puts(&remark, _("/retry tries again"));
    }
    return remark.data;
}

static struct section quiet_section(char *text)
{
    return (struct section){text, "", {NO_RGB, NO_RGB, MUTED | ITALIC}, STYLE_MUTED};
}

static struct section deeds_section(const struct deeds *deeds, const char *name)
{
    struct buf lines = {0};
    for (size_t i = 0; i < deeds->count; i++) {
        char *story = deed_story(&deeds->items[i], name);
        if (story)
            buf_printf(&lines, "%s%s", lines.length ? "\n" : "", story);
        free(story);
    }
    return quiet_section(lines.data);
}

static struct section message_section(const struct turn *turn, const char *name)
{
    char *text = turn_caption(turn, name);
    switch (turn->kind) {
    case TURN_TALK:
        return (struct section){text, _("you"), STYLE_PLAIN, style_ink(RGB_USER, BOLD)};
    case TURN_NOTICE:
        return (struct section){text, "!", style_ink(RGB_WARNING, 0), style_ink(RGB_WARNING, BOLD)};
    case TURN_HELP:
        return (struct section){text, symbol(SYMBOL_HEART), style_ink(RGB_HELP, 0),
                                style_ink(RGB_HELP, BOLD)};
    default:
        return quiet_section(text);
    }
}

struct passage passage_new(const struct turn *turn, const struct passage_look *look)
{
    int label = MAX(text_width(look->name), text_width(_("you")));
    struct passage passage = {.gutter = MIN(label, MIN(LONGEST_LABEL, look->width / 5)) + 2,
                              .rows = 1};
    passage.sections[SECTION_MESSAGE] = message_section(turn, look->name);
    passage.sections[SECTION_DEEDS] = deeds_section(&turn->deeds, look->name);
    const struct reply *reply = turn_reply(turn);
    if (reply) {
        bool waiting = !reply->finished && is_blank(buf_text(&reply->text));
        char *text = xstrdup(waiting ? waiting_dots(look->frame) : buf_text(&reply->text));
        set_string(&text, trim(text));
        passage.sections[SECTION_REPLY] = (struct section){
            text, look->name, waiting ? STYLE_MUTED : STYLE_PLAIN, style_ink(look->rgb, BOLD)};
        passage.sections[SECTION_REMARK] =
            (struct section){remark_on(turn, reply, look->last), "", STYLE_MUTED, STYLE_MUTED};
    }
    for (int kind = 0; kind < SECTION_COUNT; kind++) {
        struct section *section = &passage.sections[kind];
        if (!section->text)
            continue;
        bool emphasis = turn->kind < TURN_NOTICE && kind != SECTION_DEEDS; /* 2*3*4 is a sum */
        section->flow = flow_new(section->text, look->width - passage.gutter, emphasis);
        if (look->needle)
            flow_mark_found(&section->flow, look->needle);
        passage.rows += (int)section->flow.line_count;
    }
    return passage;
}

void passage_free(struct passage *passage)
{
    for (int kind = 0; kind < SECTION_COUNT; kind++) {
        flow_free(&passage->sections[kind].flow);
        free(passage->sections[kind].text);
    }
}

/* The section that holds the row, whose number then becomes its line there; NULL for the blank. */
static const struct section *section_at(const struct passage *passage, int *row)
{
    --*row;
    for (int kind = 0; *row >= 0 && kind < SECTION_COUNT; kind++) {
        int lines = (int)passage->sections[kind].flow.line_count;
        if (*row < lines)
            return &passage->sections[kind];
        *row -= lines;
    }
    return NULL;
}

void passage_draw_row(const struct passage *passage, int row, struct rect rect)
{
    const struct section *section = section_at(passage, &row);
    if (!section)
        return;
    struct rect gutter = cut_left(&rect, passage->gutter);
    cut_right(&gutter, 2);
    if (row == 0)
        draw_right(&gutter, section->label_style, section->label);
    draw_flow_line(rect, &section->flow, (size_t)row, section->style);
}

uint64_t passage_position(enum section_kind section, size_t offset)
{
    return (uint64_t)(section + 1) << 32 | offset;
}

uint64_t passage_row_position(const struct passage *passage, int row)
{
    const struct section *section = section_at(passage, &row);
    return section ? passage_position((enum section_kind)(section - passage->sections),
                                      section->flow.lines[row].offset)
                   : 0;
}

int passage_row_at(const struct passage *passage, uint64_t position)
{
    int row = passage->rows - 1;
    while (row > 0 && passage_row_position(passage, row) > position)
        row--;
    return row;
}
