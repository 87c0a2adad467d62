/*
 * Follows a JSON text byte by byte, and takes only bytes after which it can still become a value
 * that fits the schema. The text is compact, but for one optional space at its start and after
 * each colon and comma.
 */
#pragma once

#include "base/buf.h"
#include "grammar/schema.h"

struct matcher;

/* The schema must outlive the matcher. */
struct matcher *matcher_new(const struct schema *schema);
void matcher_free(struct matcher *matcher);

/* False, with nothing changed, if the byte cannot come next. */
bool matcher_push(struct matcher *matcher, unsigned char byte);
/* Takes back the latest byte, which must have been pushed since the last commit. */
void matcher_pop(struct matcher *matcher);
void matcher_commit(struct matcher *matcher);

/* Whether the text is a whole value, and whether more may follow. A bare number is both. */
bool matcher_may_end(const struct matcher *matcher);
bool matcher_may_go_on(const struct matcher *matcher);

/*
 * The shortest bytes that would complete the value, valid until the next call. Once some of them
 * have been pushed, it gives the rest of the same.
 */
const char *matcher_ending(struct matcher *matcher);

/*
 * Between the characters of a free string, how many more it may have, none of which changes the
 * ending. Zero anywhere else.
 */
size_t matcher_string_room(const struct matcher *matcher);
