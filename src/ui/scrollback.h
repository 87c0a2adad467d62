/*
 * The transcript on screen. Only the turns in view are ever wrapped, so its length costs nothing.
 * Zero-initialise it.
 */
#pragma once

#include "core/companion.h"
#include "ui/draw.h"

/* A place in the text, which stays the same place at any width. */
struct place {
    int64_t turn;
    uint64_t position;
};

struct scrollback {
    bool held; /* otherwise it follows the newest line */
    struct place top;
    const char *needle; /* borrowed; highlighted if not NULL */
    bool has_match;
    struct place match;
    /* Looking a persona up reads files, so the colours are kept. */
    struct strings personas;
    uint32_t *colours;
};

void scrollback_free(struct scrollback *scrollback);
void scrollback_draw(struct scrollback *scrollback, const struct companion *companion,
                     struct rect rect, int frame);
/* Negative `lines` go up. Reaching the end lets it follow again. */
void scrollback_scroll(struct scrollback *scrollback, struct companion *companion, struct rect rect,
                       int lines);
void scrollback_to_oldest(struct scrollback *scrollback, struct companion *companion,
                          struct rect rect);
/* Goes to the needle's next match, from the current one or else from the end. */
bool scrollback_find(struct scrollback *scrollback, struct companion *companion, struct rect rect,
                     bool older);
