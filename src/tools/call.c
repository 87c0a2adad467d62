/* Reading a call, and telling of it. */
#include "base/i18n.h"
#include "base/text.h"
#include "base/utf8.h"
#include "tools/tools.h"

#include <stdlib.h>
#include <string.h>

static bool read_argument(const struct argument *argument, const cJSON *args, char **value,
                          struct error *error)
{
    const cJSON *item = cJSON_GetObjectItemCaseSensitive(args, argument->name);
    if (!item)
        return argument->optional || fail(error, "%s is missing", argument->name);
    if (!cJSON_IsString(item))
        return fail(error, "%s must be a string", argument->name);
    *value = xstrdup(item->valuestring);
    set_string(value, trim(*value));
    if (utf8_length(*value) > argument->limit)
        return fail(error, "%s is too long", argument->name);
    return argument->kind != ARGUMENT_CHOICE ||
           name_index(argument->choices, COUNT(argument->choices), *value) >= 0 ||
           fail(error, "%s must be %s or %s", argument->name, argument->choices[0],
                argument->choices[1]);
}

static bool read_call(struct tool_call *call, const cJSON *json, struct error *error)
{
    const char *name = json_string(json, "tool", NULL);
    const cJSON *args = json_get(json, "args");
    if (!name || !cJSON_IsObject(args) || cJSON_GetArraySize(json) != 2)
        return fail(error, "a call is one JSON object with tool and args");
    const struct tool *tool = tools;
    while (!same(tool->name, name))
        if (++tool == tools + TOOL_COUNT)
            return fail(error, "there is no such tool");
    int given = 0;
    for (size_t i = 0; i < ARGUMENT_LIMIT && tool->arguments[i].name; i++) {
        if (!read_argument(&tool->arguments[i], args, &call->arguments[i], error))
            return false;
        given += call->arguments[i] != NULL;
    }
    if (given != cJSON_GetArraySize(args))
        return fail(error, "%s has no such argument", name);
    call->tool = tool;
    return true;
}

bool call_parse(struct tool_call *call, const char *text, struct error *error)
{
    *call = (struct tool_call){0};
    cJSON *json = json_parse(text, strlen(text), error);
    bool ok = read_call(call, json, error);
    cJSON_Delete(json);
    return ok;
}

void call_free(struct tool_call *call)
{
    for (size_t i = 0; i < ARGUMENT_LIMIT; i++)
        free(call->arguments[i]);
}

bool call_is_spelt(const struct tool_call *call, const char *text)
{
    struct tool_call other;
    bool equal = call_parse(&other, text, &(struct error){0}) && other.tool == call->tool;
    for (size_t i = 0; equal && i < ARGUMENT_LIMIT; i++)
        equal = same_folded(call->arguments[i] ? call->arguments[i] : "",
                            other.arguments[i] ? other.arguments[i] : "");
    call_free(&other);
    return equal;
}

static const char *pick_story(const struct tool_call *call, const char *result)
{
    const struct tool *tool = call->tool;
    if (starts_with(result, ERROR_RESULT))
        return N_("{pet} tries, but cannot: {result}.");
    if (same(result, UNKNOWN_RESULT))
        return tool->unknown_story;
    bool bare = tool->bare_story && (!call->arguments[0] || !*call->arguments[0]);
    return bare ? tool->bare_story : tool->story;
}

/* In one pass, so that braces in the values stay text. */
static char *fill_in(const char *story, const char *const blanks[][2], size_t count)
{
    struct buf line = {0};
    while (*story) {
        size_t i = 0;
        while (i < count && !starts_with(story, blanks[i][0]))
            i++;
        if (i == count)
            buf_putc(&line, *story);
        else if (blanks[i][1])
            buf_puts(&line, blanks[i][1]);
        story += i < count ? strlen(blanks[i][0]) : 1;
    }
    return buf_take(&line);
}

char *deed_story(const struct deed *deed, const char *pet_name)
{
    struct tool_call call;
    bool shown = call_parse(&call, deed->call, &(struct error){0}) && !deed->refused;
    const char *story = shown ? pick_story(&call, deed->result) : NULL;
    const char *const blanks[][2] = {{"{pet}", pet_name},
                                     {"{1}", call.arguments[0]},
                                     {"{2}", call.arguments[1]},
                                     {"{result}", result_quotation(deed->result)}};
    char *line = story ? fill_in(_(story), blanks, COUNT(blanks)) : NULL;
    call_free(&call);
    return line;
}

cJSON *deed_report(const struct deed *deed)
{
    struct tool_call call;
    struct error error;
    bool valid = call_parse(&call, deed->call, &error);
    cJSON *json = cJSON_CreateObject();
    cJSON_AddItemToObject(json, "tool",
                          valid ? cJSON_CreateString(call.tool->name) : cJSON_CreateNull());
    cJSON *args = cJSON_AddObjectToObject(json, "args");
    for (size_t i = 0; valid && i < ARGUMENT_LIMIT; i++)
        if (call.arguments[i])
            cJSON_AddStringToObject(args, call.tool->arguments[i].name, call.arguments[i]);
    cJSON_AddStringToObject(json, "result", deed->result);
    if (!valid) {
        cJSON_AddStringToObject(json, "error", error.message);
        cJSON_AddStringToObject(json, "raw", deed->call);
    }
    call_free(&call);
    return json;
}
