/* The rules of a pet's life. */
#include "support/unit.h"

#include "base/mem.h"
#include "pet/life.h"

enum { HOUR = 3600, DAY = 24 * HOUR, START = 1800000000 };

static struct life newborn(void)
{
    return life_new(stat_defaults, START);
}

TEST(an_open_pet_and_its_closed_copy_agree)
{
    struct life open = newborn(), closed = life_next(newborn(), LIFE_TIME, START + 2 * HOUR);
    for (int second = 1; second <= 2 * HOUR; second++)
        open = life_next(open, LIFE_TIME, START + second);
    for (int stat = 0; stat < STAT_COUNT; stat++)
        assert_float_equal(open.stats[stat], closed.stats[stat], 1e-6);
    assert_true(closed.stats[HUNGER] > 0.55);
}

TEST(a_clock_that_jumps_years_ahead_and_back_does_no_harm)
{
    struct life life = life_next(newborn(), LIFE_TIME, START + 15LL * 365 * DAY);
    assert_string_equal(stat_word(HUNGER, life.stats[HUNGER]), "hungry");
    assert_string_equal(stat_word(HAPPINESS, life.stats[HAPPINESS]), "content");
    assert_true(life.stats[BOND] == stat_defaults[BOND]);
    life = life_next(life, LIFE_FEED, START);
    assert_float_equal(life.stats[HUNGER], 0.5, 1e-6);
    assert_float_equal(life_next(life, LIFE_TIME, START + 6 * HOUR).stats[HUNGER], 0.65, 1e-6);
}

TEST(the_bond_takes_days_however_much_you_hug)
{
    struct life life = newborn();
    for (int day = 0; day < 12; day++) {
        for (int hug = 0; hug < 100; hug++)
            life = life_next(life, LIFE_HUG, START + day * DAY);
        assert_string_equal(stat_word(BOND, life.stats[BOND]), day < 4    ? "friend"
                                                               : day < 10 ? "close"
                                                                          : "devoted");
    }
}

TEST(stats_stay_in_range_and_the_bond_never_falls)
{
    uint64_t seed = 3;
    struct life life = newborn();
    for (int step = 0; step < 20000; step++) {
        int64_t jump =
            ((int64_t)random_below(&seed, 2000) - 500) * (int64_t)random_below(&seed, 200);
        struct life next =
            life_next(life, (enum life_event)random_below(&seed, LIFE_TIME + 1), life.at + jump);
        for (int stat = 0; stat < STAT_COUNT; stat++)
            assert_true(next.stats[stat] >= 0 && next.stats[stat] <= 1);
        assert_true(next.stats[BOND] >= life.stats[BOND]);
        life = next;
    }
}

TEST(a_moved_slider_lives_on_and_a_frozen_one_holds)
{
    struct life life = newborn(), fed = life_next(life, LIFE_FEED, START);
    struct tweak tweak = {0};
    tweak_set(&tweak, &life, HUNGER, 0.9);
    assert_float_equal(tweak_apply(&tweak, &fed, HUNGER), 0.6, 1e-6);
    tweak_freeze(&tweak, &life, true);
    assert_float_equal(tweak_apply(&tweak, &fed, HUNGER), 0.9, 1e-6);
    tweak_freeze(&tweak, &fed, false);
    assert_float_equal(tweak_apply(&tweak, &fed, HUNGER), 0.9, 1e-6);
}

TEST(the_greeting_knows_how_long_you_were_away)
{
    assert_null(life_arrival(HOUR - 1));
    assert_null(life_arrival(-DAY));
    assert_text(life_arrival(3 * HOUR), "*comes back after a few hours*");
    assert_text(life_arrival(DAY), "*comes back after a day*");
    assert_text(life_arrival(9 * DAY), "*comes back after 9 days*");
    assert_text(life_arrival(400 * DAY), "*comes back after a long time*");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_open_pet_and_its_closed_copy_agree),
        cmocka_unit_test(a_clock_that_jumps_years_ahead_and_back_does_no_harm),
        cmocka_unit_test(the_bond_takes_days_however_much_you_hug),
        cmocka_unit_test(stats_stay_in_range_and_the_bond_never_falls),
        cmocka_unit_test(a_moved_slider_lives_on_and_a_frozen_one_holds),
        cmocka_unit_test(the_greeting_knows_how_long_you_were_away),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
