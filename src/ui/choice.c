#include "ui/choice.h"

size_t choice_move(size_t chosen, size_t count, enum action action)
{
    switch (action) {
    case ACTION_UP:
    case ACTION_LEFT:
    case ACTION_PREVIOUS:
        return (chosen + count - 1) % count;
    case ACTION_DOWN:
    case ACTION_RIGHT:
    case ACTION_NEXT:
        return (chosen + 1) % count;
    case ACTION_START:
    case ACTION_PAGE_UP:
        return 0;
    case ACTION_END:
    case ACTION_PAGE_DOWN:
        return count - 1;
    default:
        return chosen;
    }
}

size_t choice_first_shown(size_t chosen, size_t room)
{
    return chosen < MAX(room, 1) ? 0 : chosen + 1 - MAX(room, 1);
}

void choice_click(struct app *app, struct rect rows, struct mouse event, size_t *chosen,
                  size_t count)
{
    size_t index = choice_first_shown(*chosen, (size_t)rows.height) + (size_t)(event.y - rows.y);
    if (!rect_has(rows, event.x, event.y) || index >= count)
        return;
    if (index == *chosen)
        app->view->act(app, ACTION_ACCEPT);
    else
        *chosen = index;
}

void choice_draw_row(struct rect row, bool chosen, struct style style, const char *name,
                     int name_width, const char *description)
{
    style.effects |= chosen ? BOLD : 0;
    draw_format(&row, style, "%s ", chosen ? symbol(SYMBOL_POINTER) : " ");
    struct rect column = cut_left(&row, name_width);
    draw_text(&column, style, name);
    cut_left(&row, 2);
    draw_text(&row, chosen ? STYLE_PLAIN : STYLE_MUTED, description);
}
