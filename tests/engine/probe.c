/* Lets the Python comparisons call the engine: a JSON request a line in, an answer a line out. */
#include "base/json.h"
#include "base/text.h"
#include "engine/prompt.h"
#include "engine/session.h"

#include <stdio.h>
#include <stdlib.h>

static struct model *model;
static struct tokenizer *tokenizer;
static const struct watcher quiet;
static struct error error;

static struct ids read_ids(const cJSON *request)
{
    struct ids ids = {0};
    const cJSON *list = json_get(request, "ids"), *item;
    cJSON_ArrayForEach (item, list)
        ids_add(&ids, item->valueint);
    return ids;
}

static const struct tokenizer *current_tokenizer(void)
{
    return model ? model->tokenizer : tokenizer;
}

static void unload(void)
{
    model_free(model);
    tokenizer_free(tokenizer);
    model = NULL;
    tokenizer = NULL;
}

static cJSON *load_model(const cJSON *request)
{
    unload();
    struct model_spec spec = {json_string(request, "path", ""),
                              .chat_format = json_string(request, "format", NULL),
                              .adapter = json_string(request, "adapter", NULL), .threads = 2};
    model = model_load(&spec, &quiet, &error);
    return model ? cJSON_CreateTrue() : NULL;
}

static cJSON *load_tokenizer(const cJSON *request)
{
    unload();
    tokenizer = tokenizer_load(json_string(request, "path", ""), &error);
    return tokenizer ? cJSON_CreateTrue() : NULL;
}

static cJSON *ids_to_json(struct ids *ids)
{
    cJSON *list =
        ids->count ? cJSON_CreateIntArray(ids->items, (int)ids->count) : cJSON_CreateArray();
    ids_free(ids);
    return list;
}

static cJSON *encode(const cJSON *request)
{
    struct ids ids = {0};
    tokenizer_encode(current_tokenizer(), json_string(request, "text", ""), &ids);
    return ids_to_json(&ids);
}

static cJSON *decode(const cJSON *request)
{
    struct ids ids = read_ids(request);
    struct detokenizer detokenizer = {current_tokenizer()};
    struct buf text = {0};
    for (size_t i = 0; i < ids.count; i++)
        detokenizer_feed(&detokenizer, ids.items[i], &text);
    detokenizer_end(&detokenizer, &text);
    cJSON *answer = cJSON_CreateString(buf_text(&text));
    buf_free(&text);
    ids_free(&ids);
    return answer;
}

/* The logits after the first `start` ids, taken as one batch, and after each further one. */
static cJSON *logits(const cJSON *request)
{
    struct ids ids = read_ids(request), seen = ids;
    struct session *session = session_new(model, ids.count, 1, &error);
    cJSON *rows = session ? cJSON_CreateArray() : NULL;
    for (seen.count = (size_t)json_number(request, "start", 1); rows && seen.count <= ids.count;
         seen.count++)
        cJSON_AddItemToArray(rows,
                             cJSON_CreateFloatArray(session_sync(session, &seen, &quiet, &error),
                                                    (int)model->shape.vocabulary));
    session_free(session);
    ids_free(&ids);
    return rows;
}

/* The text and ids of a conversation, given as [speaker, text] pairs. */
static cJSON *frame(const cJSON *request)
{
    struct message *messages = NULL;
    size_t count = 0;
    const cJSON *list = json_get(request, "messages"), *item;
    cJSON_ArrayForEach (item, list)
        *PUSH(messages, count) =
            (struct message){(enum speaker)item->child->valueint, item->child->next->valuestring};
    struct buf text = {0};
    struct ids ids = {0};
    template_write(&model->template, model->tokenizer, messages, count, &text);
    prompt_encode(model, buf_text(&text), false, &ids);
    cJSON *framed = cJSON_CreateObject();
    cJSON_AddStringToObject(framed, "text", buf_text(&text));
    cJSON_AddItemToObject(framed, "ids", ids_to_json(&ids));
    buf_free(&text);
    free(messages);
    return framed;
}

/* The values of the first tensor in a file. */
static cJSON *widen(const cJSON *request)
{
    struct tensors tensors = {0};
    cJSON *list = NULL;
    if (tensors_add(&tensors, json_string(request, "path", ""), &error)) {
        const struct tensor *tensor = tensors.items;
        size_t count = tensor->shape[0] * tensor->shape[1];
        float *values = xcalloc(count, sizeof *values);
        dtype_widen(tensor->type, tensor->data, 0, count, values);
        list = cJSON_CreateFloatArray(values, (int)count);
        free(values);
    }
    tensors_close(&tensors);
    return list;
}

static cJSON *answer(const cJSON *request)
{
    static const struct {
        const char *name;
        cJSON *(*run)(const cJSON *request);
    } operations[] = {
        {"model", load_model}, {"tokenizer", load_tokenizer},
        {"encode", encode},    {"decode", decode},
        {"logits", logits},    {"frame", frame},
        {"widen", widen},
    };
    for (size_t i = 0; i < COUNT(operations); i++)
        if (same(json_string(request, "op", ""), operations[i].name))
            return operations[i].run(request);
    fail(&error, "no such operation");
    return NULL;
}

int main(void)
{
    char *line = NULL;
    size_t room = 0;
    for (ssize_t length; (length = getline(&line, &room, stdin)) > 0;) {
        cJSON *request = json_parse(line, (size_t)length, &error), *reply = cJSON_CreateObject();
        if (!cJSON_AddItemToObject(reply, "value", answer(request)))
            cJSON_AddStringToObject(reply, "error", error.message);
        char *text = json_print(reply, false);
        puts(text);
        fflush(stdout);
        free(text);
        cJSON_Delete(reply);
        cJSON_Delete(request);
    }
    free(line);
    unload();
    return 0;
}
