/* An Inference Endpoint's custom handler, which answers all at once. */
#include "backend/protocol.h"

/* Always messages: the handlers disagree about what a bare string means. */
static cJSON *make_body(const struct request *request)
{
    const struct sampling *sampling = &request->sampling;
    cJSON *body = cJSON_CreateObject();
    add_conversation(body, "inputs", request);
    cJSON *parameters = cJSON_AddObjectToObject(body, "parameters");
    cJSON_AddNumberToObject(parameters, "max_new_tokens", sampling->max_tokens);
    cJSON_AddNumberToObject(parameters, "temperature", sampling->temperature);
    cJSON_AddNumberToObject(parameters, "top_p", sampling->top_p);
    cJSON_AddNumberToObject(parameters, "top_k", sampling->top_k);
    cJSON_AddNumberToObject(parameters, "repetition_penalty", sampling->repetition_penalty);
    cJSON_AddNumberToObject(parameters, "num_beams", MAX(sampling->beams, 1));
    cJSON_AddNumberToObject(parameters, "seed", (uint32_t)sampling->seed);
    return body;
}

static void take(struct inflow *inflow, const cJSON *json)
{
    const cJSON *answer = json && cJSON_IsArray(json) ? json->child : json;
    const char *text = json_string(answer, "generated_text", NULL);
    if (!text)
        return;
    inflow_text(inflow, text);
    inflow->complete = true;
    int64_t bytes = 0; /* only a byte model's handler counts */
    json_integer(json_get(answer, "generated_bytes"), 0, INT32_MAX, &bytes);
    inflow->outcome->tokens = (size_t)bytes;
    if (!json_bool(answer, "ended", true))
        inflow->outcome->finish = FINISH_LENGTH;
}

const struct protocol endpoint_protocol = {"",
                                           {.remote = true, .history = true, .custom_style = true},
                                           .beams = true,
                                           .body = make_body,
                                           .take = take,
                                           .show_prompt = show_conversation};
