/* What the tools do to a pet's facts and life, and how it is undone. */
#include "support/unit.h"

#include "base/text.h"
#include "core/companion.h"

#include <math.h>

static struct error error;
static struct options options;
static struct companion companion;

static int adopt(void **state)
{
    (void)state;
    options_init(&options);
    companion = (struct companion){&options, store_open(NULL, false, &error)};
    struct persona *persona = persona_new("berry");
    struct pet pet = pet_new("Pip", persona, NULL);
    persona_free(persona);
    assert_true(store_save_pet(companion.store, &pet, &error));
    companion_open(&companion, pet);
    return 0;
}

static int leave(void **state)
{
    (void)state;
    companion_close(&companion);
    store_close(companion.store);
    options_free(&options);
    return 0;
}

/* Each call is a turn of its own. Takes over the call. */
static const char *act(char *call)
{
    double stats[STAT_COUNT];
    struct turn *turn = companion_add(&companion, TURN_TALK, "...");
    const char *result = companion_act(&companion, turn, call, NULL, stats)->result;
    free(call);
    return result;
}

static const char *remember(const char *topic, const char *value)
{
    return act(xprintf("{\"tool\":\"remember\",\"args\":{\"topic\":\"%s\",\"value\":\"%s\"}}",
                       topic, value));
}

static const char *on_topic(const char *tool, const char *topic)
{
    return act(xprintf("{\"tool\":\"%s\",\"args\":{\"topic\":\"%s\"}}", tool, topic));
}

#define assert_recalls(topic, result) assert_string_equal(on_topic("recall", topic), result)

static void undo(void)
{
    assert_true(companion_undo(&companion, companion_last(&companion), &error));
}

static char *known(void)
{
    struct facts facts = {0};
    struct buf text = {0};
    assert_true(companion_facts(&companion, &facts, &error));
    for (size_t i = 0; i < facts.count; i++)
        buf_printf(&text, "%s=%s;", facts.items[i].topic, facts.items[i].value);
    facts_free(&facts);
    return buf_take(&text);
}

static char *prompted(const char *message)
{
    struct request *request = companion_talk(&companion, NULL, TURN_TALK, message);
    struct buf text = {0};
    for (size_t i = 0; i < request->fact_count; i++)
        buf_printf(&text, "%s;", request->facts[i].value);
    free(request);
    return buf_take(&text);
}

TEST(a_newer_fact_replaces_one_that_is_spelt_otherwise)
{
    static const char *const pairs[][2] = {
        {"Mom", "my mum's name"},    {"favorite color", "Fave Colour"},
        {"puppy", "name of my dog"}, {"kitten", "cat’s name"},
        {"wife", "partner"},         {"favourite movie", "favourite films"},
        {"first name", " My Name"},  {"fiancée's café", "Fiancee cafe"},
        {"hobbies", "hobby"},        {"bestie", "best friend"},
        {"grannies", "grandmother"},
    };
    for (size_t i = 0; i < COUNT(pairs); i++) {
        remember(pairs[i][0], "old");
        assert_string_equal(remember(pairs[i][1], " Zoë"), "saved: Zoë");
        assert_recalls(pairs[i][0], "found: Zoë");
    }
    char *facts = known();
    assert_null(strstr(facts, "=old"));
    free(facts);
}

TEST(a_vowel_sign_is_not_an_accent)
{
    remember("पिता", "Ravi");   /* father */
    remember("पति", "Arun");    /* husband */
    remember("かぎ", "drawer"); /* key */
    remember("かき", "autumn"); /* persimmon */
    assert_recalls("पिता", "found: Ravi");
    assert_recalls("かぎ", "found: drawer");
}

TEST(recall_says_unknown_rather_than_a_wrong_fact)
{
    assert_recalls("", "unknown");
    remember("name", "Maria");
    remember("dog", "Rex");
    remember("favourite food", "ramen");
    remember("sister's birthday", "May");
    remember("big brother", "Al");
    remember("locker number", "12");
    static const char *const never_told[] = {
        "favourite film", "cat",          "sister",    "birthday",
        "little brother", "phone number", "favourite", "last name",
        "dog's age",      "home",         "my",        "?"};
    for (size_t i = 0; i < COUNT(never_told); i++)
        assert_recalls(never_told[i], "unknown");
    assert_recalls("locker", "found: 12");
    assert_recalls("brother", "found: Al");
    assert_recalls("", "facts: favourite food: ramen; sister's birthday: May; big brother: Al; "
                       "locker number: 12");
}

TEST(neighbouring_topics_stand_in_only_for_what_is_missing)
{
    remember("pet", "Bo");
    assert_recalls("dog", "found: Bo");
    assert_string_equal(on_topic("forget", "dog"), "unknown");
    on_topic("forget", "pet");
    remember("dog", "Rex");
    remember("guinea pig", "Tom");
    assert_recalls("pets", "found: Rex and Tom");
    remember("hometown", "Lyon");
    assert_recalls("home", "found: Lyon");
    remember("home", "Oslo");
    remember("job", "nurse");
    remember("workplace", "Acme");
    assert_recalls("home", "found: Oslo");
    assert_recalls("home town", "found: Lyon");
    assert_recalls("job", "found: nurse");
    assert_recalls("workplace", "found: Acme");
}

TEST(a_blank_topic_neither_saves_nor_wipes)
{
    remember("dog", "Rex");
    assert_true(starts_with(remember("my", "Tom"), "error: "));
    assert_true(starts_with(remember("dog", " "), "error: "));
    assert_string_equal(on_topic("forget", ""), "unknown");
    assert_text(known(), "dog=Rex;");
}

