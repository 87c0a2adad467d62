#include "ui/panels.h"

#include "base/i18n.h"
#include "base/text.h"
#include "core/status.h"

#include <math.h>
#include <stdlib.h>

#define SLIDER_STEP 0.05
#define REST_SECONDS 0.25

enum { COLUMN_FROM_WIDTH = 72, COLUMN_FROM_HEIGHT = 14, LABEL_WIDTH = 10, VALUE_WIDTH = 14 };

static const struct setting {
    const char *option, *label;
    const char *const *words;
} settings[] = {
    {"time-of-day", N_("time"), times_of_day},
    {"tone", N_("your tone"), tones},
    {"temperature", N_("temperature"), NULL},
    {"top-p", "top-p", NULL},
    {"top-k", "top-k", NULL},
    {"repetition-penalty", N_("repetition"), NULL},
    {"max-tokens", N_("max tokens"), NULL},
};
enum { SETTING_COUNT = COUNT(settings), SETTINGS_HEIGHT = SETTING_COUNT + 2 };

static const uint32_t slider_colours[STAT_COUNT] = {0xFFAF5F, 0x87D787, 0xFF87AF};

static struct panel_layout lay_out_strip(const struct app *app, struct rect *body)
{
    struct panel_layout layout = {.strip = true};
    if (app->focus == FOCUS_SETTINGS) {
        layout.settings = cut_top(body, MIN(SETTINGS_HEIGHT, body->height - 4));
    } else if (app->focus == FOCUS_SLIDERS || body->height >= 20) {
        layout.sliders = cut_top(body, STAT_COUNT + 2);
    } else {
        layout.pet = cut_top(body, 1);
    }
    return layout;
}

struct panel_layout panels_lay_out(const struct app *app, struct rect *body)
{
    if (body->width < COLUMN_FROM_WIDTH || body->height < COLUMN_FROM_HEIGHT)
        return lay_out_strip(app, body);
    int sliders = 2 * STAT_COUNT + 2, large = 2 * SPRITE_HEIGHT + 4;
    bool roomy = body->width >= 110 && body->height >= large + sliders + SETTINGS_HEIGHT;
    struct rect column = cut_left(body, roomy ? 36 : 28);
    int pet = roomy ? large : column.height >= SPRITE_HEIGHT + 3 + sliders ? SPRITE_HEIGHT + 4 : 4;
    struct panel_layout layout = {.pet = cut_top(&column, MIN(pet, column.height - sliders))};
    bool both = column.height >= sliders + SETTINGS_HEIGHT;
    if (both || app->focus != FOCUS_SETTINGS) {
        int spare = column.height - sliders - (both ? SETTINGS_HEIGHT : 0);
        layout.sliders = cut_top(&column, sliders + (spare >= 2 && both   ? 2
                                                     : spare < 3 && !both ? spare
                                                                          : 0));
    }
    layout.settings = column;
    return layout;
}

double panels_stat(const struct app *app, enum stat_kind stat)
{
    const struct panels *panels = &app->panels;
    return panels->moving && panels->moved == stat ? panels->moved_to
                                                   : companion_stat(&app->chat->companion, stat);
}

static struct style border(const struct app *app, enum focus focus)
{
    return app->focus == focus ? app_accent(app, BOLD) : STYLE_FAINT;
}

/* A slider's two rows, or its one in a strip. */
static struct rect slider_rect(const struct panel_layout *layout, int stat)
{
    struct rect inside = box_inside(layout->sliders);
    int pitch = layout->strip ? 1 : inside.height >= 3 * STAT_COUNT - 1 ? 3 : 2;
    return (struct rect){inside.x, inside.y + stat * pitch, inside.width,
                         MIN(MIN(pitch, 2), inside.height)};
}

static struct rect bar_rect(const struct panel_layout *layout, int stat)
{
    struct rect rect = slider_rect(layout, stat);
    if (layout->strip) {
        cut_left(&rect, LABEL_WIDTH);
        cut_right(&rect, VALUE_WIDTH);
    }
    return cut_bottom(&rect, 1);
}

static void draw_pointer(const struct app *app, struct rect row)
{
    draw_text(&(struct rect){row.x - 1, row.y, 1, row.height}, app_accent(app, BOLD),
              symbol(SYMBOL_POINTER));
}

