/* The queue of replies, and the events that come back from the brain. */
#include "base/i18n.h"
#include "base/text.h"
#include "core/chat.h"
#include "tools/tools.h"

#include <stdlib.h>
#include <string.h>

/* A longer draft would slow each key, since the facts are searched for its words. */
enum { PREPARED_DRAFT_BYTES = 4096 };

#define TELL(chat, callback, ...)                                                                  \
    ((chat)->listener.callback ? (chat)->listener.callback((chat)->listener.context, __VA_ARGS__)  \
                               : (void)0)

static void remove_pending(struct chat *chat, size_t at)
{
    free(chat->queue[at].request);
    memmove(chat->queue + at, chat->queue + at + 1,
            (--chat->queue_count - at) * sizeof *chat->queue);
}

static void finish_reply(struct chat *chat, struct pending *pending, enum finish finish)
{
    struct reply *reply = pending->reply;
    pending->reply = NULL;
    if (!reply)
        return;
    reply->finished = true;
    reply->finish = finish;
    if (pending->turn != chat->comparison.turn)
        companion_save(&chat->companion, pending->turn);
    TELL(chat, finished, reply);
}

static struct request *request_for(const struct chat *chat, const struct turn *turn)
{
    return companion_talk(&chat->companion, turn, turn->kind, turn->message);
}

static void start_next(struct chat *chat)
{
    struct brain *brain = &chat->brain;
    if (!brain_has_hope(brain) && chat->queue_count) {
        while (chat->queue_count) {
            finish_reply(chat, &chat->queue[0], FINISH_ERROR);
            remove_pending(chat, 0);
        }
        chat_notice(chat, _("no model is open; `/model builtin` opens the built-in one"));
    }
    if (!brain_is_ready(brain))
        return;
    if (chat->prompt_wanted) {
        brain_start(brain, JOB_SHOW_PROMPT, chat->prompt_wanted);
        chat->prompt_wanted = NULL;
    } else if (chat->words_wanted) {
        brain_start(brain, JOB_NEXT_WORDS, chat->words_wanted);
        chat->words_wanted = NULL;
    } else if (chat->queue_count) {
        struct pending *next = &chat->queue[0];
        struct request *request = next->request ? next->request : request_for(chat, next->turn);
        next->request = NULL;
        request->sampling.seed = chat->options->sampling.seed++;
        reply_describe(next->reply, request, brain->name);
        chat->generating = true;
        brain_start(brain, JOB_GENERATE, request);
    }
}

void chat_prepare(struct chat *chat, const char *draft)
{
    const struct brain *brain = &chat->brain;
    if (!chat->has_pet || !brain_is_ready(brain) || brain->abilities.remote)
        return;
    if (strlen(draft) > PREPARED_DRAFT_BYTES)
        draft = "";
    store_hurry(chat->store, true); /* no key should wait for the facts */
    worker_prepare(brain->worker, companion_talk(&chat->companion, NULL, TURN_TALK, draft));
    store_hurry(chat->store, false);
}

void chat_enqueue(struct chat *chat, struct turn *turn, struct reply *reply,
                  struct request *request)
{
    /* Described now as well, in case it is stopped before it starts. */
    struct request *planned = request ? NULL : request_for(chat, turn);
    reply_describe(reply, request ? request : planned, chat->brain.name ? chat->brain.name : "");
    free(planned);
    *PUSH(chat->queue, chat->queue_count) =
        (struct pending){turn, turn_add_reply(turn, reply), request};
    start_next(chat);
}

/* The running job keeps its place, with no reply, until the worker says that it has ended. */
static void abandon_at(struct chat *chat, size_t at)
{
    finish_reply(chat, &chat->queue[at], FINISH_CANCELLED);
    if (at == 0 && chat->generating)
        worker_cancel(chat->brain.worker);
    else
        remove_pending(chat, at);
}

void chat_abandon(struct chat *chat, const struct turn *turn)
{
    for (size_t i = chat->queue_count; i-- > 0;)
        if (chat->queue[i].reply && (!turn || chat->queue[i].turn == turn))
            abandon_at(chat, i);
}

bool chat_stop(struct chat *chat)
{
    for (size_t i = 0; i < chat->queue_count; i++) {
        if (chat->queue[i].reply) {
            abandon_at(chat, i);
            return true;
        }
    }
    return false;
}

void chat_ask_prompt(struct chat *chat, const char *message)
{
    const struct companion *companion = &chat->companion;
    const struct turn *last = is_blank(message) ? companion_last(companion) : NULL;
    free(chat->prompt_wanted);
    chat->prompt_wanted =
        last ? request_for(chat, last) : companion_talk(companion, NULL, TURN_TALK, message);
    set_string(&chat->prompt, brain_has_hope(&chat->brain) ? NULL : _("No model is open."));
    start_next(chat);
}

static struct request *request_from(const struct chat *chat, const struct turn *turn,
                                    const char *begun)
{
    struct request *plain = request_for(chat, turn);
    plain->begun = begun;
    if (plain->stage == STAGE_CALL)
        plain->stage = STAGE_ANSWER;
    struct request *request = request_copy(plain);
    free(plain);
    return request;
}

void chat_ask_words(struct chat *chat, const struct turn *turn, const char *begun)
{
    free(chat->words_wanted);
    chat->words_wanted = request_from(chat, turn, begun);
    strings_free(&chat->words.texts);
    start_next(chat);
}

