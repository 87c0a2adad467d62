#include "engine/prompt.h"

#include "base/i18n.h"
#include "base/text.h"

#include <stdlib.h>

/* No token is longer than this in practice, so more text than this a token cannot fit. */
enum { BYTES_PER_TOKEN_LIMIT = 64 };

const char *const mochiva_stops[] = {MOCHIVA_END_TAG, NULL};

struct writer {
    const struct tokenizer *tokenizer; /* NULL for text that is only shown */
    struct buf text;
};

/* Writes someone's words between two pieces of the template. */
static void put(struct writer *writer, const char *before, const char *words, const char *after)
{
    if (!words)
        return;
    buf_puts(&writer->text, before);
    if (writer->tokenizer)
        tokenizer_put_literal(writer->tokenizer, &writer->text, words);
    else
        buf_puts(&writer->text, words);
    buf_puts(&writer->text, after);
}

static void write_mochiva(struct writer *writer, const struct request *request)
{
    const struct mood *mood = &request->mood;
    char *name = utf8_title(request->persona);
    char *system = xprintf("You are %s, a %s Mochi character. hunger: %.2f, happiness: %.2f, "
                           "bond: %.2f. Time: %s. User tone: %s.",
                           name, request->style, mood->stats[HUNGER], mood->stats[HAPPINESS],
                           mood->stats[BOND], mood->time_of_day, mood->tone);
    put(writer, "<s>", system, "</s>");
    if (request->pet_name)
        put(writer, "<memory>self: ", request->pet_name, "</memory>");
    for (size_t i = 0; i < request->history_count; i++) {
        put(writer, "<user>", request->history[i].message, "</user>");
        put(writer, MOCHIVA_REPLY_TAG, request->history[i].reply, MOCHIVA_END_TAG);
    }
    put(writer, "<user>", request->message, "</user>" MOCHIVA_REPLY_TAG);
    free(system);
    free(name);
}

static char *pet_name(const struct request *request)
{
    return request->pet_name ? xstrdup(request->pet_name) : utf8_title(request->persona);
}

/* A storyteller follows no instructions, and has little room. */
static char *story_opening(const struct request *request)
{
    const double *stats = request->mood.stats;
    char *name = pet_name(request);
    char *text =
        xprintf("Once upon a time, there was a little mochi named %s. The mochi was %s. "
                "One %s, the mochi was %s and %s, and a friend came to talk.",
                name, request->style, request->mood.time_of_day, stat_phrase(HUNGER, stats[HUNGER]),
                stat_phrase(HAPPINESS, stats[HAPPINESS]));
    free(name);
    return text;
}

/* What never changes comes first, so that its part of the cache is kept. */
static char *chat_system(const struct request *request)
{
    char *name = pet_name(request);
    char *text = xprintf(
        "You are %s, a little mochi who lives in your friend's computer. You are "
        "%s. %s%sChat with your friend in character, in one or two short sentences.",
        name, request->style, request->about ? request->about : "", request->about ? "\n" : "");
    free(name);
    return text;
}

static char *chat_latest(const struct request *request)
{
    const struct mood *mood = &request->mood;
    return xprintf(
        "(You are %s, %s and %s. It is %s. Your friend sounds %s.)\n%s",
        stat_phrase(HUNGER, mood->stats[HUNGER]), stat_phrase(HAPPINESS, mood->stats[HAPPINESS]),
        stat_phrase(BOND, mood->stats[BOND]), mood->time_of_day, mood->tone, request->message);
}

static void add(struct messages *messages, enum speaker speaker, const char *text)
{
    if (text)
        *PUSH(messages->items, messages->count) = (struct message){speaker, xstrdup(text)};
}

static void add_exchanges(struct messages *messages, const struct exchange *turns, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        add(messages, SPEAKER_USER, turns[i].message);
        add(messages, SPEAKER_ASSISTANT, turns[i].reply);
    }
}

/* Takes ownership of `system` and `latest`, either of which may be NULL. */
static struct messages list_messages(char *system, const struct request *request, bool examples,
                                     char *latest)
{
    struct messages messages = {0};
    add(&messages, SPEAKER_SYSTEM, system);
    add_exchanges(&messages, request->examples, examples ? request->example_count : 0);
    add_exchanges(&messages, request->history, request->history_count);
    add(&messages, SPEAKER_USER, latest);
    free(system);
    free(latest);
    return messages;
}

struct messages prompt_messages(const struct request *request)
{
    if (!request->verbatim)
        return list_messages(chat_system(request), request, true, chat_latest(request));
    /* A conversation may end on the assistant's turn. */
    bool has_latest = *request->message || !request->history_count;
    return list_messages(request->about ? xstrdup(request->about) : NULL, request, false,
                         has_latest ? xstrdup(request->message) : NULL);
}

void messages_free(struct messages *messages)
{
    for (size_t i = 0; i < messages->count; i++)
        free((void *)messages->items[i].text);
    free(messages->items);
}

