/* The open pet's own state. Its transcript is in transcript.c. */
#include "core/companion.h"

#include "base/i18n.h"
#include "base/text.h"
#include "base/utf8.h"

#include <stdlib.h>

struct pet pet_new(const char *name, const struct persona *persona, const struct options *options)
{
    double stats[STAT_COUNT];
    for (int stat = 0; stat < STAT_COUNT; stat++) {
        bool given = options && option_source(options, &options->mood.stats[stat]) != FROM_DEFAULT;
        stats[stat] = given ? options->mood.stats[stat] : persona->stats[stat];
    }
    int64_t now = time(NULL);
    return (struct pet){.name = name ? xstrdup(name) : utf8_title(persona->name),
                        .persona = xstrdup(persona->name),
                        .born = now,
                        .life = life_new(stats, now)};
}

bool companion_stored(struct companion *companion, bool ok, const struct error *error)
{
    if (!ok && !companion->trouble)
        watcher_notice(&companion->watcher, _("this chat is not being saved: %s"), error->message);
    if (!ok || companion->unsaved.count == 0)
        set_string(&companion->trouble, ok ? NULL : error->message);
    return ok;
}

void companion_begin_change(struct companion *companion, struct change *change)
{
    struct pet *pet = &companion->pet;
    change->ok = companion->store && store_begin(companion->store, &change->error);
    /* After a failed write, memory is ahead of the store. */
    if (change->ok && pet->id && !companion->trouble)
        change->ok = store_reload_pet(companion->store, pet, &change->error);
    pet->life = companion_life(companion);
}

bool companion_end_change(struct companion *companion, struct change *change)
{
    if (!companion->store)
        return true;
    int64_t id = companion->pet.id;
    bool ok = change->ok && store_save_pet(companion->store, &companion->pet, &change->error);
    ok = store_end(companion->store, ok, &change->error);
    if (!ok)
        companion->pet.id = id;
    if (ok || change->error.kind != ERROR_TAKEN)
        companion_stored(companion, ok, &change->error);
    return ok;
}

void companion_open(struct companion *companion, struct pet pet)
{
    const struct options *options = companion->options;
    companion->pet = pet;
    companion->lent_persona = option_source(options, &options->persona) == FROM_FLAG;
    companion->persona =
        persona_find(companion->lent_persona ? options->persona : pet.persona, &companion->watcher);
    for (int stat = 0; stat < STAT_COUNT; stat++)
        companion->pinned[stat] =
            option_source(options, &options->mood.stats[stat]) != FROM_DEFAULT;
    companion->has_older = pet.id != 0;
    companion_load_older(companion);
}

void companion_close(struct companion *companion)
{
    pet_clear(&companion->pet);
    persona_free(companion->persona);
    turns_free(&companion->turns);
    free(companion->unsaved.items);
    free(companion->trouble);
    store_close(companion->scratch);
    *companion =
        (struct companion){companion->options, companion->store, .watcher = companion->watcher};
}

char *companion_name(const struct companion *companion)
{
    const struct pet *pet = &companion->pet;
    bool borrowed =
        same_folded(pet->name, pet->persona) && !same_folded(pet->name, companion->persona->name);
    return borrowed ? utf8_title(companion->persona->name) : xstrdup(pet->name);
}

struct life companion_life(const struct companion *companion)
{
    return life_next(companion->pet.life, LIFE_TIME, time(NULL));
}

double companion_stat(const struct companion *companion, enum stat_kind stat)
{
    struct life life = companion_life(companion);
    return companion->pinned[stat] ? companion->options->mood.stats[stat]
                                   : tweak_apply(&companion->pet.tweak, &life, stat);
}

void companion_set_stat(struct companion *companion, enum stat_kind stat, double value)
{
    if (companion->pinned[stat]) {
        companion->options->mood.stats[stat] = value;
        return;
    }
    struct change change;
    companion_begin_change(companion, &change);
    tweak_set(&companion->pet.tweak, &companion->pet.life, stat, value);
    companion_end_change(companion, &change);
}

void companion_freeze(struct companion *companion, bool frozen)
{
    struct change change;
    companion_begin_change(companion, &change);
    tweak_freeze(&companion->pet.tweak, &companion->pet.life, frozen);
    companion_end_change(companion, &change);
}

void companion_reset_sliders(struct companion *companion)
{
    struct change change;
    companion_begin_change(companion, &change);
    companion->pet.tweak = (struct tweak){0};
    for (int stat = 0; stat < STAT_COUNT; stat++)
        companion->pinned[stat] = false;
    companion_end_change(companion, &change);
}

void companion_live(struct companion *companion, enum life_event event)
{
    struct change change;
    companion_begin_change(companion, &change);
    struct pet *pet = &companion->pet;
    pet->life = life_next(pet->life, event, pet->life.at);
    pet->seen = pet->life.at;
    companion_end_change(companion, &change);
}

bool companion_rename(struct companion *companion, const char *name, struct error *error)
{
    if (!name_check(name, error))
        return false;
    struct change change;
    companion_begin_change(companion, &change);
    char *old = companion->pet.name;
    companion->pet.name = xstrdup(name);
    bool taken = !companion_end_change(companion, &change) && change.error.kind == ERROR_TAKEN;
    if (taken) {
        set_string(&companion->pet.name, old);
        *error = change.error;
    }
    free(old);
    return !taken;
}

void companion_set_persona(struct companion *companion, const char *name)
{
    struct persona *persona = persona_find(name, &companion->watcher);
    struct change change;
    companion_begin_change(companion, &change);
    bool named_after_it = same_folded(companion->pet.name, companion->pet.persona);
    set_string(&companion->pet.persona, persona->name);
    companion_end_change(companion, &change);
    persona_free(companion->persona);
    companion->persona = persona;
    companion->lent_persona = false;
    if (named_after_it) {
        char *title = utf8_title(persona->name);
        companion_rename(companion, title, &change.error); /* if it is taken, the old name stays */
        free(title);
    }
}

void companion_check_style(const struct companion *companion, const char *model,
                           const struct abilities *abilities)
{
    if (companion->persona->origin == PERSONA_CUSTOM && !abilities->custom_style)
        watcher_notice(&companion->watcher,
                       _("%s knows only the five voices and cannot follow %s's style; a chat model "
                         "such as `%s` will try"),
                       model, companion->persona->name, SMART_MODEL);
}