void chat_go_on(struct chat *chat, struct turn *turn, const char *begun)
{
    struct reply *reply = reply_new();
    buf_puts(&reply->text, begun);
    chat_abandon(chat, turn);
    chat_enqueue(chat, turn, reply, request_from(chat, turn, begun));
}

static void follow_words(struct chat *chat, struct event *event)
{
    if (!event->ok) {
        chat_hint(chat, "%s", event->error.message);
    } else if (!chat->words_wanted) { /* else they answer an earlier question */
        strings_free(&chat->words.texts);
        chat->words = event->words;
        event->words = (struct words){0};
    }
}

/* The worker waits for this, since only this thread may touch the pet. */
static void follow_call(struct chat *chat, const struct pending *running, struct event *event)
{
    const struct deed *deed =
        companion_act(&chat->companion, running->turn, event->text, event->objection, event->stats);
    worker_answer(chat->brain.worker, deed->result, event->stats);
    char *name = companion_name(&chat->companion), *story = deed_story(deed, name);
    if (story)
        TELL(chat, acted, story);
    struct tool_call call;
    if (call_parse(&call, deed->call, &event->error) && deed->lived)
        TELL(chat, cared, call.tool->event);
    call_free(&call);
    free(story);
    free(name);
}

static void follow_reply(struct chat *chat, struct event *event)
{
    struct pending *running = &chat->queue[0];
    if (event->kind == EVENT_CALL && running->reply)
        follow_call(chat, running, event);
    if (event->kind == EVENT_TEXT && running->reply) {
        buf_puts(&running->reply->text, event->text);
        TELL(chat, text, running->reply, event->text);
    }
    if (event->kind != EVENT_DONE)
        return;
    bool wanted = running->reply != NULL;
    bool unanswered = wanted && !event->ok && event->error.kind == ERROR_UNREACHABLE &&
                      !running->reply->text.length;
    const struct turn *turn = running->turn;
    finish_reply(chat, running, event->outcome.finish);
    remove_pending(chat, 0);
    chat->generating = false;
    if (wanted && !event->ok)
        chat_notice(chat, "%s", event->error.message);
    if (unanswered)
        TELL(chat, unanswered, turn);
    if (wanted && event->ok)
        chat->outcome = event->outcome;
    if (event->outcome.dropped_turns && !chat->told_of_dropping) {
        chat->told_of_dropping = true;
        chat_hint(
            chat,
            _("The oldest messages no longer fit the model's context; they stay in the history."));
    }
}

static void follow_opening(struct chat *chat)
{
    const struct brain *brain = &chat->brain;
    chat->outcome = (struct outcome){0};
    chat->told_of_dropping = false;
    if (chat->remember_model && !brain->downloader) {
        char *note = xprintf("%s %s", brain->abilities.remote ? "remote" : "model", brain->name);
        store_note(chat->store, "model", note, &(struct error){0}); /* only a convenience */
        free(note);
        chat_hint(chat, _("Now using %s."), brain->name);
    }
    if (chat->has_pet) {
        companion_check_style(&chat->companion, brain->name, &brain->abilities);
        chat_greet(chat);
    }
}

bool chat_pump(struct chat *chat)
{
    const struct brain *brain = &chat->brain;
    bool any = false, styled = brain->abilities.custom_style;
    enum job_kind job;
    for (struct event *event; (event = brain_take(&chat->brain, &job)); event_free(event)) {
        any = true;
        if (event->kind == EVENT_NOTICE)
            chat_notice(chat, "%s", event->text);
        else if (job == JOB_GENERATE)
            follow_reply(chat, event);
        else if (job == JOB_SHOW_PROMPT)
            set_string(&chat->prompt, event->ok ? event->text : event->error.message);
        else if (job == JOB_NEXT_WORDS)
            follow_words(chat, event);
        else if (job == JOB_OPEN && event->ok)
            follow_opening(chat);
        /* A server shows what it can do only by replying. */
        if (job == JOB_GENERATE && styled && chat->has_pet)
            companion_check_style(&chat->companion, brain->name, &brain->abilities);
        styled = brain->abilities.custom_style;
        start_next(chat);
    }
    return any;
}

bool chat_is_busy(const struct chat *chat)
{
    return chat->queue_count || chat->brain.busy;
}

void chat_fds(const struct chat *chat, struct pollfd fds[CHAT_FDS])
{
    const struct brain *brain = &chat->brain;
    fds[0] = (struct pollfd){worker_fd(brain->worker), .events = POLLIN};
    fds[1] =
        (struct pollfd){brain->downloader ? worker_fd(brain->downloader) : -1, .events = POLLIN};
}

void chat_notice(struct chat *chat, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *message = xvprintf(format, args);
    va_end(args);
    companion_add(&chat->companion, TURN_NOTICE, message);
    TELL(chat, notice, message);
    free(message);
}

void chat_hint(struct chat *chat, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *message = xvprintf(format, args);
    va_end(args);
    TELL(chat, hint, message);
    free(message);
}

static void take_notice(void *chat, const char *message)
{
    chat_notice(chat, "%s", message);
}

struct watcher chat_watcher(struct chat *chat)
{
    return (struct watcher){.notice = take_notice, .context = chat};
}