static void draw_sliders(const struct app *app, const struct panel_layout *layout,
                         const char *title)
{
    const struct companion *companion = &app->chat->companion;
    struct life life = companion_life(companion);
    bool tweaked = false;
    draw_box(layout->sliders, title, border(app, FOCUS_SLIDERS));
    for (int stat = 0; stat < STAT_COUNT; stat++) {
        double value = panels_stat(app, stat);
        bool chosen = app->focus == FOCUS_SLIDERS && app->panels.row == stat;
        struct rect row = slider_rect(layout, stat);
        if (chosen)
            draw_pointer(app, row);
        draw_text(&row, chosen ? app_accent(app, BOLD) : STYLE_PLAIN, _(stat_names[stat]));
        char *number = xprintf(" %.2f", value);
        draw_right(&row, chosen ? STYLE_BOLD : STYLE_PLAIN, number);
        draw_right(&row, STYLE_MUTED, _(stat_word(stat, value)));
        free(number);
        draw_bar(bar_rect(layout, stat), app->panels.eased[stat], slider_colours[stat]);
        tweaked |= fabs(value - life.stats[stat]) >= 0.005;
    }
    struct rect edge = rect_inset(rect_row(layout->sliders, layout->sliders.height - 1), 2, 0);
    if (companion->pet.tweak.frozen || tweaked)
        draw_right(&edge, STYLE_MUTED,
                   companion->pet.tweak.frozen ? _(" frozen ") : _(" tweaked "));
}

static int first_setting(const struct app *app, struct rect inside)
{
    return app->focus == FOCUS_SETTINGS ? MAX(app->panels.row - inside.height + 1, 0) : 0;
}

static void draw_settings(const struct app *app, struct rect rect)
{
    struct rect inside = draw_box(rect, _("settings"), border(app, FOCUS_SETTINGS));
    struct mood mood = companion_mood(&app->chat->companion);
    if (app->focus != FOCUS_SETTINGS && inside.height < 3) {
        draw_format(&inside, STYLE_MUTED, "%s %s %s", _(mood.time_of_day), symbol(SYMBOL_DOT),
                    _(mood.tone));
        return;
    }
    for (int y = 0, i = first_setting(app, inside); y < inside.height && i < SETTING_COUNT;
         y++, i++) {
        bool chosen = app->focus == FOCUS_SETTINGS && app->panels.row == i;
        struct rect row = rect_row(inside, y);
        struct buf value = {0};
        option_put(&value, app->options, option_find(settings[i].option));
        if (chosen)
            draw_pointer(app, row);
        draw_text(&row, chosen ? app_accent(app, BOLD) : STYLE_MUTED, _(settings[i].label));
        bool automatic = settings[i].words == times_of_day && !app->options->mood.time_of_day;
        char *text =
            automatic ? xprintf(_("%s (auto)"), _(mood.time_of_day)) : xstrdup(_(value.data));
        draw_right(&row, chosen ? STYLE_BOLD : STYLE_PLAIN, text);
        free(text);
        buf_free(&value);
    }
}

static void draw_pet(const struct app *app, struct rect rect, const char *name,
                     const struct pose *pose)
{
    const struct companion *companion = &app->chat->companion;
    struct rect inside = draw_box(rect, NULL, STYLE_FAINT),
                heading = rect_inset(rect_row(rect, 0), 2, 0);
    draw_format(&heading, app_accent(app, BOLD), " %s ", name);
    struct buf about = {0};
    buf_printf(&about, "%s %s ", companion->persona->name, symbol(SYMBOL_DOT));
    put_age(&about, &companion->pet);
    draw_centred(cut_bottom(&inside, 1), STYLE_MUTED, about.data);
    sprite_draw(inside, app->sprite, companion->persona->colour, pose);
    buf_free(&about);
}

void panels_draw(const struct app *app, const struct panel_layout *layout)
{
    char *name = companion_name(&app->chat->companion);
    struct pose pose = app_pose(app);
    char *title = xprintf("%s %s", pose_face(&pose), name);
    if (layout->strip) {
        struct rect row = rect_inset(layout->pet, 1, 0);
        draw_text(&row, app_accent(app, BOLD), title);
        for (int stat = 0; stat < STAT_COUNT; stat++)
            draw_format(&row, style_ink(slider_colours[stat], 0), " %s",
                        _(stat_word(stat, pose.stats[stat])));
    } else {
        draw_pet(app, layout->pet, name, &pose);
    }
    if (layout->sliders.height)
        draw_sliders(app, layout, layout->strip ? title : _("mood"));
    if (layout->settings.height)
        draw_settings(app, layout->settings);
    free(title);
    free(name);
}

void panels_commit(struct app *app)
{
    struct panels *panels = &app->panels;
    if (panels->moving && app->chat->has_pet)
        companion_set_stat(&app->chat->companion, panels->moved, panels->moved_to);
    panels->moving = false;
}

static void move_slider(struct app *app, enum stat_kind stat, double value)
{
    struct panels *panels = &app->panels;
    if (panels->moved != stat)
        panels_commit(app);
    panels->moving = true;
    panels->moved = stat;
    panels->moved_to = CLAMP(value, 0, 1);
    panels->moved_at = app->now;
}

/* One step along a grid, from a value that may lie between its points. */
static double stepped(double value, double step, int direction)
{
    double points = value / step;
    return (direction > 0 ? floor(points + 0.1) + 1 : ceil(points - 0.1) - 1) * step;
}

