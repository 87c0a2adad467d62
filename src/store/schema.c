/* The tables. A released entry never changes: a new version adds one. */
#include "base/i18n.h"
#include "store/sql.h"

#include <stdlib.h>

static const char *const released[] = {
    "CREATE TABLE pets ("
    " id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, folded_name TEXT NOT NULL UNIQUE,"
    " persona TEXT NOT NULL, born INTEGER NOT NULL, seen INTEGER NOT NULL,"
    " hunger REAL NOT NULL, happiness REAL NOT NULL, bond REAL NOT NULL,"
    " stats_at INTEGER NOT NULL, bond_room REAL NOT NULL,"
    " hunger_tweak REAL NOT NULL, happiness_tweak REAL NOT NULL, bond_tweak REAL NOT NULL,"
    " frozen INTEGER NOT NULL, opened INTEGER NOT NULL DEFAULT 0);"
    "CREATE TABLE turns ("
    " id INTEGER PRIMARY KEY AUTOINCREMENT, pet INTEGER NOT NULL REFERENCES pets ON DELETE CASCADE,"
    " at INTEGER NOT NULL, kind TEXT NOT NULL, message TEXT NOT NULL, chosen INTEGER NOT NULL);"
    "CREATE INDEX turns_of_pet ON turns (pet);"
    "CREATE TABLE replies ("
    " id INTEGER PRIMARY KEY, turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,"
    " at INTEGER NOT NULL, text TEXT NOT NULL, finish TEXT NOT NULL, model TEXT NOT NULL,"
    " persona TEXT NOT NULL, settings TEXT NOT NULL);"
    "CREATE INDEX replies_of_turn ON replies (turn);"
    "CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;",

    "ALTER TABLE turns ADD COLUMN actions TEXT;"
    "CREATE TABLE facts ("
    " id INTEGER PRIMARY KEY, pet INTEGER NOT NULL REFERENCES pets ON DELETE CASCADE,"
    " at INTEGER NOT NULL, topic TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL,"
    " UNIQUE (pet, key));"
    "CREATE VIRTUAL TABLE fact_words USING fts5 (key, value, content = facts, content_rowid = id,"
    " tokenize = 'porter unicode61 remove_diacritics 2');",
};

static bool read_version(struct store *store, size_t newest, int64_t *version, struct error *error)
{
    if (!sql_integer(store, "PRAGMA user_version", version, error))
        return false;
    if ((uint64_t)*version > newest)
        return fail(error,
                    _("%s was written by a newer mochi and has been left as it is; please upgrade"),
                    store->path);
    return true;
}

bool schema_migrate(struct store *store, const char *const *migrations, size_t count,
                    struct error *error)
{
    int64_t version;
    if (!read_version(store, count, &version, error))
        return false;
    if ((size_t)version == count)
        return true;
    /* Another program may have got there first, so ask again under the lock. */
    bool ok = store_begin(store, error) && read_version(store, count, &version, error);
    for (size_t i = (size_t)version; ok && i < count; i++)
        ok = sql_script(store, migrations[i], error);
    char *stamp =
        xprintf("PRAGMA application_id = %d; PRAGMA user_version = %zu", APPLICATION_ID, count);
    ok = ok && sql_script(store, stamp, error);
    free(stamp);
    return store_end(store, ok, error);
}

bool schema_update(struct store *store, struct error *error)
{
    return schema_migrate(store, released, COUNT(released), error);
}
