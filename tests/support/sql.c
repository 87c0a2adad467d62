/* sql DATABASE STATEMENTS: lets a test look into a database, or set one up. */
#include <sqlite3.h>
#include <stdio.h>

static int print_row(void *unused, int count, char **values, char **names)
{
    (void)unused;
    (void)names;
    for (int i = 0; i < count; i++)
        printf("%s%s", values[i] ? values[i] : "", i + 1 < count ? "|" : "\n");
    return 0;
}

int main(int argc, char **argv)
{
    sqlite3 *db = NULL;
    int failed = argc != 3 || sqlite3_open(argv[1], &db) || sqlite3_busy_timeout(db, 30000) ||
                 sqlite3_exec(db, argv[2], print_row, NULL, NULL);
    if (failed)
        fprintf(stderr, "sql: %s\n", sqlite3_errmsg(db));
    sqlite3_close(db);
    return failed;
}
