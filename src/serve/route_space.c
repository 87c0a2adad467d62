/* The routes of the Mochiva Space, which FastAPI serves there. */
#include "base/text.h"
#include "serve/conversation.h"
#include "serve/syntax.h"

#include <stdlib.h>

static bool is_json_type(const char *header)
{
    if (!header)
        return false;
    char *lower = utf8_lower(header);
    lower[strcspn(lower, ";")] = '\0';
    const char *type = trim(lower);
    bool json = same(type, "application/json") ||
                (starts_with(type, "application/") && ends_with(type, "+json"));
    free(lower);
    return json;
}

static void add_syntax_problem(struct fields *fields, const char *fault, size_t position)
{
    cJSON *nothing = cJSON_CreateObject();
    cJSON *problem = field_problem(fields, NULL, "json_invalid", "JSON decode error", nothing);
    cJSON_AddItemToArray(cJSON_GetObjectItem(problem, "loc"), cJSON_CreateNumber((double)position));
    cJSON_AddStringToObject(cJSON_AddObjectToObject(problem, "ctx"), "error", fault);
    cJSON_Delete(nothing);
}

/* A body of another type than JSON counts as one string. */
static cJSON *read_body(const struct call *call, struct fields *fields)
{
    char *text = utf8_clean(buf_text(&call->body), call->body.length);
    const char *fault = NULL;
    size_t position;
    cJSON *body = NULL;
    if (*text && !is_json_type(call_header(call, "Content-Type")))
        body = cJSON_CreateString(text);
    else if (*text && !(fault = json_fault(text, &position)))
        body = json_parse(call->body.data, call->body.length, &(struct error){0});
    if (fault)
        add_syntax_problem(fields, fault, position);
    else if (!body)
        field_problem(fields, NULL, "missing", "Field required", NULL);
    else if (!cJSON_IsObject(body))
        field_problem(fields, NULL, "model_attributes_type",
                      "Input should be a valid dictionary or object to extract fields from", body);
    free(text);
    return body;
}

static void read_fields(struct service *service, struct fields *fields, struct request *request)
{
    struct mood mood = {.time_of_day = "afternoon", .tone = tones[0]};
    memcpy(mood.stats, stat_defaults, sizeof mood.stats);
    if (!field_get(fields, "prompt"))
        field_problem(fields, "prompt", "missing", "Field required", fields->object);
    request->message = field_text(fields, "prompt", "");
    read_character(service, fields, DEFAULT_PERSONA, mood, request);
    struct sampling *sampling = &request->sampling;
    sampling->max_tokens = (int)field_whole(fields, "max_new_tokens", 256, 1, 1024);
    sampling->temperature = field_number(fields, "temperature", 0.8, 0.01, 2);
    sampling->top_p = field_number(fields, "top_p", 0.9, 0, 1);
    sampling->top_k = (int)field_whole(fields, "top_k", 50, 0, 500);
    sampling->repetition_penalty = field_number(fields, "repetition_penalty", 1.1, 1, 3);
    sampling->seed = service->next_seed++;
}

/* A request to free, or NULL once the call has its 422. */
static struct request *read_request(struct service *service, struct call *call)
{
    struct fields fields = {.strict = true};
    struct request request = {0}, *copy = NULL;
    cJSON *body = read_body(call, &fields);
    fields.object = body;
    if (!fields.problems)
        read_fields(service, &fields, &request);
    if (fields.problems) {
        cJSON *refusal = cJSON_CreateObject();
        cJSON_AddItemToObject(refusal, "detail", fields.problems);
        answer_json(call, 422, refusal);
    } else {
        copy = request_copy(&request);
    }
    cJSON_Delete(body);
    return copy;
}

/* A string as Python's json.dumps() writes it: in ASCII. */
static void put_quoted(struct buf *out, const char *text)
{
    static const char plain[] = "\"\\\b\f\n\r\t", escaped[] = "\"\\bfnrt";
    buf_putc(out, '"');
    while (*text) {
        unsigned code = (unsigned)utf8_next(&text);
        const char *special = code && code < 0x80 ? strchr(plain, (int)code) : NULL;
        if (special)
            buf_printf(out, "\\%c", escaped[special - plain]);
        else if (code > 0xFFFF)
            buf_printf(out, "\\u%04x\\u%04x", 0xD800 + ((code - 0x10000) >> 10),
                       0xDC00 + (code & 0x3FF));
        else if (code < ' ' || code > '~')
            buf_printf(out, "\\u%04x", code);
        else
            buf_putc(out, (int)code);
    }
    buf_putc(out, '"');
}

static void write_events(struct buf *out, const char *text, const struct result *result,
                         void *state)
{
    (void)state;
    if (*text) {
        buf_puts(out, "data: {\"token\": ");
        put_quoted(out, text);
        buf_puts(out, ", \"done\": false}\n\n");
    }
    if (result && result->status == 200) {
        buf_puts(out, "data: {\"token\": \"\", \"done\": true}\n\n");
    } else if (result) {
        buf_puts(out, "event: error\ndata: {\"token\": \"\", \"done\": false, \"error\": ");
        put_quoted(out, result->error.message);
        buf_puts(out, "}\n\n");
    }
}

void space_generate(struct service *service, struct call *call)
{
    struct request *request = read_request(service, call);
    if (request)
        answer_stream(call, job_start(service->jobs, request, NULL), write_events, NULL);
    free(request);
}

void space_generate_full(struct service *service, struct call *call)
{
    struct request *request = read_request(service, call);
    if (!request)
        return;
    struct buf text = {0};
    struct result result = job_run(service->jobs, request, NULL, call, &text);
    if (result.status == 200) {
        cJSON *json = cJSON_CreateObject();
        cJSON_AddStringToObject(json, "text", buf_text(&text));
        cJSON_AddStringToObject(json, "persona", request->persona);
        cJSON_AddStringToObject(json, "model", service->name);
        answer_json(call, 200, json);
    } else {
        refuse(call, result.status, result.error.message);
    }
    buf_free(&text);
    free(request);
}

void space_health(struct service *service, struct call *call)
{
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "status", "ok");
    cJSON_AddStringToObject(json, "model", service->name);
    answer_json(call, 200, json);
}

static void add_token(cJSON *object, const char *key, int32_t id)
{
    cJSON_AddItemToObject(object, key,
                          id == NO_TOKEN ? cJSON_CreateNull() : cJSON_CreateNumber(id));
}

void space_info(struct service *service, struct call *call)
{
    const struct model *model = service->model;
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "model", service->name);
    cJSON_AddNumberToObject(json, "vocab_size", (double)model->shape.vocabulary);
    cJSON_AddNumberToObject(json, "layers", (double)model->shape.layers);
    cJSON_AddNumberToObject(json, "hidden", (double)model->shape.width);
    cJSON_AddNumberToObject(json, "context", (double)model->shape.positions);
    cJSON *personas = cJSON_AddArrayToObject(json, "personas");
    for (size_t i = 0; i < SHIPPED_PERSONAS; i++)
        cJSON_AddItemToArray(personas, cJSON_CreateString(service->voices[i].persona->name));
    cJSON *special = cJSON_AddObjectToObject(json, "special_toks");
    add_token(special, "bos", model->bos);
    add_token(special, "eos", model->stop_tokens.items[0]);
    add_token(special, "pad",
              tokenizer_id(model->tokenizer, "<pad>",
                           model->template.format == CHAT_MOCHIVA ? 0 : NO_TOKEN));
    cJSON_AddStringToObject(json, "device", "cpu");
    answer_json(call, 200, json);
}
