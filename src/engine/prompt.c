#include "engine/prompt.h"

#include "base/i18n.h"
#include "base/text.h"
#include "engine/calling.h"
#include "engine/dialogue.h"

#include <stdlib.h>

/* No token is longer than this in practice, so more text than this a token cannot fit. */
enum { BYTES_PER_TOKEN_LIMIT = 64 };
/* A call leaves more room than it needs, so that the answer fits with the same turns before it. */
enum { LEAST_CALL_ROOM = 48, MOST_CALL_ROOM = 384 };
/* What the history leaves free for a message with its mood and facts, in a large context. */
enum { MESSAGE_ROOM = 128 };

const char *const mochiva_stops[] = {MOCHIVA_END_TAG, NULL};

struct writer {
    const struct model *model; /* NULL for text that is only shown */
    struct buf text;
};

/* Writes someone's words between two pieces of the template. */
static void put(struct writer *writer, const char *before, const char *words, const char *after)
{
    if (!words)
        return;
    buf_puts(&writer->text, before);
    if (writer->model)
        tokenizer_put_literal(writer->model->tokenizer, &writer->text, words);
    else
        buf_puts(&writer->text, words);
    buf_puts(&writer->text, after);
}

static void write_memory(struct writer *writer, const struct request *request, bool tools)
{
    struct buf facts = {0}, memory = {0};
    if (tools)
        put_facts(&facts, writer->model, request);
    if (request->pet_name)
        buf_printf(&memory, "self: %s%s", request->pet_name, facts.length ? "; " : "");
    buf_puts(&memory, buf_text(&facts));
    put(writer, "<memory>", memory.length ? memory.data : NULL, "</memory>");
    buf_free(&facts);
    buf_free(&memory);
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
    bool tools = writer->model && calls_with_tags(writer->model);
    write_memory(writer, request, tools);
    for (size_t i = 0; i < request->history_count; i++) {
        put(writer, "<user>", request->history[i].message, "</user>");
        put(writer, MOCHIVA_REPLY_TAG, request->history[i].reply, MOCHIVA_END_TAG);
    }
    put(writer, "<user>", request->message, "</user>");
    for (size_t i = 0; tools && i < request->step_count; i++) {
        put(writer, CALL_TAG, request->steps[i].call, CALL_END_TAG);
        put(writer, RESULT_TAG, request->steps[i].result, RESULT_END_TAG);
    }
    /* The next token is the model's choice between a call and an answer. */
    if (!tools || request->stage != STAGE_CALL)
        buf_puts(&writer->text, MOCHIVA_REPLY_TAG);
    free(system);
    free(name);
}

