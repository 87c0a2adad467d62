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
                              &copy->mood.time_of_day, &copy->begun,   &copy->schema};
    for (size_t i = 0; i < COUNT(strings); i++)
        *strings[i] = pack(packer, *strings[i]);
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
