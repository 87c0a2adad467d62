/* The table, and what each tool does. Results are protocol, and so are never translated. */
#include "tools/tools.h"

#include "base/i18n.h"
#include "base/text.h"
#include "pet/topics.h"
#include "tools/calc.h"

#include <stdlib.h>
#include <string.h>

/* A result has to fit beside the persona in a context of 256 tokens. */
enum { LISTED_FACTS = 4, LISTED_BYTES = 96 };

#define TOOL(name)                                                                                 \
    static bool name(const struct tool_call *call,                                                 \
                     __attribute__((unused)) struct workbench *bench, struct deed *deed,           \
                     __attribute__((unused)) struct error *error)

TOOL(run_care)
{
    const char *food = call->arguments[0];
    enum life_event event = call->tool->event;
    deed->lived = true;
    deed->before = *bench->life;
    deed->after = *bench->life = life_next(*bench->life, event, bench->life->at);
    deed->result = event == LIFE_FEED ? xprintf("ate: %s", food && *food ? food : "a snack")
                                      : xstrdup(event == LIFE_PLAY ? "played" : "napped");
    return true;
}

TOOL(run_remember)
{
    const char *topic = call->arguments[0], *value = call->arguments[1];
    if (!fact_check(topic, value, error))
        return false;
    const struct fact *fact = facts_add(&deed->added, topic, value, 0);
    deed->result = xprintf("saved: %s", fact->value);
    return store_find_fact(bench->store, bench->pet, topic, &deed->removed, error) &&
           store_save_fact(bench->store, bench->pet, fact, error);
}

/* The facts that come nearest to the topic, oldest first; all of them for a blank topic. */
static bool find_facts(const struct workbench *bench, const char *topic, enum kinship least,
                       struct facts *found, struct error *error)
{
    struct facts all = {0};
    bool ok = store_facts(bench->store, bench->pet, &all, error);
    char *asked = topic_key(topic);
    for (size_t i = 0; i < all.count; i++) {
        const struct fact *fact = &all.items[i];
        char *stored = topic_key(fact->topic);
        enum kinship kinship = *topic ? topic_kinship(asked, stored) : KIN_SAME;
        if (kinship > least)
            facts_free(found);
        least = MAX(least, kinship);
        if (kinship == least)
            facts_add(found, fact->topic, fact->value, fact->at);
        free(stored);
    }
    free(asked);
    facts_free(&all);
    return ok;
}

static char *list_facts(const struct facts *facts, bool with_topics)
{
    size_t first = facts->count, length = 0;
    for (; first > 0 && facts->count - first < LISTED_FACTS; first--) {
        const struct fact *fact = &facts->items[first - 1];
        length += strlen(fact->value) + (with_topics ? strlen(fact->topic) : 0);
        if (length > LISTED_BYTES && first < facts->count)
            break;
    }
    struct buf list = {0};
    for (size_t i = first; i < facts->count; i++) {
        const struct fact *fact = &facts->items[i];
        if (with_topics)
            buf_printf(&list, "%s%s: %s", i > first ? "; " : "facts: ", fact->topic, fact->value);
        else
            buf_printf(&list, "%s%s", i > first ? " and " : "found: ", fact->value);
    }
    return list.length ? buf_take(&list) : xstrdup(UNKNOWN_RESULT);
}

TOOL(run_recall)
{
    struct facts found = {0};
    bool ok = find_facts(bench, call->arguments[0], KIN_NEIGHBOUR, &found, error);
    deed->result = list_facts(&found, !*call->arguments[0]);
    facts_free(&found);
    return ok;
}

/* It never guesses, and a blank topic does not mean everything. */
TOOL(run_forget)
{
    const char *topic = call->arguments[0];
    bool ok = !*topic || find_facts(bench, topic, KIN_VARIANT, &deed->removed, error);
    for (size_t i = 0; ok && i < deed->removed.count; i++)
        ok = store_delete_fact(bench->store, bench->pet, deed->removed.items[i].topic, error);
    deed->result = deed->removed.count ? xprintf("forgot: %s", topic) : xstrdup(UNKNOWN_RESULT);
    return ok;
}

TOOL(run_calc)
{
    char *value = calculate(call->arguments[0], error);
    deed->result = value ? xprintf("equals: %s", value) : NULL;
    free(value);
    return deed->result != NULL;
}

