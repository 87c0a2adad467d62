/* Character Cards: V1 to V3 in, V2 out. */
#pragma once

#include "base/buf.h"
#include "base/json.h"
#include "pet/persona.h"

bool is_png(const struct buf *bytes);
/* The card in a PNG's text chunks. */
cJSON *card_from_png(const struct buf *bytes, struct error *error);

/* The watcher hears of fields of the wrong type, which are passed over. */
struct persona *card_read(const cJSON *card, const struct watcher *watcher, struct error *error);
cJSON *card_write(const struct persona *persona);
