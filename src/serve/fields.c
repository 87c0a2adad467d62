#include "serve/fields.h"

#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

cJSON *field_problem(struct fields *fields, const char *name, const char *type, const char *message,
                     const cJSON *input)
{
    cJSON *problem = cJSON_CreateObject();
    cJSON_AddStringToObject(problem, "type", type);
    cJSON_AddItemToObject(problem, "loc",
                          cJSON_CreateStringArray((const char *[]){"body", name}, name ? 2 : 1));
    cJSON_AddStringToObject(problem, "msg", message);
    cJSON_AddItemToObject(problem, "input",
                          input ? cJSON_Duplicate(input, true) : cJSON_CreateNull());
    if (!fields->problems)
        fields->problems = cJSON_CreateArray();
    cJSON_AddItemToArray(fields->problems, problem);
    return problem;
}

bool fields_check(struct fields *fields, struct error *error)
{
    if (!fields->problems)
        return true;
    const cJSON *first = fields->problems->child;
    const char *name = cJSON_GetStringValue(cJSON_GetArrayItem(json_get(first, "loc"), 1));
    fail(error, "%s: %s", name ? name : "body", json_string(first, "msg", ""));
    cJSON_Delete(fields->problems);
    fields->problems = NULL;
    return false;
}

/* As in Python, the last of equal keys counts. */
const cJSON *field_get(const struct fields *fields, const char *name)
{
    const cJSON *found = NULL, *item;
    cJSON_ArrayForEach (item, fields->object)
        if (same(item->string, name))
            found = item;
    return cJSON_IsNull(found) && !fields->strict ? NULL : found;
}

const char *field_text(struct fields *fields, const char *name, const char *fallback)
{
    const cJSON *item = field_get(fields, name);
    if (item && cJSON_IsString(item))
        return item->valuestring;
    if (item)
        field_problem(fields, name, "string_type", "Input should be a valid string", item);
    return fallback;
}

/* Digits may be grouped with underscores, and a whole number may end in a point and zeros. */
static bool read_numeral(const char *spelt, bool whole, double *value)
{
    char *copy = xstrdup(spelt), *text = trim(copy), *end;
    bool ok = *text && *text != '_' && !ends_with(text, "_") && !strstr(text, "__") &&
              !strpbrk(text, "xX(");
    struct buf plain = {0};
    put_replaced(&plain, text, "_", "");
    const char *digits = buf_text(&plain);
    *value = strtod(digits, &end);
    ok = ok && !*end;
    if (ok && whole) {
        digits += *digits == '+' || *digits == '-';
        const char *rest = digits + strspn(digits, "0123456789");
        ok = rest > digits &&
             (!*rest || (*rest == '.' && rest[1] && !rest[1 + strspn(rest + 1, "0")]));
    }
    buf_free(&plain);
    free(copy);
    return ok;
}

static bool coerce(struct fields *fields, const cJSON *item, bool whole, double *value)
{
    const char *type = NULL, *message = NULL;
    *value = cJSON_IsNumber(item) ? item->valuedouble : cJSON_IsTrue(item);
    if (cJSON_IsString(item)) {
        if (read_numeral(item->valuestring, whole, value))
            return true;
        type = whole ? "int_parsing" : "float_parsing";
        message = whole ? "Input should be a valid integer, unable to parse string as an integer"
                        : "Input should be a valid number, unable to parse string as a number";
    } else if (!cJSON_IsNumber(item) && !cJSON_IsBool(item)) {
        type = whole ? "int_type" : "float_type";
        message = whole ? "Input should be a valid integer" : "Input should be a valid number";
    } else if (whole && *value != floor(*value)) {
        type = "int_from_float";
        message = "Input should be a valid integer, got a number with a fractional part";
    }
    if (type)
        field_problem(fields, item->string, type, message, item);
    return !type;
}

static double read_within(struct fields *fields, const char *name, bool whole, double fallback,
                          double low, double high)
{
    const cJSON *item = field_get(fields, name);
    double value;
    if (!item || !coerce(fields, item, whole, &value))
        return fallback;
    if (value >= low && value <= high)
        return value;
    bool below = value < low;
    char *message = xprintf("Input should be %s than or equal to %.16g", below ? "greater" : "less",
                            below ? low : high);
    cJSON *problem = field_problem(fields, name, below ? "greater_than_equal" : "less_than_equal",
                                   message, item);
    cJSON_AddNumberToObject(cJSON_AddObjectToObject(problem, "ctx"), below ? "ge" : "le",
                            below ? low : high);
    free(message);
    return fallback;
}

double field_number(struct fields *fields, const char *name, double fallback, double low,
                    double high)
{
    return read_within(fields, name, false, fallback, low, high);
}

double field_whole(struct fields *fields, const char *name, double fallback, double low,
                   double high)
{
    return read_within(fields, name, true, fallback, low, high);
}
