#include "base/i18n.h"
#include "base/text.h"
#include "base/utf8.h"
#include "pet/persona.h"
#include "store/sql.h"

#include <stdlib.h>

#define PET_COLUMNS                                                                                \
    "name, persona, born, seen, hunger, happiness, bond, stats_at, bond_room, "                    \
    "hunger_tweak, happiness_tweak, bond_tweak, frozen"
#define SELECT_PETS "SELECT " PET_COLUMNS ", id FROM pets "
#define LATEST_FIRST "ORDER BY opened DESC, id DESC"

static void read_pet(void *context, sqlite3_stmt *row)
{
    struct pet *pet = context;
    int column = 0;
    pet_clear(pet);
    pet->name = sql_text(row, column++);
    pet->persona = sql_text(row, column++);
    pet->born = sqlite3_column_int64(row, column++);
    pet->seen = sqlite3_column_int64(row, column++);
    for (int stat = 0; stat < STAT_COUNT; stat++)
        pet->life.stats[stat] = sqlite3_column_double(row, column++);
    pet->life.at = sqlite3_column_int64(row, column++);
    pet->life.bond_room = sqlite3_column_double(row, column++);
    for (int stat = 0; stat < STAT_COUNT; stat++)
        pet->tweak.values[stat] = sqlite3_column_double(row, column++);
    pet->tweak.frozen = sqlite3_column_int(row, column++);
    pet->id = sqlite3_column_int64(row, column);
}

static void add_pet(void *context, sqlite3_stmt *row)
{
    struct pets *pets = context;
    read_pet(PUSH(pets->items, pets->count), row);
}

bool store_pets(struct store *store, struct pets *pets, struct error *error)
{
    return sql_query(store, SELECT_PETS LATEST_FIRST, NULL, add_pet, pets, error);
}

static bool report_missing(struct store *store, const char *name, struct error *error)
{
    if (!name)
        return fail_as(error, ERROR_NOT_FOUND,
                       _("you have no pet yet; run `mochi`, or `mochi new NAME`"));
    struct pets pets = {0};
    store_pets(store, &pets, error);
    fail_as(error, ERROR_NOT_FOUND,
            _("no pet is called %s; `mochi pets` lists them, `mochi new` adopts one"), name);
    for (size_t i = 0; i < pets.count; i++)
        if (looks_like(name, pets.items[i].name))
            fail_as(error, ERROR_NOT_FOUND, _("no pet is called %s; did you mean %s?"), name,
                    pets.items[i].name);
    pets_free(&pets);
    return false;
}

bool store_find_pet(struct store *store, const char *name, struct pet *pet, struct error *error)
{
    char *folded = name ? utf8_fold(name) : NULL;
    *pet = (struct pet){0};
    bool ok = sql_query(store,
                        SELECT_PETS "WHERE ?1 IS NULL OR folded_name = ?1 " LATEST_FIRST " LIMIT 1",
                        VALUES(TEXT(folded)), read_pet, pet, error);
    free(folded);
    return ok && (pet->id || report_missing(store, name, error));
}

bool store_reload_pet(struct store *store, struct pet *pet, struct error *error)
{
    struct pet stored = {0};
    if (!sql_query(store, SELECT_PETS "WHERE id = ?", VALUES(INTEGER(pet->id)), read_pet, &stored,
                   error))
        return false;
    if (!stored.id)
        return fail_as(error, ERROR_NOT_FOUND, _("%s was deleted by another mochi"), pet->name);
    pet_clear(pet);
    *pet = stored;
    return true;
}

bool store_save_pet(struct store *store, struct pet *pet, struct error *error)
{
#define COLUMNS "(" PET_COLUMNS ", folded_name)"
#define PLACES "(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
    if (!name_check(pet->name, error))
        return false;
    const struct life *life = &pet->life;
    const double *tweaks = pet->tweak.values;
    char *folded = utf8_fold(pet->name);
    bool ok =
        sql_run(store,
                pet->id ? "UPDATE pets SET " COLUMNS " = " PLACES " WHERE id = ?"
                        : "INSERT INTO pets " COLUMNS " VALUES " PLACES,
                VALUES(TEXT(pet->name), TEXT(pet->persona), INTEGER(pet->born), INTEGER(pet->seen),
                       REAL(life->stats[HUNGER]), REAL(life->stats[HAPPINESS]),
                       REAL(life->stats[BOND]), INTEGER(life->at), REAL(life->bond_room),
                       REAL(tweaks[HUNGER]), REAL(tweaks[HAPPINESS]), REAL(tweaks[BOND]),
                       INTEGER(pet->tweak.frozen), TEXT(folded), INTEGER(pet->id)),
                error);
    free(folded);
    if (!ok && sqlite3_extended_errcode(store->db) == SQLITE_CONSTRAINT_UNIQUE)
        return fail_as(error, ERROR_TAKEN, _("you already have a pet called %s"), pet->name);
    if (ok && !pet->id)
        pet->id = sqlite3_last_insert_rowid(store->db);
    return ok;
}

bool store_mark_opened(struct store *store, const struct pet *pet, struct error *error)
{
    return sql_run(store,
                   "UPDATE pets SET opened = (SELECT max(opened) + 1 FROM pets) WHERE id = ?1 AND "
                   "(opened = 0 OR opened < (SELECT max(opened) FROM pets))",
                   VALUES(INTEGER(pet->id)), error);
}

bool store_delete_pet(struct store *store, const struct pet *pet, struct error *error)
{
    bool ok = store_begin(store, error) &&
              sql_run(store, "DELETE FROM pets WHERE id = ?", VALUES(INTEGER(pet->id)), error) &&
              reindex_facts(store, error);
    return store_end(store, ok, error);
}

static void read_note(void *value, sqlite3_stmt *row)
{
    *(char **)value = sql_text(row, 0);
}

char *store_recall(struct store *store, const char *key)
{
    char *value = NULL;
    sql_query(store, "SELECT value FROM notes WHERE key = ?", VALUES(TEXT(key)), read_note, &value,
              &(struct error){0});
    return value;
}

bool store_note(struct store *store, const char *key, const char *value, struct error *error)
{
    return sql_run(store, "REPLACE INTO notes VALUES (?, ?)", VALUES(TEXT(key), TEXT(value)),
                   error);
}
