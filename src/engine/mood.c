#include "engine/mood.h"

#include "base/i18n.h"

const char *const stat_names[] = {N_("hunger"), N_("happiness"), N_("bond")};
const double stat_defaults[] = {0.5, 0.7, 0.5};
const char *const times_of_day[] = {N_("morning"), N_("afternoon"), N_("evening"), N_("night"),
                                    NULL};
const char *const tones[] = {N_("friendly"), N_("playful"), N_("excited"), N_("sad"),
                             N_("tired"),    N_("grumpy"),  NULL};

static const struct band {
    double from;
    const char *word, *phrase;
} bands[STAT_COUNT][STAT_BANDS] = {
    [HUNGER] = {{0, N_("stuffed"), "completely full"},
                {0.17, N_("fed"), "well fed"},
                {0.4, N_("peckish"), "a little peckish"},
                {0.63, N_("hungry"), "hungry"},
                {0.83, N_("starving"), "very hungry"}},
    [HAPPINESS] = {{0, N_("gloomy"), "very sad"},
                   {0.19, N_("low"), "a little sad"},
                   {0.45, N_("content"), "content"},
                   {0.76, N_("cheerful"), "happy"},
                   {0.89, N_("elated"), "overjoyed"}},
    [BOND] = {{0, N_("stranger"), "shy, because you have only just met"},
              {0.17, N_("warming"), "still getting to know your friend"},
              {0.4, N_("friend"), "fond of your friend"},
              {0.63, N_("close"), "very close to your friend"},
              {0.83, N_("devoted"), "devoted to your very best friend"}},
};

int stat_band(enum stat_kind stat, double value)
{
    int band = STAT_BANDS - 1;
    while (band > 0 && value < bands[stat][band].from)
        band--;
    return band;
}

const char *stat_word(enum stat_kind stat, double value)
{
    return bands[stat][stat_band(stat, value)].word;
}

const char *stat_phrase(enum stat_kind stat, double value)
{
    return bands[stat][stat_band(stat, value)].phrase;
}

const char *time_of_day_at(time_t when)
{
    struct tm local = {0};
    localtime_r(&when, &local);
    int hour = local.tm_hour;
    return times_of_day[hour < 5 || hour >= 22 ? 3 : hour < 12 ? 0 : hour < 17 ? 1 : 2];
}