TEST(undo_brings_back_replaced_and_forgotten_facts_in_their_order)
{
    remember("dog", "Rex");
    remember("cat", "Tom");
    remember("puppy", "Max");
    assert_string_equal(on_topic("forget", "pets"), "forgot: pets");
    assert_text(known(), "");
    undo();
    assert_text(known(), "cat=Tom;puppy=Max;");
    undo();
    assert_text(known(), "dog=Rex;cat=Tom;");
    assert_true(companion_edit_fact(&companion, "cat", "Felix", &error));
    undo();
    assert_text(known(), "dog=Rex;cat=Felix;");
}

#define EAT "{\"tool\":\"eat\",\"args\":{}}"
#define assert_hunger(change)                                                                      \
    assert_true(fabs(companion_stat(&companion, HUNGER) - stat_defaults[HUNGER] - (change)) < 0.01)

static struct companion open_another(void)
{
    struct companion other = {&options, companion.store};
    struct pet pet;
    assert_true(store_find_pet(other.store, "Pip", &pet, &error));
    companion_open(&other, pet);
    return other;
}

static const char *act_on_last(struct companion *who, const char *call)
{
    double stats[STAT_COUNT];
    return companion_act(who, companion_last(who), call, NULL, stats)->result;
}

TEST(what_another_mochi_has_undone_is_not_undone_again)
{
    act(xstrdup(EAT));
    struct companion other = open_another();
    assert_true(companion_undo(&other, companion_last(&other), &error));
    companion_close(&other);
    undo();
    assert_hunger(0);
}

TEST(undo_takes_back_what_another_mochi_added_to_the_turn)
{
    remember("dog", "Rex");
    struct companion other = open_another();
    act_on_last(&other, EAT);
    companion_close(&other);
    companion_save(&companion, companion_last(&companion));
    undo();
    assert_hunger(0);
    assert_text(known(), "");
}

TEST(two_mochis_that_answer_one_turn_act_once_and_share_its_steps)
{
    companion_add(&companion, TURN_TALK, "eat up");
    struct companion other = open_another();
    act_on_last(&other, EAT);
    assert_string_equal(act_on_last(&companion, " " EAT), "ate: a snack");
    assert_hunger(-0.3);
    for (int step = 1; step <= STEP_LIMIT; step++) {
        char *call = xprintf("{\"tool\":\"calc\",\"args\":{\"expression\":\"%d\"}}", step);
        assert_true(starts_with(act_on_last(step % 2 ? &other : &companion, call),
                                step < STEP_LIMIT ? "equals: " : "error: "));
        free(call);
    }
    assert_int_equal(companion_last(&companion)->deeds.count, STEP_LIMIT);
    companion_close(&other);
}

TEST(undo_leaves_the_life_that_would_have_been)
{
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        double stats[STAT_COUNT];
        for (int stat = 0; stat < STAT_COUNT; stat++)
            stats[stat] = (double)random_below(&seed, 101) / 100;
        struct life before = life_new(stats, 0);
        before.bond_room = (double)random_below(&seed, 31) / 1000;
        struct life after = life_next(before, random_below(&seed, CARE_COUNT), 0);
        int64_t later = (int64_t)random_below(&seed, 200000);
        struct life undone = life_undo(life_next(after, LIFE_TIME, later), before, after),
                    expected = life_next(before, LIFE_TIME, later);
        for (int stat = 0; stat < STAT_COUNT; stat++)
            assert_true(fabs(undone.stats[stat] - expected.stats[stat]) < 1e-12);
        assert_true(fabs(undone.bond_room - expected.bond_room) < 1e-12);
    }
}

TEST(the_name_and_matching_facts_reach_the_prompt)
{
    remember("mother", "Zoë");
    remember("favourite food", "crêpes");
    remember("home", "São Paulo");
    remember("name", "Maria");
    assert_text(prompted("what is my favourite film?"), "Maria;");
    assert_text(prompted("Mum's coming"), "Maria;Zoë;");
    assert_text(prompted("I want a CREPE"), "Maria;crêpes;");
    assert_text(prompted("where do I live"), "Maria;São Paulo;");
    assert_text(prompted("this is maria"), "Maria;");
    assert_text(prompted("\" OR NEAR(value: * AND) NOT zoe ^{"), "Maria;Zoë;");
}

TEST(a_full_memory_refuses_new_topics_but_takes_corrections)
{
    for (int i = 0; i < FACTS_LIMIT; i++) {
        char *topic = xprintf("thing %d", i);
        assert_true(companion_edit_fact(&companion, topic, "x", &error));
        free(topic);
    }
    assert_non_null(strstr(remember("dog", "Rex"), "at most 1000 facts"));
    assert_string_equal(remember("thing 7", "y"), "saved: y");
    assert_null(companion.trouble);
}

int main(void)
{
#define WITH_PET(test) cmocka_unit_test_setup_teardown(test, adopt, leave)
    const struct CMUnitTest tests[] = {
        WITH_PET(a_newer_fact_replaces_one_that_is_spelt_otherwise),
        WITH_PET(recall_says_unknown_rather_than_a_wrong_fact),
        WITH_PET(neighbouring_topics_stand_in_only_for_what_is_missing),
        WITH_PET(a_blank_topic_neither_saves_nor_wipes),
        WITH_PET(undo_brings_back_replaced_and_forgotten_facts_in_their_order),
        WITH_PET(what_another_mochi_has_undone_is_not_undone_again),
        WITH_PET(undo_takes_back_what_another_mochi_added_to_the_turn),
        WITH_PET(two_mochis_that_answer_one_turn_act_once_and_share_its_steps),
        WITH_PET(a_vowel_sign_is_not_an_accent),
        cmocka_unit_test(undo_leaves_the_life_that_would_have_been),
        WITH_PET(the_name_and_matching_facts_reach_the_prompt),
        WITH_PET(a_full_memory_refuses_new_topics_but_takes_corrections),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
