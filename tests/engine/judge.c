#include "engine/judge.h"

#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

/* cJSON forgives too much to be asked about syntax. Each of these steps past what it accepts. */
static bool take(const char **at, const char *text)
{
    bool found = starts_with(*at, text);
    *at += found ? strlen(text) : 0;
    return found;
}

static bool take_mark(const char **at, const char *mark)
{
    *at += strspn(*at, " \t\r\n");
    return take(at, mark);
}

static bool take_digits(const char **at)
{
    size_t count = strspn(*at, "0123456789");
    *at += count;
    return count > 0;
}

static bool take_number(const char **at)
{
    take(at, "-");
    if (!(take(at, "0") || take_digits(at)) || (take(at, ".") && !take_digits(at)))
        return false;
    if (!take(at, "e") && !take(at, "E"))
        return true;
    *at += **at == '+' || **at == '-';
    return take_digits(at);
}

static bool take_string_rest(const char **at)
{
    while (!take(at, "\"")) {
        utf8proc_int32_t code = 0;
        utf8proc_ssize_t length;
        if (take(at, "\\u"))
            length = strspn(*at, "0123456789abcdefABCDEF") >= 4 ? 4 : 0;
        else if (take(at, "\\"))
            length = **at && strchr("\"\\/bfnrt", **at);
        else if ((length = utf8proc_iterate((const utf8proc_uint8_t *)*at, -1, &code)) &&
                 code < ' ')
            length = 0;
        if (length <= 0)
            return false;
        *at += length;
    }
    return true;
}

static bool take_value(const char **at)
{
    bool object = take_mark(at, "{");
    if (!object && !take(at, "["))
        return take(at, "\"")
                   ? take_string_rest(at)
                   : take(at, "true") || take(at, "false") || take(at, "null") || take_number(at);
    if (take_mark(at, object ? "}" : "]"))
        return true;
    do {
        if (object && !(take_mark(at, "\"") && take_string_rest(at) && take_mark(at, ":")))
            return false;
        if (!take_value(at))
            return false;
    } while (take_mark(at, ","));
    return take(at, object ? "}" : "]");
}

static bool is_of_type(const cJSON *value, const cJSON *type)
{
    const cJSON *item;
    cJSON_ArrayForEach (item, type)
        if (is_of_type(value, item))
            return true;
    const char *name = cJSON_GetStringValue(type);
    if (cJSON_IsNumber(value))
        return isfinite(value->valuedouble) &&
               (same(name, "number") || (same(name, "integer") && !fmod(value->valuedouble, 1)));
    return same(name, cJSON_IsObject(value)   ? "object"
                      : cJSON_IsArray(value)  ? "array"
                      : cJSON_IsString(value) ? "string"
                      : cJSON_IsBool(value)   ? "boolean"
                                              : "null");
}

static bool fits(const cJSON *schema, const cJSON *value);

static bool keyword_holds(const cJSON *schema, const cJSON *keyword, const cJSON *value)
{
    const char *name = keyword->string;
    const cJSON *item;
    int count = 0;
    if (same(name, "type"))
        return is_of_type(value, keyword);
    if (same(name, "const"))
        return cJSON_Compare(keyword, value, true);
    if (same(name, "enum") || same(name, "oneOf")) {
        cJSON_ArrayForEach (item, keyword)
            count += same(name, "enum") ? cJSON_Compare(item, value, true) : fits(item, value);
        return same(name, "enum") ? count > 0 : count == 1;
    }
    if (cJSON_IsString(value) && same(name, "maxLength")) {
        for (const char *at = value->valuestring; *at; at++)
            count += (*at & 0xC0) != 0x80;
        return count <= keyword->valueint;
    }
    if (cJSON_IsArray(value) && same(name, "minItems"))
        return cJSON_GetArraySize(value) >= keyword->valueint;
    if (cJSON_IsArray(value) && same(name, "maxItems"))
        return cJSON_GetArraySize(value) <= keyword->valueint;
    if (cJSON_IsObject(value) && same(name, "required"))
        cJSON_ArrayForEach (item, keyword)
            count += !cJSON_GetObjectItemCaseSensitive(value, item->valuestring);
    cJSON_ArrayForEach (item, value) {
        const cJSON *own =
            item->string ? json_get(json_get(schema, "properties"), item->string) : NULL;
        if (same(name, own ? "properties" : item->string ? "additionalProperties" : "items"))
            count += !fits(own ? own : keyword, item);
    }
    return count == 0;
}

static bool fits(const cJSON *schema, const cJSON *value)
{
    const cJSON *keyword;
    cJSON_ArrayForEach (keyword, schema)
        if (!keyword_holds(schema, keyword, value))
            return false;
    return !cJSON_IsFalse(schema);
}

bool judge_text(const cJSON *schema, const char *text)
{
    const char *end = text;
    if (!take_value(&end) || end[strspn(end, " \t\r\n")])
        return false;
    cJSON *value = json_parse(text, strlen(text), &(struct error){0});
    bool ok = value && fits(schema, value);
    cJSON_Delete(value);
    return ok;
}
