/* Text that arrives in pieces: UTF-8, stop tags, events and JSON. */
#include "support/unit.h"

#include "base/json.h"
#include "base/stops.h"
#include "base/text.h"
#include "base/utf8.h"
#include "engine/prompt.h"
#include "net/sse.h"

static bool collect(void *events, const char *type, const char *data, size_t length)
{
    buf_printf(events, "%s[%.*s]", type, (int)length, data);
    return true;
}

TEST(an_event_split_at_any_byte_is_delivered_once)
{
    const char *stream = "\xEF\xBB\xBF"
                         "data: もち\r\n\r\n: comment\n\ndata:tight\rdata:  two\r\rid: 7\n"
                         "event: error\ndata\n\ndata: unfinished\n";
    for (size_t cut = 0; cut <= strlen(stream); cut++) {
        struct buf events = {0};
        struct sse sse = {collect, .context = &events};
        assert_true(sse_feed(&sse, stream, cut) &&
                    sse_feed(&sse, stream + cut, strlen(stream) - cut));
        sse_free(&sse);
        assert_text(buf_take(&events), "[もち][tight\n two]error[]");
    }
}

TEST(an_endless_event_is_refused)
{
    char *line = memset(xcalloc(SSE_EVENT_LIMIT + 1, 1), 'x', SSE_EVENT_LIMIT + 1);
    struct sse sse = {.deliver = collect};
    assert_false(sse_feed(&sse, line, SSE_EVENT_LIMIT + 1));
    assert_true(sse.too_long);
    sse_free(&sse);
    free(line);
}

/* What has been shown after each piece and at the end, with "|" between. */
static char *shown(const char *const *pieces)
{
    struct stop_filter filter = {mochiva_stops, .dropped = MOCHIVA_REPLY_TAG};
    struct buf out = {0};
    for (; *pieces; pieces++) {
        stop_filter_feed(&filter, *pieces, &out);
        buf_putc(&out, '|');
    }
    stop_filter_end(&filter, &out);
    return buf_take(&out);
}

#define SHOWN(...) shown((const char *const[]){__VA_ARGS__, NULL})

TEST(no_part_of_a_stop_tag_is_ever_shown)
{
    assert_text(SHOWN("night!", "</", "mo", "chi>", "<user>"), "night!|||||");
    assert_text(SHOWN("more", "?</mochi>x"), "more|?|");
    assert_text(SHOWN("more?</mochi>x"), "more?|");
    assert_text(SHOWN("a<mo", "chi>b"), "a|b|");
}

TEST(held_text_that_was_no_tag_is_released)
{
    assert_text(SHOWN(">_", "<"), ">_||<");
    assert_text(SHOWN("</m", "e>"), "|</me>|");
    assert_text(SHOWN("<<", "/mochi>"), "<||");
}

TEST(a_character_is_held_until_it_is_whole)
{
    struct utf8_stream stream = {0};
    struct buf out = {0};
    utf8_stream_feed(&stream, "\x20\xF0\x9F", 3, &out);
    utf8_stream_feed(&stream, "\x8D", 1, &out);
    assert_string_equal(out.data, " ");
    utf8_stream_feed(&stream, "\xA1", 1, &out);
    assert_text(buf_take(&out), " 🍡");
    assert_text(utf8_clean("\x20\xF0\x9F\x8D", 4), " " UTF8_REPLACEMENT);
    assert_text(utf8_clean("\xED\xA0\xC0\x80", 4), "\uFFFD\uFFFD\uFFFD\uFFFD");
}

TEST(random_bytes_decode_alike_however_they_are_split)
{
    static const char alphabet[] = "a<\x80\x9F\xA1\xC3\xE2\xF0\xF4\xFF";
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        char bytes[16];
        struct utf8_stream stream = {0};
        struct buf out = {0};
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = alphabet[random_below(&seed, sizeof alphabet)];
        for (size_t at = 0, step; at < sizeof bytes; at += step) {
            step = 1 + random_below(&seed, sizeof bytes - at);
            utf8_stream_feed(&stream, bytes + at, step, &out);
        }
        utf8_stream_end(&stream, &out);
        assert_text(utf8_clean(bytes, sizeof bytes), out.data);
        buf_free(&out);
    }
}

static char *reprinted(const char *text)
{
    struct error error;
    cJSON *json = json_parse(text, strlen(text), &error);
    char *printed = json ? json_print(json, false) : xstrdup(error.message);
    cJSON_Delete(json);
    return printed;
}

TEST(json_strings_are_never_cut_short)
{
    assert_text(reprinted("\"a\\u0000b\\\\u0000\""), "\"a\\u0000b\\\\u0000\"");
    assert_text(reprinted("\"\\ud83c\\udf61 \\ud83c!\""), "\"🍡 \uFFFD!\"");
    assert_text(reprinted("\"a\\uZZZZb\""), "not valid JSON: a \\u escape lacks its four digits");
    assert_text(reprinted("{}\n garbage"), "not valid JSON, or cut short, at line 2");
}

TEST(control_characters_become_harmless)
{
    struct buf out = {0};
    utf8_put_harmless(&out, "a\033[2J\a\r\n\tb\xC2\x9B" UTF8_NUL);
    assert_text(buf_take(&out), "a^[[2J^G\n\tb\uFFFD^@");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_event_split_at_any_byte_is_delivered_once),
        cmocka_unit_test(an_endless_event_is_refused),
        cmocka_unit_test(no_part_of_a_stop_tag_is_ever_shown),
        cmocka_unit_test(held_text_that_was_no_tag_is_released),
        cmocka_unit_test(a_character_is_held_until_it_is_whole),
        cmocka_unit_test(random_bytes_decode_alike_however_they_are_split),
        cmocka_unit_test(json_strings_are_never_cut_short),
        cmocka_unit_test(control_characters_become_harmless),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
