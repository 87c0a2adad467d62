/* The words of a chat model's messages, before any template frames them. */
#pragma once

#include "engine/model.h"
#include "engine/request.h"

/* For this model, or with NULL for any server. The list owns its texts. */
struct messages dialogue_messages(const struct model *model, const struct request *request);
void messages_free(struct messages *messages);

/* Appends "name: Maria; dog: Rex": the first facts that fit the model's budget for them. */
void put_facts(struct buf *out, const struct model *model, const struct request *request);
