/*
 * A model that was trained on the tools gets them all. Any other may know nothing of what it is
 * doing, so it changes the facts only on the evidence of the message.
 */
#include "tools/offer.h"

#include "base/text.h"
#include "base/utf8.h"
#include "pet/topics.h"
#include "tools/calc.h"
#include "tools/spans.h"

#include <stdlib.h>
#include <string.h>

char *offer_list(void)
{
    struct buf list = {0};
    buf_puts(&list, "When asked to choose a tool, you have these:");
    for (const struct tool *tool = tools; tool < tools + TOOL_COUNT; tool++) {
        buf_printf(&list, "\n%s(", tool->name);
        for (size_t i = 0; i < ARGUMENT_LIMIT && tool->arguments[i].name; i++) {
            const struct argument *argument = &tool->arguments[i];
            buf_printf(&list, "%s%s", i ? ", " : "", argument->name);
            for (size_t c = 0; argument->choices && argument->choices[c]; c++)
                buf_printf(&list, "%s%s", c ? "|" : "=", argument->choices[c]);
        }
        buf_printf(&list, "): %s", tool->help);
    }
    return buf_take(&list);
}

static bool has_any(const char *text, const char *list)
{
    struct strings words = {0};
    plain_words(text, &words);
    bool found = false;
    for (size_t i = 0; i < words.count; i++)
        found |= word_is_in(words.items[i], list);
    strings_free(&words);
    return found;
}

static bool was_used(const struct tool *tool, const struct request *request)
{
    bool used = false;
    for (size_t i = 0; i < request->step_count; i++) {
        struct tool_call call;
        call_parse(&call, request->steps[i].call, &(struct error){0});
        used |= call.tool == tool;
        call_free(&call);
    }
    return used;
}

static bool is_offered(const struct tool *tool, const struct request *request,
                       const struct abilities *abilities)
{
    if (abilities->tools == TOOLS_NATIVE || !tool->run)
        return abilities->tools != TOOLS_NATIVE || tool->run;
    if (abilities->small ? request->step_count > 0
                         : tool->works == WORKS_ON_LIFE && was_used(tool, request))
        return false;
    bool needs_cue = abilities->small || tool == &tools[TOOL_FORGET];
    return !needs_cue || !tool->cues || has_any(request->message, tool->cues);
}

/* Whether the message has the words, in this order, outside a question. */
static bool is_stated(const char *words, const char *message)
{
    char *needle = utf8_fold_accents(words), *text = utf8_fold_accents(message);
    bool stated = false;
    for (const char *at = text; *needle && !stated && (at = strstr(at, needle)); at++) {
        const char *rest = at + strlen(needle);
        stated = rest[strcspn(rest, ",.!?;\n")] != '?';
    }
    free(needle);
    free(text);
    return stated;
}

const char *offer_objection(const struct tool_call *call, const struct request *request,
                            const struct abilities *abilities)
{
    if (abilities->tools == TOOLS_NATIVE)
        return NULL;
    if (!is_offered(call->tool, request, abilities))
        return "your friend did not ask for that";
    if (call->tool == &tools[TOOL_REMEMBER] && !is_stated(call->arguments[1], request->message))
        return "the value must be words that your friend has just stated";
    return NULL;
}

static cJSON *new_object(void)
{
    cJSON *schema = cJSON_CreateObject();
    cJSON_AddStringToObject(schema, "type", "object");
    cJSON_AddObjectToObject(schema, "properties");
    cJSON_AddArrayToObject(schema, "required");
    cJSON_AddFalseToObject(schema, "additionalProperties");
    return schema;
}

static cJSON *add_property(cJSON *object, const char *name, cJSON *schema, bool required)
{
    cJSON_AddItemToObject(cJSON_GetObjectItem(object, "properties"), name, schema);
    if (required)
        cJSON_AddItemToArray(cJSON_GetObjectItem(object, "required"), cJSON_CreateString(name));
    return schema;
}

/* `spans` is NULL where nothing holds an argument to the message. NULL if no value would do. */
static cJSON *argument_schema(const struct argument *argument, const struct strings *spans)
{
    bool copied = argument->copied && spans;
    if (copied && !spans->count)
        return NULL;
    cJSON *schema = cJSON_CreateObject();
    cJSON_AddStringToObject(schema, "type", "string");
    if (!copied && !argument->choices) {
        cJSON_AddNumberToObject(schema, "maxLength", (double)argument->limit);
        return schema;
    }
    cJSON *values = cJSON_AddArrayToObject(schema, "enum");
    for (size_t i = 0; copied ? i < spans->count : argument->choices[i] != NULL; i++)
        cJSON_AddItemToArray(values,
                             cJSON_CreateString(copied ? spans->items[i] : argument->choices[i]));
    return schema;
}

static cJSON *call_schema(const struct tool *tool, const struct strings *spans)
{
    cJSON *call = new_object();
    cJSON_AddStringToObject(add_property(call, "tool", cJSON_CreateObject(), true), "const",
                            tool->name);
    cJSON *args = add_property(call, "args", new_object(), true);
    for (size_t i = 0; i < ARGUMENT_LIMIT && tool->arguments[i].name; i++) {
        const struct argument *argument = &tool->arguments[i];
        cJSON *schema = argument_schema(argument, spans);
        if (schema) {
            add_property(args, argument->name, schema, !argument->optional);
        } else if (!argument->optional) {
            cJSON_Delete(call);
            return NULL;
        }
    }
    return call;
}

char *offer_schema(const struct request *request, const struct abilities *abilities)
{
    bool native = abilities->tools == TOOLS_NATIVE, any = false;
    struct strings spans = {0};
    if (native || abilities->small)
        list_spans(request->message, native, &spans);
    cJSON *schema = cJSON_CreateObject(), *calls = cJSON_AddArrayToObject(schema, "oneOf");
    for (const struct tool *tool = tools; tool < tools + TOOL_COUNT; tool++) {
        cJSON *call = is_offered(tool, request, abilities)
                          ? call_schema(tool, native || abilities->small ? &spans : NULL)
                          : NULL;
        any |= call && tool->run;
        cJSON_AddItemToArray(calls, call);
    }
    char *text = any ? json_print(schema, false) : NULL;
    cJSON_Delete(schema);
    strings_free(&spans);
    return text;
}
