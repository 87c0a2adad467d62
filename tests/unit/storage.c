/* Migrations, and a disk that fills up. */
#include "support/unit.h"

#include "core/companion.h"
#include "store/sql.h"

static struct error error;

static int64_t ask(struct store *store, const char *sql)
{
    int64_t answer;
    assert_true(sql_integer(store, sql, &answer, &error));
    return answer;
}

TEST(migrations_run_in_order_and_all_or_nothing)
{
    const char *steps[] = {"done already", "CREATE TABLE extra (a)", "INSERT INTO extra VALUES (7)",
                           "nonsense"};
    struct store *store = store_open(NULL, false, &error);
    assert_true(sql_script(store, "PRAGMA user_version = 1", &error));
    assert_false(schema_migrate(store, steps, 4, &error));
    assert_int_equal(ask(store, "PRAGMA user_version"), 1);
    assert_int_equal(ask(store, "SELECT count(*) FROM sqlite_master WHERE name = 'extra'"), 0);
    assert_true(schema_migrate(store, steps, 3, &error) && schema_migrate(store, steps, 3, &error));
    assert_int_equal(ask(store, "SELECT sum(a) FROM extra"), 7);
    assert_false(schema_migrate(store, steps, 2, &error));
    assert_non_null(strstr(error.message, "newer mochi"));
    store_close(store);
}

static void count_notice(void *count, const char *message)
{
    assert_non_null(strstr(message, "not being saved"));
    assert_non_null(strstr(message, "full"));
    ++*(int *)count;
}

TEST(messages_wait_out_a_full_disk)
{
    int notices = 0;
    struct options options;
    options_init(&options);
    struct companion companion = {&options, store_open(NULL, false, &error),
                                  .watcher = {.notice = count_notice, .context = &notices}};
    struct persona *persona = persona_new("plain");
    companion_open(&companion, pet_new("Pip", persona, NULL));
    companion_add(&companion, TURN_TALK, "first");
    char *large = xprintf("%50000s", "second");

    assert_true(sql_script(companion.store, "PRAGMA max_page_count = 1", &error));
    companion_add(&companion, TURN_TALK, large);
    companion_add(&companion, TURN_TALK, "third");
    assert_int_equal(notices, 1);
    assert_int_equal(companion.turns.count, 3);
    assert_int_equal(ask(companion.store, "SELECT count(*) FROM turns"), 1);

    assert_true(sql_script(companion.store, "PRAGMA max_page_count = 1000", &error));
    companion_add(&companion, TURN_TALK, "fourth");
    assert_null(companion.trouble);
    assert_int_equal(
        ask(companion.store,
            "SELECT group_concat(trim(message)) = 'first,second,third,fourth' FROM turns"),
        1);
    free(large);
    persona_free(persona);
    companion_close(&companion);
    store_close(companion.store);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(migrations_run_in_order_and_all_or_nothing),
        cmocka_unit_test(messages_wait_out_a_full_disk),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
