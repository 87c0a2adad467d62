/* Colours and symbols, brought down to what this terminal has. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { NO_RGB = -1 };
enum { BOLD = 1, ITALIC = 2, REVERSED = 4, MUTED = 8, FAINT = 16 };

struct style {
    int32_t rgb, background; /* NO_RGB for the terminal's own */
    unsigned effects;
};

#define STYLE_PLAIN ((struct style){NO_RGB, NO_RGB, 0})
#define STYLE_BOLD ((struct style){NO_RGB, NO_RGB, BOLD})
#define STYLE_MUTED ((struct style){NO_RGB, NO_RGB, MUTED})
#define STYLE_FAINT ((struct style){NO_RGB, NO_RGB, FAINT})
enum { RGB_WARNING = 0xFFAF5F, RGB_HELP = 0x5FD7D7, RGB_USER = 0x87AFFF };

enum symbol {
    SYMBOL_TOP_LEFT,
    SYMBOL_TOP_RIGHT,
    SYMBOL_BOTTOM_LEFT,
    SYMBOL_BOTTOM_RIGHT,
    SYMBOL_ACROSS,
    SYMBOL_DOWN,
    SYMBOL_POINTER,
    SYMBOL_DOT,
    SYMBOL_ELLIPSIS,
    SYMBOL_HEART,
    SYMBOL_LESS,
    SYMBOL_MORE,
    SYMBOL_BELOW,
};

/* Call after curses has started. `setting` is auto, dark or light. */
void theme_start(const char *setting);
void theme_set_light(bool light);
bool theme_has_colour(void);
bool theme_is_unicode(void);

const char *symbol(enum symbol which);
/* Text in this colour, darkened or lightened until it reads on the background. */
struct style style_ink(uint32_t rgb, unsigned effects);
/* `share` of the way from one colour to another. */
uint32_t rgb_mix(uint32_t from, uint32_t to, double share);
/* The unfilled part of a bar; NO_RGB if there are too few colours for one. */
int32_t rgb_track(void);
void style_use(struct style style);
