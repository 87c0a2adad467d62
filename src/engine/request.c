#include "engine/request.h"

#include "base/mem.h"

#include <string.h>

/* With no `room`, it only measures. */
struct packer {
    char *room;
    size_t used;
};

static const char *pack(struct packer *packer, const char *text)
{
    if (!text)
        return NULL;
    size_t size = strlen(text) + 1;
    packer->used += size;
    return packer->room ? memcpy(packer->room + packer->used - size, text, size) : text;
}

static void pack_request(struct packer *packer, struct request *copy, struct exchange *exchanges)
{
    const char **strings[] = {&copy->persona,          &copy->style,   &copy->about,
                              &copy->pet_name,         &copy->message, &copy->mood.tone,
                              &copy->mood.time_of_day, &copy->begun,   &copy->schema,
                              &copy->tool_list};
    for (size_t i = 0; i < COUNT(strings); i++)
        *strings[i] = pack(packer, *strings[i]);
    for (size_t i = 0; i < copy->step_count; i++) {
        copy->steps[i].call = pack(packer, copy->steps[i].call);
        copy->steps[i].result = pack(packer, copy->steps[i].result);
    }
    for (size_t i = 0; i < copy->fact_count; i++) {
        copy->facts[i].topic = pack(packer, copy->facts[i].topic);
        copy->facts[i].value = pack(packer, copy->facts[i].value);
    }
    size_t examples = copy->example_count;
    for (size_t i = 0; i < examples + copy->history_count; i++) {
        struct exchange from = i < examples ? copy->examples[i] : copy->history[i - examples];
        from.message = pack(packer, from.message);
        from.reply = pack(packer, from.reply);
        if (exchanges)
            exchanges[i] = from;
    }
}

struct request *request_copy(const struct request *request)
{
    struct request measured = *request;
    struct packer packer = {0};
    pack_request(&packer, &measured, NULL);

    size_t count = request->example_count + request->history_count;
    struct request *copy = xcalloc(1, sizeof *copy + count * sizeof(struct exchange) + packer.used);
    struct exchange *exchanges = (struct exchange *)(copy + 1);
    *copy = *request;
    pack_request(&(struct packer){.room = (char *)(exchanges + count)}, copy, exchanges);
    copy->examples = exchanges;
    copy->history = exchanges + request->example_count;
    return copy;
}

const char *result_quotation(const char *result)
{
    const char *colon = strstr(result, ": ");
    return colon ? colon + strlen(": ") : NULL;
}
