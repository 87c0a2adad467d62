/* A Mochiva Space's /generate route. */
#include "backend/protocol.h"
#include "engine/prompt.h"

/* A value outside the Space's range goes as its nearest equivalent. */
static cJSON *make_body(const struct request *request)
{
    const struct sampling *sampling = &request->sampling;
    cJSON *body = cJSON_CreateObject();
    cJSON_AddStringToObject(body, "prompt", request->message);
    add_character(body, request);
    cJSON_AddNumberToObject(body, "max_new_tokens", CLAMP(sampling->max_tokens, 1, 1024));
    cJSON_AddNumberToObject(body, "temperature", CLAMP(sampling->temperature, 0.01, 2));
    cJSON_AddNumberToObject(body, "top_p", sampling->top_p);
    cJSON_AddNumberToObject(body, "top_k",
                            sampling->temperature < 1e-4 ? 1 : MIN(sampling->top_k, 500));
    cJSON_AddNumberToObject(body, "repetition_penalty", CLAMP(sampling->repetition_penalty, 1, 3));
    return body;
}

static void take(struct inflow *inflow, const cJSON *event)
{
    inflow->complete = inflow->over = json_bool(event, "done", false);
    inflow_text(inflow, json_string(event, "token", ""));
}

const struct protocol space_protocol = {"/generate",
                                        {.remote = true},
                                        .stops = mochiva_stops,
                                        .dropped = MOCHIVA_REPLY_TAG,
                                        .body = make_body,
                                        .take = take,
                                        .show_prompt = prompt_for_space};
