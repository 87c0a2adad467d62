/* OpenAI-style chat completions, as llama-server, Ollama and vLLM have them. */
#include "backend/protocol.h"
#include "base/text.h"

#include <string.h>

static void add_schema(cJSON *body, const char *schema)
{
    cJSON *format = cJSON_AddObjectToObject(body, "response_format");
    cJSON_AddStringToObject(format, "type", "json_schema");
    cJSON *named = cJSON_AddObjectToObject(format, "json_schema");
    cJSON_AddStringToObject(named, "name", "reply");
    cJSON_AddItemToObject(named, "schema", json_parse(schema, strlen(schema), &(struct error){0}));
}

static cJSON *make_body(const struct request *request)
{
    const struct sampling *sampling = &request->sampling;
    cJSON *body = cJSON_CreateObject();
    add_conversation(body, "messages", request);
    cJSON_AddTrueToObject(body, "stream");
    cJSON_AddTrueToObject(cJSON_AddObjectToObject(body, "stream_options"), "include_usage");
    cJSON_AddNumberToObject(body, "max_tokens", sampling->max_tokens);
    cJSON_AddNumberToObject(body, "temperature", sampling->temperature);
    cJSON_AddNumberToObject(body, "top_p", MAX(sampling->top_p, 1e-6)); /* vLLM refuses zero */
    cJSON_AddNumberToObject(body, "top_k", sampling->top_k);
    cJSON_AddNumberToObject(body, "seed", (uint32_t)sampling->seed);
    /* vLLM's name for it, and llama-server's. */
    cJSON_AddNumberToObject(body, "repetition_penalty", sampling->repetition_penalty);
    cJSON_AddNumberToObject(body, "repeat_penalty", sampling->repetition_penalty);
    if (request->schema)
        add_schema(body, request->schema);
    return body;
}

static void read_count(const cJSON *usage, const char *key, size_t *count)
{
    int64_t value;
    if (json_integer(json_get(usage, key), 0, INT32_MAX, &value))
        *count = (size_t)value;
}

/* Only a finish reason shows that a reply is whole: some servers send [DONE] after a failure. */
static void take(struct inflow *inflow, const cJSON *chunk)
{
    const cJSON *choice = cJSON_GetArrayItem(json_get(chunk, "choices"), 0);
    const cJSON *message = json_get(choice, inflow->form == FORM_EVENTS ? "delta" : "message");
    const char *reason = json_string(choice, "finish_reason", "");
    inflow_text(inflow, json_string(message, "content", ""));
    inflow->complete |= *reason && !same(reason, "error") && !same(reason, "abort");
    if (same(reason, "length"))
        inflow->outcome->finish = FINISH_LENGTH;
    read_count(json_get(chunk, "usage"), "prompt_tokens", &inflow->outcome->prompt_tokens);
    read_count(json_get(chunk, "usage"), "completion_tokens", &inflow->outcome->tokens);
}

const struct protocol openai_protocol = {
    "/chat/completions",
    {.remote = true, .history = true, .custom_style = true, .tools = TOOLS_LISTED},
    .body = make_body,
    .take = take,
    .show_prompt = show_conversation};
