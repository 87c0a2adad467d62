/*
 * One open pet: its persona, sliders and transcript, kept in step with the store.
 *
 * A change that cannot be stored still happens in memory. `trouble` then says why, and the
 * messages are stored with the next change that can be.
 */
#pragma once

#include "core/options.h"
#include "pet/persona.h"
#include "store/store.h"

struct companion {
    struct options *options;
    struct store *store;    /* NULL for a pet that lasts one run */
    struct watcher watcher; /* hears notices */

    struct pet pet;
    struct persona *persona; /* the pet's, unless a flag lends it another for this run */
    bool lent_persona;
    bool pinned[STAT_COUNT]; /* the slider shows the option's value, and the pet is left alone */

    struct turns turns; /* the latest part of the history, with this run's notices */
    int64_t first_turn; /* the number of turns.items[0]; it falls as older ones are loaded */
    bool has_older;
    int64_t newest_id;    /* of the turns read from the store */
    struct turns unsaved; /* borrowed from `turns` */
    char *trouble;

    struct store *scratch; /* for facts that are not to be stored; NULL until there are some */
    int64_t scratch_pet;
};

/* A pet with the persona's starting stats, or those that the options give. */
struct pet pet_new(const char *name, const struct persona *persona, const struct options *options);

/* Takes over the pet. Set `options`, `store` and `watcher` first. */
void companion_open(struct companion *companion, struct pet pet);
void companion_close(struct companion *companion);
/* The pet's name, or the lent persona's if the pet never got one of its own. To free. */
char *companion_name(const struct companion *companion);

struct life companion_life(const struct companion *companion);
double companion_stat(const struct companion *companion, enum stat_kind stat);
void companion_set_stat(struct companion *companion, enum stat_kind stat, double value);
void companion_freeze(struct companion *companion, bool frozen);
void companion_reset_sliders(struct companion *companion);
/* Lets the event happen, and notes that the user was here. */
void companion_live(struct companion *companion, enum life_event event);
bool companion_rename(struct companion *companion, const char *name, struct error *error);
void companion_set_persona(struct companion *companion, const char *name);

/* Adds a turn to the transcript and commits it, unless it is a notice. */
struct turn *companion_add(struct companion *companion, enum turn_kind kind, const char *message);
/* Commits the turn's finished replies and its choice among them. */
void companion_save(struct companion *companion, struct turn *turn);
/* The last turn that is not a notice, or NULL. */
struct turn *companion_last(const struct companion *companion);
/* NULL forgets every turn. */
bool companion_forget(struct companion *companion, const struct turn *turn, struct error *error);
/* Each returns whether anything changed. */
bool companion_load_older(struct companion *companion);
bool companion_refresh(struct companion *companion);
/* Records the outcome of a write in `trouble`, and returns `ok`. */
bool companion_stored(struct companion *companion, bool ok, const struct error *error);

/*
 * Runs a model's call, or notes why not, as a deed of the turn, unless the turn has made that call
 * already. Updates `stats` if they move.
 */
const struct deed *companion_act(struct companion *companion, struct turn *turn, const char *text,
                                 const char *objection, double stats[STAT_COUNT]);
/* Forgets the turn, and takes back its deeds. */
bool companion_undo(struct companion *companion, struct turn *turn, struct error *error);
/* Appends all that the pet knows, oldest first. */
bool companion_facts(const struct companion *companion, struct facts *facts, struct error *error);
/* The user's own hand on a fact. A NULL value deletes it. */
bool companion_edit_fact(struct companion *companion, const char *topic, const char *value,
                         struct error *error);

struct mood companion_mood(const struct companion *companion);
/*
 * The request for a reply to `message`, with the history before `turn`, or all of it if that is
 * NULL. The caller may change its values, and frees it.
 */
struct request *companion_request(const struct companion *companion, const struct persona *persona,
                                  const struct turn *turn, const char *message);
/* The same in the pet's own voice, with its tools and facts where that kind of turn has them. */
struct request *companion_talk(const struct companion *companion, const struct turn *turn,
                               enum turn_kind kind, const char *message);
/* Notes on a reply what lies behind it. */
void reply_describe(struct reply *reply, const struct request *request, const char *model);
/* Tells the watcher if the back end cannot follow the persona's style. */
void companion_check_style(const struct companion *companion, const char *model,
                           const struct abilities *abilities);

/* For the files that make up the companion. */

/*
 * From the beginning of a change to its end the pet is fresh from the store and locked, so that
 * what another mochi did to it meanwhile is kept.
 */
struct change {
    bool ok;
    struct error error;
};
void companion_begin_change(struct companion *companion, struct change *change);
bool companion_end_change(struct companion *companion, struct change *change);
/* Gives the request the facts that bear on its message. They lie in `facts`, which is to free. */
void companion_recollect(const struct companion *companion, const struct turn *turn,
                         struct request *request, struct facts *facts);
