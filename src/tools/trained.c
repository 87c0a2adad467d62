#include "tools/trained.h"

#include "base/text.h"
#include "base/utf8.h"
#include "pet/topics.h"
#include "tools/evidence.h"
#include "tools/spans.h"

#include <stdlib.h>
#include <string.h>

enum { TOPIC_WORDS = 3 };
#define FAVOURITE "favourite "

/* The topics that the corpus spells the same way whatever the message says. */
static const char *const usual_topics[] = {"",
                                           NAME_TOPIC,
                                           "home",
                                           "hometown",
                                           "job",
                                           "workplace",
                                           "hobby",
                                           "birthday",
                                           "age",
                                           "allergy",
                                           "studies",
                                           "car",
                                           "best friend",
                                           FAVOURITE "food",
                                           FAVOURITE "colour",
                                           FAVOURITE "team"};

static size_t count_words(const char *span, size_t *commonplace)
{
    struct strings words = {0};
    plain_words(span, &words);
    size_t count = words.count;
    *commonplace = 0;
    for (size_t i = 0; i < count; i++)
        *commonplace += is_commonplace(words.items[i]);
    strings_free(&words);
    return count;
}

static bool could_be_topic(const char *span)
{
    size_t commonplace;
    return count_words(span, &commonplace) <= TOPIC_WORDS && !commonplace &&
           !strpbrk(span, ",.:;!?()") && utf8_length(span) + strlen(FAVOURITE) <= TOPIC_LIMIT;
}

/* With a capital, "Will" or "An" may be a name, so only lower case counts against it. */
static bool could_be_value(const char *span)
{
    const char *gap = strrchr(span, ' '), *last = gap ? gap + 1 : span;
    size_t commonplace;
    bool empty = count_words(span, &commonplace) == commonplace;
    return !strpbrk(span, ";!?") && !is_commonplace(last) &&
           !(empty && (*last == 'I' || (gap && gap != span)));
}

static void add_sum(const char *message, struct strings *values)
{
    plain_values(message, ARGUMENT_SUM, values);
    if (values->count)
        strings_add(values, xprintf(" %s", values->items[0]));
    else /* calc will say what is wrong with it */
        list_spans(message, true, values);
}

void trained_values(const char *message, enum argument_kind kind, struct strings *values)
{
    if (kind == ARGUMENT_SUM) {
        add_sum(message, values);
        return;
    }
    struct strings spans = {0};
    list_spans(message, true, &spans);
    for (size_t i = 0; i < spans.count; i++) {
        const char *span = spans.items[i];
        if (kind == ARGUMENT_TOPIC ? !could_be_topic(span) : !could_be_value(span))
            continue;
        strings_add(values, xstrdup(span));
        if (kind == ARGUMENT_TOPIC && *span != ' ')
            strings_add(values, xprintf(FAVOURITE "%s", span));
    }
    for (size_t i = 0; kind == ARGUMENT_TOPIC && i < COUNT(usual_topics); i++)
        strings_add(values, xstrdup(usual_topics[i]));
    strings_free(&spans);
}