static void write_chat(struct buf *out, const struct model *model, const struct request *request)
{
    struct messages messages = dialogue_messages(model, request);
    template_write(&model->template, model->tokenizer, messages.items, messages.count, out);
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
    struct writer writer = {model};
    if (request.raw)
        buf_puts(&writer.text, request.message);
    else if (model->template.format == CHAT_MOCHIVA)
        write_mochiva(&writer, &request);
    else
        write_chat(&writer.text, model, &request);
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

/* Raises *knob, a member of the prompt, to the least value up to `most` that makes it fit. */
static bool shrink(struct prompt *prompt, const struct model *model, const struct request *request,
                   size_t budget, size_t *knob, size_t most)
{
    size_t low = *knob, high = most;
    for (size_t trial = low; low < high; trial = (low + high) / 2) {
        *knob = trial;
        if (build(prompt, model, *request) > budget)
            low = trial + 1;
        else if (trial == low)
            return true;
        else
            high = trial;
    }
    *knob = low;
    return build(prompt, model, *request) <= budget;
}

/* About how many old turns must go for the rest to fit `room`. It reads only those that stay. */
static size_t turns_beyond(const struct model *model, const struct request *request, size_t room,
                           size_t tokens_around_message)
{
    struct ids words = {0};
    size_t left = request->history_count, around = 0;
    for (; left > 0; left--) {
        const char *halves[] = {request->history[left - 1].message,
                                request->history[left - 1].reply};
        for (size_t i = 0; i < COUNT(halves); i++) {
            if (!halves[i])
                continue;
            bool hopeless = strlen(halves[i]) > room * BYTES_PER_TOKEN_LIMIT;
            around += hopeless ? room + 1 : tokens_around_message;
            if (!hopeless)
                tokenizer_encode_rest(model->tokenizer, halves[i], &words);
        }
        if (words.count + around > room)
            break;
    }
    ids_free(&words);
    return left;
}

/* The number from `low` to `high` that ends in the most zero bits. */
static size_t roundest(size_t low, size_t high)
{
    while (high && (high & (high - 1)) >= low)
        high &= high - 1;
    return high;
}

/*
 * Where an overlong history starts. Of the starts that keep half or more of what fits, the roundest
 * stays the same for many turns, and so does the cache. Neither the message nor the mood has a say,
 * so that it is known before they are.
 */
static size_t lasting_start(const struct model *model, const struct request *request,
                            size_t context)
{
    struct request probe = *request;
    probe.message = "";
    probe.begun = NULL;
    probe.stage = STAGE_CHAT;
    probe.history_count = probe.step_count = probe.fact_count = 0;
    probe.mood = (struct mood){.time_of_day = times_of_day[0], .tone = tones[0]};
    struct prompt scratch = {0};
    size_t bare = build(&scratch, model, probe);
    probe.history = &(struct exchange){"a", "a"};
    probe.history_count = 1;
    size_t with_turn = build(&scratch, model, probe);
    prompt_free(&scratch);

    size_t limit = context * 3 / 4 - MIN(context / 8, MESSAGE_ROOM);
    size_t around = with_turn > bare + 2 ? (with_turn - bare) / 2 - 1 : 0;
    size_t first = turns_beyond(model, request, limit - MIN(bare, limit), around);
    size_t fitting = request->history_count - first;
    /* A last turn that is too long for this rule may still fit. */
    return fitting ? roundest(first, first + fitting / 2) : 0;
}

static bool drop_turns(struct prompt *prompt, const struct model *model,
                       const struct request *request, size_t context, size_t budget)
{
    size_t turns = request->history_count;
    prompt->dropped_turns = turns_beyond(model, request, budget, 0);
    /* The stats at the head of a Mochiva prompt change with each turn, so no start would last. */
    if (turns && model->template.format != CHAT_MOCHIVA) {
        if (!prompt->dropped_turns && build(prompt, model, *request) <= budget)
            return true;
        size_t start = lasting_start(model, request, context);
        prompt->dropped_turns = MAX(prompt->dropped_turns, start);
    }
    return shrink(prompt, model, request, budget, &prompt->dropped_turns, turns);
}

/* Gives up what a reply can do without, as far as needed. Returns the tokens of what must stay. */
static size_t strip(struct prompt *prompt, const struct model *model, struct request *request,
                    size_t context)
{
    size_t bare = build(prompt, model, *request);
    if (bare > context / 2 && request->example_count) {
        request->example_count = 0;
        bare = build(prompt, model, *request);
    }
    if (bare > context * 3 / 4 && request->fact_count) {
        request->fact_count = 0;
        bare = build(prompt, model, *request);
    }
    while (request->stage != STAGE_CALL && bare > context * 3 / 4 &&
           (request->tool_list || request->step_count)) {
        if (request->tool_list)
            request->tool_list = NULL;
        else
            memmove(request->steps, request->steps + 1,
                    --request->step_count * sizeof *request->steps);
        bare = build(prompt, model, *request);
    }
    return bare;
}

/* The built-in model hears best in a short prompt, and a result says all that its answer needs. */
static void keep_recent_turns(struct request *request)
{
    size_t kept = MIN(request->history_count, request->step_count ? 1U : 3U);
    if (kept)
        request->history += request->history_count - kept;
    request->history_count = kept;
}

/* Takes out of the request whatever the prompt leaves out, but for old turns and cut bytes. */
static bool fit(struct prompt *prompt, const struct model *model, struct request *request,
                size_t context, struct error *error)
{
    if (!model->multi_turn)
        *request = single_turn(*request);
    if (calls_with_tags(model) && request->stage != STAGE_CHAT)
        keep_recent_turns(request);
    size_t length = strlen(request->message), turns = request->history_count;
    *prompt = (struct prompt){.dropped_turns = turns, .cut_bytes = length};
    if (!request->raw && model->template.format == CHAT_UNKNOWN)
        return fail(error,
                    _("%s has no chat template that mochi knows; name one with --chat-format, or "
                      "use `say --raw`"),
                    model->path);
    size_t bare = strip(prompt, model, request, context);
    bool calling = request->stage == STAGE_CALL;
    if (calling && bare + 2 * (size_t)LEAST_CALL_ROOM > context)
        return fail_as(error, ERROR_UNFIT, _("a context of %zu tokens has no room for a tool call"),
                       context);
    if (bare + 2 > context && !model->slides)
        return fail(error,
                    _("the persona and stats take %zu tokens, but the context holds only %zu"),
                    bare, context);
    size_t spare = context - MIN(bare, context);
    size_t budget = context - (calling ? CLAMP(spare / 4, LEAST_CALL_ROOM, MOST_CALL_ROOM)
                                       : CLAMP(spare / 4, 1, (size_t)request->sampling.max_tokens));

    size_t hopeless = budget * BYTES_PER_TOKEN_LIMIT;
    prompt->cut_bytes = length > hopeless ? length - hopeless : 0;
    /* A window that slides needs nothing cut. */
    if (!drop_turns(prompt, model, request, context, budget) && !model->slides)
        shrink(prompt, model, request, budget, &prompt->cut_bytes, length);
    return prompt->tokens.count > 0 || fail(error, _("this model needs some text to start from"));
}

bool prompt_build(struct prompt *prompt, const struct model *model, const struct request *request,
                  size_t context, struct error *error)
{
    struct request fitted = *request;
    return fit(prompt, model, &fitted, context, error);
}

struct ids prompt_foresee(const struct model *model, const struct request *request, size_t context)
{
    struct request fitted = *request;
    struct prompt prompt;
    struct ids start = {0};
    /* Once the message is cut or the window slides, every new word moves all the others. */
    if (fit(&prompt, model, &fitted, context, &(struct error){0}) && !prompt.cut_bytes &&
        prompt.tokens.count <= context) {
        start = prompt.tokens;
        prompt.tokens = (struct ids){0};
        /* What is certain is what it shares with a message whose last word is another. */
        const char *space = strrchr(fitted.message, ' ');
        char *other = xprintf("%.*s~", space ? (int)(space - fitted.message) : 0, fitted.message);
        fitted.message = other;
        build(&prompt, model, fitted);
        start.count = ids_shared(&start, &prompt.tokens);
        free(other);
    }
    prompt_free(&prompt);
    return start;
}

void prompt_free(struct prompt *prompt)
{
    free(prompt->text);
    ids_free(&prompt->tokens);
}
