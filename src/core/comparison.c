/* One message, answered side by side. */
#include "base/i18n.h"
#include "base/text.h"
#include "base/utf8.h"
#include "core/chat.h"

#include <stdlib.h>

#define OPEN_QUESTION "How are you?"

const double compared_values[] = {0.05, 0.5, 0.95};

static void add_answer(struct chat *chat, struct request *request, char *label)
{
    /* Earlier replies would pull every answer towards the voice and mood that they had. */
    request->history_count = 0;
    strings_add(&chat->comparison.labels, label);
    chat_enqueue(chat, chat->comparison.turn, reply_new(), request);
}

static void compare_personas(struct chat *chat, const char *message)
{
    struct strings names = {0};
    persona_names(&names);
    for (size_t i = 0; i < names.count && chat->comparison.labels.count < COMPARISON_LIMIT; i++) {
        struct persona *persona = persona_find(names.items[i], &(struct watcher){0});
        if (i < SHIPPED_PERSONAS || same(persona->name, chat->companion.persona->name))
            add_answer(chat, companion_request(&chat->companion, persona, NULL, message),
                       utf8_title(persona->name));
        persona_free(persona);
    }
    strings_free(&names);
}

void chat_compare(struct chat *chat, const char *message, int stat)
{
    const struct companion *companion = &chat->companion;
    const struct turn *last = companion_last(companion);
    if (is_blank(message))
        message = last && last->kind == TURN_TALK ? last->message : OPEN_QUESTION;
    struct turn *turn = turn_new(TURN_TALK, message, time(NULL));
    chat_end_comparison(chat);
    chat->comparison = (struct comparison){turn, .stat = stat};
    if (stat < 0)
        compare_personas(chat, turn->message);
    for (size_t i = 0; stat >= 0 && i < COUNT(compared_values); i++) {
        struct request *request =
            companion_request(companion, companion->persona, NULL, turn->message);
        request->mood.stats[stat] = compared_values[i];
        add_answer(chat, request,
                   xprintf("%s %.2f", _(stat_word(stat, compared_values[i])), compared_values[i]));
    }
}

void chat_end_comparison(struct chat *chat)
{
    if (chat->comparison.turn)
        chat_abandon(chat, chat->comparison.turn);
    turn_free(chat->comparison.turn);
    strings_free(&chat->comparison.labels);
    chat->comparison.turn = NULL;
}

void chat_choose_compared(struct chat *chat, size_t index)
{
    struct companion *companion = &chat->companion;
    struct turn *compared = chat->comparison.turn, *turn = companion_last(companion);
    chat_abandon(chat, compared);
    struct reply *reply = compared->replies[index];
    compared->replies[index] = NULL;
    if (chat->comparison.stat < 0)
        chat_set_persona(chat, reply->persona);
    else
        companion_set_stat(companion, chat->comparison.stat, compared_values[index]);
    if (turn && same(turn->message, compared->message))
        chat_abandon(chat, turn);
    else
        turn = companion_add(companion, TURN_TALK, compared->message);
    turn_add_reply(turn, reply);
    companion_save(companion, turn);
    chat_end_comparison(chat);
}
