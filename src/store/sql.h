/* Statements with bound values, private to this folder. */
#pragma once

#include "store/store.h"

#include <sqlite3.h>

struct store {
    sqlite3 *db;
    char *path;
    int depth; /* of transactions */
    int64_t data_version;
    double waiting_since;
    bool damaged;    /* nothing more is written */
    bool unwritable; /* the disk has refused a write */
    char *refusal;   /* the answer to every write, if this is only a copy of the file */
};

struct value {
    int type;
    int64_t integer;
    double real;
    const char *text;
};

#define INTEGER(value)                                                                             \
    {                                                                                              \
        SQLITE_INTEGER, .integer = (int64_t)(value)                                                \
    }
#define REAL(value)                                                                                \
    {                                                                                              \
        SQLITE_FLOAT, .real = (value)                                                              \
    }
#define TEXT(value)                                                                                \
    {                                                                                              \
        SQLITE_TEXT, .text = (value)                                                               \
    }
#define VALUES(...) ((const struct value[]){__VA_ARGS__, {0}})

typedef void row_reader(void *context, sqlite3_stmt *row);

/* Runs one statement. `values` and `read` may be NULL. */
bool sql_query(struct store *store, const char *sql, const struct value *values, row_reader *read,
               void *context, struct error *error);
bool sql_run(struct store *store, const char *sql, const struct value *values, struct error *error);
bool sql_script(struct store *store, const char *sql, struct error *error);
bool sql_integer(struct store *store, const char *sql, int64_t *result, struct error *error);
/* A new string; empty for NULL. */
char *sql_text(sqlite3_stmt *row, int column);
bool sql_damaged(struct store *store, const char *cause, struct error *error);

/* Follows every deletion of facts: the index's own way would leave their words in the file. */
bool reindex_facts(struct store *store, struct error *error);

/* Brings a database up to the last of `migrations`, all at once or not at all. */
bool schema_migrate(struct store *store, const char *const *migrations, size_t count,
                    struct error *error);
bool schema_update(struct store *store, struct error *error);
enum { APPLICATION_ID = 0x6D6F6368 }; /* "moch" */
