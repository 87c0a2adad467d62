#include "pet/archive.h"

#include "base/i18n.h"
#include "base/text.h"
#include "base/utf8.h"

#include <stdlib.h>
#include <string.h>

#define FORMAT_NAME "mochi-pet"

enum { FORMAT_VERSION = 1 };

static void write_stats(cJSON *object, const double stats[STAT_COUNT])
{
    for (int stat = 0; stat < STAT_COUNT; stat++)
        cJSON_AddNumberToObject(object, stat_names[stat], stats[stat]);
}

static cJSON *write_reply(const struct reply *reply)
{
    cJSON *json = cJSON_CreateObject();
    cJSON_AddNumberToObject(json, "at", (double)reply->at);
    cJSON_AddStringToObject(json, "text", buf_text(&reply->text));
    cJSON_AddStringToObject(json, "finish", finish_names[reply->finish]);
    cJSON_AddStringToObject(json, "model", reply->model);
    cJSON_AddStringToObject(json, "persona", reply->persona);
    cJSON_AddItemToObject(json, "settings",
                          json_parse(reply->settings, strlen(reply->settings), &(struct error){0}));
    return json;
}

static cJSON *write_turn(const struct turn *turn)
{
    cJSON *json = cJSON_CreateObject();
    cJSON_AddNumberToObject(json, "at", (double)turn->at);
    cJSON_AddStringToObject(json, "kind", turn_kind_names[turn->kind]);
    cJSON_AddStringToObject(json, "message", turn->message);
    cJSON_AddNumberToObject(json, "chosen", (double)turn->chosen);
    cJSON *replies = cJSON_AddArrayToObject(json, "replies");
    for (size_t i = 0; i < turn->reply_count; i++)
        cJSON_AddItemToArray(replies, write_reply(turn->replies[i]));
    return json;
}

cJSON *archive_write(const struct archive *archive)
{
    const struct pet *pet = &archive->pet;
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "format", FORMAT_NAME);
    cJSON_AddNumberToObject(json, "version", FORMAT_VERSION);
    cJSON_AddStringToObject(json, "name", pet->name);
    cJSON_AddStringToObject(json, "persona", pet->persona);
    if (archive->persona) {
        char *text = persona_format(archive->persona);
        cJSON_AddStringToObject(json, "persona_file", text);
        free(text);
    }
    cJSON_AddNumberToObject(json, "born", (double)pet->born);
    cJSON_AddNumberToObject(json, "seen", (double)pet->seen);
    cJSON *life = cJSON_AddObjectToObject(json, "life"),
          *tweak = cJSON_AddObjectToObject(json, "tweak");
    write_stats(life, pet->life.stats);
    cJSON_AddNumberToObject(life, "at", (double)pet->life.at);
    cJSON_AddNumberToObject(life, "bond_room", pet->life.bond_room);
    write_stats(tweak, pet->tweak.values);
    cJSON_AddBoolToObject(tweak, "frozen", pet->tweak.frozen);
    cJSON *turns = cJSON_AddArrayToObject(json, "turns");
    for (size_t i = 0; i < archive->turns.count; i++)
        cJSON_AddItemToArray(turns, write_turn(archive->turns.items[i]));
    return json;
}

/* Text stays text: it can neither start a heading nor bring in HTML, a link or a picture. */
static void put_escaped(struct buf *out, const char *text)
{
    struct buf safe = {0};
    utf8_put_harmless(&safe, text);
    for (const char *at = buf_text(&safe); *at; at++) {
        if (strchr("\\`<[#&|_~", *at) ||
            (at != safe.data && at[-1] == '\n' && strchr("*-=+>", *at)))
            buf_putc(out, '\\');
        buf_puts(out, *at == '\n' ? "  " : "");
        buf_putc(out, *at);
    }
    buf_free(&safe);
}

static void put_speech(struct buf *out, const char *speaker, const char *text)
{
    buf_puts(out, "\n**");
    put_escaped(out, speaker);
    buf_puts(out, ":** ");
    put_escaped(out, text);
    buf_putc(out, '\n');
}

char *archive_markdown(const struct archive *archive)
{
    struct buf out = {0};
    char day[32] = "", previous[32] = "";
    buf_puts(&out, "# ");
    put_escaped(&out, archive->pet.name);
    buf_putc(&out, '\n');
    for (size_t i = 0; i < archive->turns.count; i++) {
        const struct turn *turn = archive->turns.items[i];
        struct tm local;
        if (localtime_r(&(time_t){turn->at}, &local))
            strftime(day, sizeof day, "%Y-%m-%d", &local);
        if (!same(day, previous))
            buf_printf(&out, "\n## %s\n", day);
        memcpy(previous, day, sizeof day);
        if (turn->kind != TURN_ARRIVAL)
            put_speech(&out, _("You"), turn->message);
        if (turn_reply(turn))
            put_speech(&out, archive->pet.name, buf_text(&turn_reply(turn)->text));
    }
    return buf_take(&out);
}

