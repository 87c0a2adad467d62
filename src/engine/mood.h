/* How the mochi is, and the words for it. */
#pragma once

#include <time.h>

enum stat_kind { HUNGER, HAPPINESS, BOND, STAT_COUNT };

struct mood {
    double stats[STAT_COUNT]; /* 0 to 1; hunger 1 is starving */
    const char *time_of_day;
    const char *tone; /* the user's */
};

extern const char *const stat_names[STAT_COUNT];
extern const double stat_defaults[STAT_COUNT];
/* What the built-in model knows. Each list ends with NULL. */
extern const char *const times_of_day[];
extern const char *const tones[];

/* Stats have five bands; the bands of the bond are its named stages. */
enum { STAT_BANDS = 5 };
int stat_band(enum stat_kind stat, double value);
/* One word for the screen, untranslated. */
const char *stat_word(enum stat_kind stat, double value);
/* What follows "you are" in a chat model's prompt. */
const char *stat_phrase(enum stat_kind stat, double value);

const char *time_of_day_at(time_t when);