TOOL(run_clock)
{
    static const char *const days[] = {"Sunday",   "Monday", "Tuesday", "Wednesday",
                                       "Thursday", "Friday", "Saturday"};
    static const char *const months[] = {"January",   "February", "March",    "April",
                                         "May",       "June",     "July",     "August",
                                         "September", "October",  "November", "December"};
    struct tm now = {0};
    localtime_r(&bench->now, &now);
    deed->result = same(call->arguments[0], "time")
                       ? xprintf("time: %02d:%02d", now.tm_hour, now.tm_min)
                       : xprintf("date: %s %d %s %d", days[now.tm_wday], now.tm_mday,
                                 months[now.tm_mon], now.tm_year + 1900);
    return true;
}

const struct tool tools[] = {
    [TOOL_ANSWER] = {"answer", "just talk; right for most messages"},
    [TOOL_EAT] = {"eat",
                  "when you are given food",
                  {{"food", ARGUMENT_FOOD, VALUE_LIMIT, .optional = true}},
                  run_care,
                  WORKS_ON_LIFE,
                  LIFE_FEED,
                  N_("{pet} eats {1}."),
                  N_("{pet} eats a snack."),
                  .cues = "eat here feed feeds snack treat bite nibble munch"},
    [TOOL_PLAY] = {"play", "when you are asked to play", .run = run_care, WORKS_ON_LIFE, LIFE_PLAY,
                   N_("{pet} bounces about."), .cues = "play game fetch catch tag chase seek"},
    [TOOL_NAP] = {"nap", "when you are told to sleep", .run = run_care, WORKS_ON_LIFE, LIFE_NAP,
                  N_("{pet} curls up for a nap."), .cues = "nap sleep rest bed bedtime snooze"},
    [TOOL_REMEMBER] = {"remember",
                       "save a new fact about your friend",
                       {{"topic", ARGUMENT_TOPIC, TOPIC_LIMIT},
                        {"value", ARGUMENT_VALUE, VALUE_LIMIT}},
                       run_remember,
                       WORKS_ON_FACTS,
                       .story = N_("{pet} will remember that ({1}: {2})."),
                       .cues = "my our"},
    [TOOL_RECALL] = {"recall",
                     "look up a fact about your friend",
                     {{"topic", ARGUMENT_TOPIC, TOPIC_LIMIT}},
                     run_recall,
                     WORKS_ON_FACTS,
                     .story = N_("{pet} remembers ({1}: {result})."),
                     N_("{pet} goes over what you have told it."),
                     N_("{pet} thinks hard, but nothing comes to mind."),
                     "what who when which remember recall"},
    [TOOL_FORGET] = {"forget",
                     "delete a fact, when asked to",
                     {{"topic", ARGUMENT_TOPIC, TOPIC_LIMIT}},
                     run_forget,
                     WORKS_ON_FACTS,
                     .story = N_("{pet} lets a memory go ({1})."),
                     .unknown_story = N_("{pet} finds nothing to forget."),
                     .cues = "forget delete erase remove wipe unlearn"},
    [TOOL_CALC] = {"calc",
                   "do arithmetic",
                   {{"expression", ARGUMENT_SUM, VALUE_LIMIT}},
                   run_calc,
                   .story = N_("{pet} works it out: {1} = {result}."),
                   .cues = "what whats much calculate compute solve"},
    [TOOL_CLOCK] = {"clock",
                    "look up the time or the date",
                    {{"what", ARGUMENT_CHOICE, TOPIC_LIMIT, .choices = {"time", "date"}}},
                    run_clock,
                    .story = N_("{pet} peeks at the clock: {result}."),
                    .cues = "time date clock"},
};

static bool undo_addition(const struct fact *added, const struct workbench *bench,
                          struct error *error)
{
    struct facts present = {0};
    bool ok = store_find_fact(bench->store, bench->pet, added->topic, &present, error);
    if (present.count && same(present.items[0].value, added->value))
        ok = store_delete_fact(bench->store, bench->pet, added->topic, error);
    facts_free(&present);
    return ok;
}

static bool undo_removal(const struct fact *removed, const struct workbench *bench,
                         struct error *error)
{
    struct facts present = {0};
    bool ok = store_find_fact(bench->store, bench->pet, removed->topic, &present, error) &&
              (present.count || store_save_fact(bench->store, bench->pet, removed, error));
    facts_free(&present);
    return ok;
}

bool deed_undo(const struct deed *deed, struct workbench *bench, struct error *error)
{
    bool ok = true;
    for (size_t i = 0; ok && i < deed->added.count; i++)
        ok = undo_addition(&deed->added.items[i], bench, error);
    for (size_t i = 0; ok && i < deed->removed.count; i++)
        ok = undo_removal(&deed->removed.items[i], bench, error);
    if (ok && deed->lived)
        *bench->life = life_undo(*bench->life, deed->before, deed->after);
    return ok;
}
