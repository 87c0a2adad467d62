/* The rules of a pet's life. Pure: the time is always given. */
#pragma once

#include "engine/mood.h"

#include <stdbool.h>
#include <stdint.h>

enum life_event { LIFE_FEED, LIFE_PLAY, LIFE_HUG, LIFE_NAP, LIFE_TALK, LIFE_TIME };
enum { CARE_COUNT = LIFE_NAP + 1 };

struct life {
    double stats[STAT_COUNT];
    int64_t at;       /* when the stats were so, in Unix time */
    double bond_room; /* how much the bond may still grow; it refills over a day */
};

struct life life_new(const double stats[STAT_COUNT], int64_t now);
/* Time passes until `now`; then the event happens. Any split of the time gives the same result. */
struct life life_next(struct life life, enum life_event event, int64_t now);
/* Takes out of a life what is left by now of an event that once turned `before` into `after`. */
struct life life_undo(struct life life, struct life before, struct life after);

/* The user's hand on the sliders: offsets from the pet's own stats or, if frozen, the values. */
struct tweak {
    double values[STAT_COUNT];
    bool frozen;
};

double tweak_apply(const struct tweak *tweak, const struct life *life, enum stat_kind stat);
void tweak_set(struct tweak *tweak, const struct life *life, enum stat_kind stat, double value);
void tweak_freeze(struct tweak *tweak, const struct life *life, bool frozen);

struct care {
    const char *name;
    const char *message; /* what the model is told */
    const char *story;   /* what the user is shown; %s is the pet */
};

extern const struct care cares[CARE_COUNT];

/* What the model is told when the user returns, or NULL if they have hardly been away. */
char *life_arrival(int64_t seconds_away);
#define FIRST_MEETING "*meets you for the first time*"
