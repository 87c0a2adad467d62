/* The part of a tool call that is in the scores, for models that were trained on our tools. */
#pragma once

#include "engine/model.h"
#include "engine/request.h"

#define CALL_TAG "<call>"
#define CALL_END_TAG "</call>"
#define RESULT_TAG "<result>"
#define RESULT_END_TAG "</result>"

/* Whether it is a Mochiva model that knows those tags. */
bool calls_with_tags(const struct model *model);
/* Whether it knows the tools in either way: by its tags, or by an adapter of ours. */
bool calls_natively(const struct model *model);

/* Whether a native model, with these scores at the start of its turn, would call or answer. */
bool prefers_call(const struct model *model, const float *logits, bool after_result);
/* Keeps an answer from starting a call, or quoting a result that is not there. */
void mask_answer(const struct model *model, const struct request *request, bool first,
                 float *logits);
/* The text that this token stands for in the request's answer, or NULL if it is no quotation. */
const char *quotation_for(const struct model *model, const struct request *request, int32_t token);
