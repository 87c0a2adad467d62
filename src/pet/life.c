#include "pet/life.h"

#include "base/i18n.h"
#include "base/mem.h"

#include <math.h>

#define HOUR 3600.0
#define DAY (24 * HOUR)
#define BOND_PER_DAY 0.03

/* Left alone, a pet settles at hungry and content: absence is never punished. */
static const struct {
    double rest, half_life;
} drifts[] = {[HUNGER] = {0.8, 6 * HOUR}, [HAPPINESS] = {0.6, 12 * HOUR}};

static const double effects[][STAT_COUNT] = {
    [LIFE_FEED] = {-0.3, 0.04, 0.004}, [LIFE_PLAY] = {0.06, 0.12, 0.006},
    [LIFE_HUG] = {0, 0.08, 0.008},     [LIFE_NAP] = {0.03, 0.05, 0.002},
    [LIFE_TALK] = {0, 0.004, 0.002},   [LIFE_TIME] = {0},
};

const struct care cares[] = {
    [LIFE_FEED] = {"feed", "*feeds you a snack*", N_("You give %s a snack.")},
    [LIFE_PLAY] = {"play", "*plays with you*", N_("You play with %s.")},
    [LIFE_HUG] = {"hug", "*hugs you*", N_("You hug %s.")},
    [LIFE_NAP] = {"nap", "*tucks you in for a nap*", N_("You tuck %s in for a nap.")},
};

struct life life_new(const double stats[STAT_COUNT], int64_t now)
{
    return (struct life){{stats[HUNGER], stats[HAPPINESS], stats[BOND]}, now, BOND_PER_DAY};
}

struct life life_next(struct life life, enum life_event event, int64_t now)
{
    /* A clock that went back takes nothing away, and time runs on from the new reading. */
    double elapsed = MAX((double)now - (double)life.at, 0);
    life.at = now;
    for (int stat = HUNGER; stat <= HAPPINESS; stat++) {
        double gap = drifts[stat].rest - life.stats[stat];
        if (stat != HUNGER || gap > 0) /* waiting fills no tummy */
            life.stats[stat] += gap * (1 - exp2(-elapsed / drifts[stat].half_life));
        life.stats[stat] = CLAMP(life.stats[stat] + effects[event][stat], 0, 1);
    }
    life.bond_room = MIN(life.bond_room + BOND_PER_DAY * elapsed / DAY, BOND_PER_DAY);
    double growth = MIN(effects[event][BOND], life.bond_room);
    life.bond_room -= growth;
    life.stats[BOND] = MIN(life.stats[BOND] + growth, 1);
    return life;
}

struct life life_undo(struct life life, struct life before, struct life after)
{
    struct life with = life_next(after, LIFE_TIME, life.at),
                without = life_next(before, LIFE_TIME, life.at);
    for (int stat = 0; stat < STAT_COUNT; stat++)
        life.stats[stat] = CLAMP(life.stats[stat] - with.stats[stat] + without.stats[stat], 0, 1);
    life.bond_room = CLAMP(life.bond_room - with.bond_room + without.bond_room, 0, BOND_PER_DAY);
    return life;
}

double tweak_apply(const struct tweak *tweak, const struct life *life, enum stat_kind stat)
{
    return CLAMP(tweak->values[stat] + (tweak->frozen ? 0 : life->stats[stat]), 0, 1);
}

void tweak_set(struct tweak *tweak, const struct life *life, enum stat_kind stat, double value)
{
    tweak->values[stat] = value - (tweak->frozen ? 0 : life->stats[stat]);
}

void tweak_freeze(struct tweak *tweak, const struct life *life, bool frozen)
{
    struct tweak before = *tweak;
    tweak->frozen = frozen;
    for (int stat = 0; stat < STAT_COUNT; stat++)
        tweak_set(tweak, life, stat, tweak_apply(&before, life, stat));
}

char *life_arrival(int64_t seconds_away)
{
    double away = (double)seconds_away;
    if (away < HOUR)
        return NULL;
    if (away >= 2 * DAY && away < 31 * DAY)
        return xprintf("*comes back after %d days*", (int)(away / DAY));
    return xprintf("*comes back after %s*", away < 18 * HOUR ? "a few hours"
                                            : away < 2 * DAY ? "a day"
                                                             : "a long time");
}