bool is_archive(const cJSON *json)
{
    return same(json_string(json, "format", NULL), FORMAT_NAME);
}

static bool wrong(const char *key, struct error *error)
{
    return fail(error, _("\"%s\" is missing or not valid"), key);
}

static bool read_text(const cJSON *json, const char *key, char **text, struct error *error)
{
    set_string(text, json_string(json, key, NULL));
    return *text || wrong(key, error);
}

static bool read_whole(const cJSON *json, const char *key, int64_t *value, struct error *error)
{
    return json_integer(json_get(json, key), 0, INT64_MAX, value) || wrong(key, error);
}

static bool read_share(const cJSON *json, const char *key, double low, double *value,
                       struct error *error)
{
    *value = json_number(json, key, 2);
    return (*value >= low && *value <= 1) || wrong(key, error);
}

static bool read_reply(struct reply *reply, const cJSON *json, struct error *error)
{
    int finish = name_index(finish_names, COUNT(finish_names), json_string(json, "finish", NULL));
    const char *text = json_string(json, "text", NULL);
    if (finish < 0 || !text)
        return wrong(text ? "finish" : "text", error);
    buf_puts(&reply->text, text);
    reply->finished = true;
    reply->finish = (enum finish)finish;
    reply->settings = json_print(json_get(json, "settings"), false);
    return read_whole(json, "at", &reply->at, error) &&
           read_text(json, "model", &reply->model, error) &&
           read_text(json, "persona", &reply->persona, error);
}

static bool read_turn(struct turn *turn, const cJSON *json, struct error *error)
{
    int kind = name_index(turn_kind_names, STORED_TURN_KINDS, json_string(json, "kind", NULL));
    const cJSON *replies = json_get(json, "replies"), *reply;
    if (kind < 0 || !cJSON_IsArray(replies))
        return wrong(kind < 0 ? "kind" : "replies", error);
    turn->kind = (enum turn_kind)kind;
    cJSON_ArrayForEach (reply, replies)
        if (!read_reply(turn_add_reply(turn, reply_new()), reply, error))
            return false;
    int64_t chosen = 0;
    bool ok = read_whole(json, "chosen", &chosen, error) &&
              read_whole(json, "at", &turn->at, error) &&
              read_text(json, "message", &turn->message, error);
    turn->chosen = (size_t)chosen;
    return ok;
}

static bool read_pet(struct pet *pet, const cJSON *json, struct error *error)
{
    const cJSON *life = json_get(json, "life"), *tweak = json_get(json, "tweak");
    for (int stat = 0; stat < STAT_COUNT; stat++)
        if (!read_share(life, stat_names[stat], 0, &pet->life.stats[stat], error) ||
            !read_share(tweak, stat_names[stat], -1, &pet->tweak.values[stat], error))
            return false;
    pet->tweak.frozen = json_bool(tweak, "frozen", false);
    return read_text(json, "name", &pet->name, error) &&
           read_text(json, "persona", &pet->persona, error) &&
           read_whole(json, "born", &pet->born, error) &&
           read_whole(json, "seen", &pet->seen, error) &&
           read_whole(life, "at", &pet->life.at, error) &&
           read_share(life, "bond_room", 0, &pet->life.bond_room, error);
}

bool archive_read(struct archive *archive, const cJSON *json, const struct watcher *watcher,
                  struct error *error)
{
    *archive = (struct archive){0};
    if (json_number(json, "version", 0) > FORMAT_VERSION)
        return fail(error, _("this pet was exported by a newer mochi; please upgrade"));
    if (!read_pet(&archive->pet, json, error))
        return false;
    const char *persona = json_string(json, "persona_file", NULL);
    if (persona)
        archive->persona = persona_parse(persona, archive->pet.persona, watcher);
    const cJSON *turns = json_get(json, "turns"), *item;
    if (!cJSON_IsArray(turns))
        return wrong("turns", error);
    cJSON_ArrayForEach (item, turns) {
        struct turn *turn = turn_new(TURN_TALK, "", 0);
        turns_insert(&archive->turns, archive->turns.count, &turn, 1);
        if (!read_turn(turn, item, error))
            return fail(error, _("turn %zu: %s"), archive->turns.count, error->message);
    }
    return true;
}

void archive_free(struct archive *archive)
{
    pet_clear(&archive->pet);
    persona_free(archive->persona);
    turns_free(&archive->turns);
}