/* The word before or after the current one. The time of day has "auto" beyond its last. */
static const char *next_word(const char *const *words, const char *current, int direction)
{
    int count = 0, at = 0;
    for (; words[count]; count++)
        at = same(words[count], current) ? count : at;
    at = current ? at : count;
    count += words == times_of_day;
    const char *word = words[(at + direction + count) % count];
    return word ? word : "auto";
}

static void change_setting(struct app *app, int direction, bool to_the_end)
{
    const struct setting *setting = &settings[app->panels.row];
    const struct option_row *row = option_find(setting->option);
    const void *field = (const char *)app->options + row->offset;
    char *value;
    if (setting->words) {
        value = xstrdup(next_word(setting->words, *(const char *const *)field, direction));
    } else {
        double now = row->type == OPTION_INTEGER ? *(const int *)field : *(const double *)field;
        double next = to_the_end ? direction * HUGE_VAL : stepped(now, row->step, direction);
        value = xprintf("%g", CLAMP(next, row->low, row->high));
    }
    option_set(app->options, row, value, FROM_FLAG, &(struct error){0});
    free(value);
}

void panels_act(struct app *app, enum action action)
{
    struct panels *panels = &app->panels;
    int rows = app->focus == FOCUS_SLIDERS ? STAT_COUNT : SETTING_COUNT;
    int direction = action == ACTION_LEFT || action == ACTION_START
                        ? -1
                        : action == ACTION_RIGHT || action == ACTION_END;
    bool to_the_end = action == ACTION_START || action == ACTION_END;
    if (action == ACTION_UP || action == ACTION_DOWN)
        panels->row = (panels->row + (action == ACTION_UP ? rows - 1 : 1)) % rows;
    else if (direction && app->focus == FOCUS_SETTINGS)
        change_setting(app, direction, to_the_end);
    else if (direction)
        move_slider(app, panels->row,
                    to_the_end ? direction
                               : stepped(panels_stat(app, panels->row), SLIDER_STEP, direction));
}

static void drag(struct app *app, const struct panel_layout *layout, int x)
{
    int stat = app->panels.dragging - 1;
    struct rect bar = bar_rect(layout, stat);
    move_slider(app, stat, round(100.0 * (x - bar.x) / MAX(bar.width - 1, 1)) / 100);
}

/* Moves the focus to the row under the mouse. */
static bool point_at(struct app *app, const struct panel_layout *layout, struct mouse mouse)
{
    struct rect inside = box_inside(layout->settings);
    for (int stat = 0; stat < STAT_COUNT; stat++) {
        if (rect_has(slider_rect(layout, stat), mouse.x, mouse.y)) {
            app->focus = FOCUS_SLIDERS;
            app->panels.row = stat;
            return true;
        }
    }
    if (!rect_has(inside, mouse.x, mouse.y))
        return false;
    app->panels.row = MIN(first_setting(app, inside) + mouse.y - inside.y, SETTING_COUNT - 1);
    app->focus = FOCUS_SETTINGS;
    return true;
}

bool panels_mouse(struct app *app, const struct panel_layout *layout, struct mouse mouse)
{
    struct panels *panels = &app->panels;
    if (mouse.kind == MOUSE_DRAG || mouse.kind == MOUSE_RELEASE) {
        if (panels->dragging && mouse.kind == MOUSE_DRAG)
            drag(app, layout, mouse.x);
        else
            panels->dragging = 0;
        return true;
    }
    enum focus before = app->focus;
    if (!point_at(app, layout, mouse))
        return false;
    if (mouse.kind != MOUSE_PRESS) {
        panels_act(app, mouse.kind == MOUSE_WHEEL_UP ? ACTION_RIGHT : ACTION_LEFT);
    } else if (app->focus == FOCUS_SLIDERS &&
               rect_has(bar_rect(layout, panels->row), mouse.x, mouse.y)) {
        panels->dragging = panels->row + 1;
        drag(app, layout, mouse.x);
    }
    /* Whoever drags a slider in mid-sentence wants to go on typing. */
    if (app->focus == FOCUS_SLIDERS && before == FOCUS_INPUT)
        app->focus = before;
    return true;
}

void panels_tick(struct app *app)
{
    struct panels *panels = &app->panels;
    if (panels->moving && app->now >= panels->moved_at + REST_SECONDS)
        panels_commit(app);
    for (int stat = 0; app->chat->has_pet && stat < STAT_COUNT; stat++) {
        double gap = panels_stat(app, stat) - panels->eased[stat];
        panels->eased[stat] += app->options->animation && fabs(gap) > 0.01 ? gap * 0.4 : gap;
    }
}

double panels_next_frame(const struct app *app)
{
    const struct panels *panels = &app->panels;
    for (int stat = 0; app->chat->has_pet && stat < STAT_COUNT; stat++)
        if (fabs(panels_stat(app, stat) - panels->eased[stat]) > 0.001)
            return app->now + 0.03;
    return panels->moving ? panels->moved_at + REST_SECONDS : 0;
}
