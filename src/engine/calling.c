#include "engine/calling.h"

#include "base/text.h"
#include "engine/prompt.h"

#include <math.h>

bool calls_with_tags(const struct model *model)
{
    return model->knows_tools && model->template.format == CHAT_MOCHIVA;
}

bool calls_natively(const struct model *model)
{
    return model->template.format == CHAT_MOCHIVA ? model->knows_tools : model->tuned;
}

static int32_t tag(const struct model *model, const char *text)
{
    return tokenizer_id(model->tokenizer, text, NO_TOKEN);
}

static bool opens_object(const struct model *model, size_t id)
{
    const char *text = tokenizer_text(model->tokenizer, (int32_t)id);
    return text && (*text == '{' || starts_with(text, "▁{") || same(text, "<0x7B>"));
}

bool prefers_call(const struct model *model, const float *logits, bool after_result)
{
    /* A small model takes unfamiliar wording for small talk, so a first call gets a lead. */
    float lead = after_result ? 0 : 1;
    if (calls_with_tags(model))
        return logits[tag(model, CALL_TAG)] + lead > logits[tag(model, MOCHIVA_REPLY_TAG)];
    float highest = -INFINITY;
    double calling = 0, total = 0;
    for (size_t id = 0; id < model->shape.vocabulary; id++)
        highest = MAX(highest, logits[id]);
    for (size_t id = 0; id < model->shape.vocabulary; id++) {
        double weight = expf(logits[id] - highest);
        total += weight;
        calling += opens_object(model, id) ? weight : 0;
    }
    return calling > total / (after_result ? 2 : 3);
}

static const char *latest_quotation(const struct request *request)
{
    return request->step_count ? result_quotation(request->steps[request->step_count - 1].result)
                               : NULL;
}

void mask_answer(const struct model *model, const struct request *request, bool first,
                 float *logits)
{
    if (request->stage == STAGE_CALL || request->schema || request->raw)
        return;
    if (calls_with_tags(model)) {
        if (request->stage == STAGE_ANSWER && !latest_quotation(request))
            logits[tag(model, RESULT_TAG)] = -INFINITY;
    } else if ((model->tuned || request->tool_list) && first &&
               !(request->begun && *request->begun)) {
        for (size_t id = 0; id < model->shape.vocabulary; id++)
            if (opens_object(model, id))
                logits[id] = -INFINITY;
    }
}

const char *quotation_for(const struct model *model, const struct request *request, int32_t token)
{
    bool quotes =
        request->stage == STAGE_ANSWER && calls_with_tags(model) && token == tag(model, RESULT_TAG);
    return quotes ? latest_quotation(request) : NULL;
}
