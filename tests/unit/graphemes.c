/* The editor against Unicode's own test of grapheme breaks. */
#include "support/unit.h"

#include "base/file.h"
#include "base/text.h"
#include "base/utf8.h"
#include "ui/editor.h"

#include <stdio.h>

static char *file;

/* "÷ 0020 × 0308 ÷": the cursor must stop at each ÷ and nowhere else, in both directions. */
static void check_breaks(char *line)
{
    struct buf text = {0};
    size_t breaks[32] = {0}, count = 0;
    for (const char *word;
         (word = strsep(&line, " \t")) && *word != '#' && count < COUNT(breaks);) {
        if (same(word, "÷"))
            breaks[count++] = text.length;
        else if (*word && !same(word, "×"))
            utf8_put(&text, (int32_t)strtol(word, NULL, 16));
    }
    struct editor editor = {0};
    editor_set(&editor, buf_text(&text));
    for (size_t i = count; i-- > 0; editor_act(&editor, ACTION_LEFT, 80))
        assert_int_equal(editor.cursor, breaks[i]);
    for (size_t i = 0; i < count; i++, editor_act(&editor, ACTION_RIGHT, 80))
        assert_int_equal(editor.cursor, breaks[i]);
    for (size_t i = count; i-- > 0; editor_act(&editor, ACTION_BACKSPACE, 80))
        assert_int_equal(editor.text.length, breaks[i]);
    editor_free(&editor);
    buf_free(&text);
}

TEST(the_editor_stops_at_every_break_and_nowhere_else)
{
    int cases = 0;
    for (char *rest = file, *line; (line = strsep(&rest, "\n"));) {
        if (starts_with(line, "÷")) {
            check_breaks(line);
            cases++;
        }
    }
    assert_int_equal(cases, 602);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_editor_stops_at_every_break_and_nowhere_else)};
    const char *shared = env_value("MOCHI_SHARED");
    char *path = xprintf("%s/data/unicode/GraphemeBreakTest.txt", shared ? shared : "");
    file = file_read_text(path, 1 << 20, &(struct error){0});
    int failed = file ? cmocka_run_group_tests(tests, NULL, NULL)
                      : puts("1..0 # SKIP the shared test data is not here") < 0;
    free(file);
    free(path);
    return failed;
}