static void write_chat(struct buf *out, const struct model *model, struct request request)
{
    const struct template *template = &model->template;
    if (request.verbatim && !request.about && *template->default_system)
        request.about = template->default_system;
    struct messages messages =
        template->format == CHAT_STORY && !request.verbatim
            ? list_messages(story_opening(&request), &request, false, xstrdup(request.message))
            : prompt_messages(&request);
    template_write(template, model->tokenizer, messages.items, messages.count, out);
    messages_free(&messages);
}

static struct request single_turn(struct request request)
{
    request.history_count = 0;
    request.pet_name = NULL;
    return request;
}

char *prompt_for_space(const struct request *request)
{
    struct writer writer = {0};
    struct request single = single_turn(*request);
    write_mochiva(&writer, &single);
    return buf_take(&writer.text);
}

void prompt_encode(const struct model *model, const char *text, bool raw, struct ids *tokens)
{
    /* With no text, BOS is the only place to start from. */
    bool bos = model->bos != NO_TOKEN && (raw ? model->raw_bos || !*text : model->template.bos);
    if (bos)
        ids_add(tokens, model->bos);
    /* A Jinja template writes BOS into the text; the others' text is encoded alone. */
    enum chat_format format = model->template.format;
    if (bos && !raw && format != CHAT_MOCHIVA && format != CHAT_STORY)
        tokenizer_encode_rest(model->tokenizer, text, tokens);
    else
        tokenizer_encode(model->tokenizer, text, tokens);
}

/* Builds the prompt less its dropped turns and cut bytes, and returns its length in tokens. */
static size_t build(struct prompt *prompt, const struct model *model, struct request request)
{
    if (prompt->dropped_turns) {
        request.history += prompt->dropped_turns;
        request.history_count -= prompt->dropped_turns;
    }
    while ((request.message[prompt->cut_bytes] & 0xC0) == 0x80)
        prompt->cut_bytes++;
    request.message += prompt->cut_bytes;
    struct writer writer = {.tokenizer = model->tokenizer};
    if (request.raw)
        buf_puts(&writer.text, request.message);
    else if (model->template.format == CHAT_MOCHIVA)
        write_mochiva(&writer, &request);
    else
        write_chat(&writer.text, model, request);
    put(&writer, "", request.begun, "");

    prompt->tokens.count = 0;
    prompt_encode(model, buf_text(&writer.text), request.raw, &prompt->tokens);
    struct buf shown = {0};
    put_replaced(&shown, buf_text(&writer.text), TOKEN_GUARD, "");
    buf_free(&writer.text);
    free(prompt->text);
    prompt->text = buf_take(&shown);
    return prompt->tokens.count;
}

/* Raises *knob, a member of the prompt, to the least multiple of `step` that makes it fit. */
static bool shrink(struct prompt *prompt, const struct model *model, const struct request *request,
                   size_t budget, size_t *knob, size_t most, size_t step)
{
    size_t low = *knob / step, high = (most + step - 1) / step;
    for (size_t trial = low; low < high; trial = (low + high) / 2) {
        *knob = trial * step;
        if (build(prompt, model, *request) > budget)
            low = trial + 1;
        else if (trial == low)
            return true;
        else
            high = trial;
    }
    *knob = MIN(low * step, most);
    return build(prompt, model, *request) <= budget;
}

bool prompt_build(struct prompt *prompt, const struct model *model, const struct request *request,
                  size_t context, struct error *error)
{
    struct request fitted = model->multi_turn ? *request : single_turn(*request);
    size_t length = strlen(fitted.message), turns = fitted.history_count;
    *prompt = (struct prompt){.dropped_turns = turns, .cut_bytes = length};
    if (!fitted.raw && model->template.format == CHAT_UNKNOWN)
        return fail(error,
                    _("%s has no chat template that mochi knows; name one with --chat-format, or "
                      "use `say --raw`"),
                    model->path);
    size_t bare = build(prompt, model, fitted);
    if (bare > context / 2 && fitted.example_count) {
        fitted.example_count = 0;
        bare = build(prompt, model, fitted);
    }
    if (bare + 2 > context && !model->slides)
        return fail(error,
                    _("the persona and stats take %zu tokens, but the context holds only %zu"),
                    bare, context);
    size_t spare = context - MIN(bare, context);
    size_t budget = context - CLAMP(spare / 4, 1, (size_t)fitted.sampling.max_tokens);

    /* Dropping several turns at once keeps the cache valid for several more. */
    size_t turn_step = MAX(context / 512, 1), hopeless = budget * BYTES_PER_TOKEN_LIMIT;
    prompt->cut_bytes = length > hopeless ? length - hopeless : 0;
    prompt->dropped_turns = 0;
    /* A window that slides needs nothing cut. */
    if (!shrink(prompt, model, &fitted, budget, &prompt->dropped_turns, turns, turn_step) &&
        !model->slides)
        shrink(prompt, model, &fitted, budget, &prompt->cut_bytes, length, 1);
    return prompt->tokens.count > 0 || fail(error, _("this model needs some text to start from"));
}

void prompt_free(struct prompt *prompt)
{
    free(prompt->text);
    ids_free(&prompt->tokens);
}
