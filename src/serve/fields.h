/* Reads the fields of a request with pydantic's coercions, and lists what is wrong as it does. */
#pragma once

#include "base/json.h"

/* Set `object` and zero the rest. Each reader returns the fallback for a field absent or wrong. */
struct fields {
    const cJSON *object;
    bool strict;     /* null is a wrong value, not an absent one */
    cJSON *problems; /* the "detail" of a 422 body, or NULL; the owner frees it */
};

const cJSON *field_get(const struct fields *fields, const char *name);
const char *field_text(struct fields *fields, const char *name, const char *fallback);
double field_number(struct fields *fields, const char *name, double fallback, double low,
                    double high);
double field_whole(struct fields *fields, const char *name, double fallback, double low,
                   double high);

/* Adds a problem and returns it. A NULL name stands for the whole body. Copies the input. */
cJSON *field_problem(struct fields *fields, const char *name, const char *type, const char *message,
                     const cJSON *input);
/* True if there are no problems. Otherwise frees them, and puts the first in the error. */
bool fields_check(struct fields *fields, struct error *error);
