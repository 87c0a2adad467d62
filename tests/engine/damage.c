/* Missing, cut and mismatched files give an error that names the file and the cause. */
#include "engine/support.h"

#include <stdio.h>

static const struct {
    const char *model, *file;
} files[] = {
    {"mochiva", "config.json"},
    {"mochiva", "tokenizer.json"},
    {"mochiva", "model.safetensors"},
    {"mochiva-npz", "model_weights.npz"},
};

static const struct {
    const char *model, *file, *old, *replacement, *blamed, *cause;
} edits[] = {
    {"mochiva", "config.json", "size\": 13", "size\": 14", "model.safetensors", "calls for"},
    {"mochiva", "config.json", "layers\": 2", "layers\": 3", "model.safetensors", "layers.2."},
    {"mochiva", "config.json", "heads\": 3", "heads\": 0", "config.json", "num_attention_heads"},
    {"mochiva", "config.json", "dim\": 10", "dim\": 9", "config.json", "even"},
    {"mochiva", "config.json", "700.0", "\"big\"", "config.json", "rope_theta"},
    {"mochiva", "config.json", "vocab_size", "vocab", "config.json", "\"vocab_size\" is missing"},
    {"mochiva", "tokenizer.json", "\"BPE\"", "\"Unigram\"", "tokenizer.json", "Unigram"},
    {"mochiva", "tokenizer.json", "\"ByteLevel\"", "\"Odd\"", "tokenizer.json", "Odd"},
    {"mochiva", "tokenizer.json", "\"id\":2", "\"id\":900", "tokenizer.json", "901 tokens"},
    {"mochiva", "tokenizer.json", "\"merges\":[", "\"merges\":[\"q Q\",", "tokenizer.json",
     "merge 1"},
    {"mochiva", "model.safetensors", "\"F32\"", "\"I32\"", "model.safetensors", "embed_tokens"},
    {"mochiva", "model.safetensors", "\"F32\"", "\"F16\"", "model.safetensors", "its shape"},
    {"mochiva", "model.safetensors", "up_proj", "us_proj", "model.safetensors", "up_proj"},
};

/* The error, or NULL if the model replied. */
static const char *trouble_with(const char *folder)
{
    struct error error;
    struct request request = plain_request("hi");
    request.raw = true;
    request.sampling.max_tokens = 1;
    return reply_from(folder, &request, &error) ? NULL : TEXT("%s", error.message);
}

static void missing_and_cut_files_are_named(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT(files); i++) {
        const char *folder = scratch_copy(files[i].model);
        const char *path = TEXT("%s/%s", folder, files[i].file);
        assert_null(trouble_with(folder));
        struct buf bytes = read_bytes(path);
        for (size_t length = 0; length < bytes.length - 1; length += 1 + length / 16) {
            write_bytes(path, bytes.data, length);
            assert_contains(trouble_with(folder), path);
        }
        write_bytes(path, bytes.data, bytes.length - 2);
        assert_contains(trouble_with(folder), "cut short");
        remove(path);
        assert_contains(trouble_with(folder), files[i].file);
        buf_free(&bytes);
    }
}

static void mismatches_are_explained(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT(edits); i++) {
        const char *folder = scratch_copy(edits[i].model);
        edit_file(TEXT("%s/%s", folder, edits[i].file), edits[i].old, edits[i].replacement);
        assert_contains(trouble_with(folder), edits[i].cause);
        assert_contains(trouble_with(folder), TEXT("%s/%s", folder, edits[i].blamed));
    }
}

/* A changed byte may go unnoticed, but must not crash. Headers lie at the ends of a file. */
static void changed_bytes_are_survived(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT(files); i++) {
        const char *folder = scratch_copy(files[i].model);
        const char *path = TEXT("%s/%s", folder, files[i].file);
        struct buf bytes = read_bytes(path);
        for (int trial = 0; trial < 200; trial++) {
            size_t depth = random_below((uint32_t)MIN(bytes.length, 16u << trial % 11));
            char *byte = bytes.data + (trial % 4 ? depth : bytes.length - 1 - depth), old = *byte;
            *byte = (char)(trial % 3 ? random_below(256) : '0' + random_below(10));
            write_bytes(path, bytes.data, bytes.length);
            const char *trouble = trouble_with(folder);
            assert_contains(trouble ? trouble : folder, folder);
            *byte = old;
        }
        buf_free(&bytes);
    }
}

static void weights_that_are_not_numbers_give_no_text(void **state)
{
    (void)state;
    const char *folder = scratch_copy("mochiva"), *path = TEXT("%s/model.safetensors", folder);
    struct buf bytes = read_bytes(path);
    memset(bytes.data + bytes.length - 4, 0xFF, 4);
    write_bytes(path, bytes.data, bytes.length);
    assert_contains(trouble_with(folder), "not numbers");
    buf_free(&bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(missing_and_cut_files_are_named),
        cmocka_unit_test(mismatches_are_explained),
        cmocka_unit_test(changed_bytes_are_survived),
        cmocka_unit_test(weights_that_are_not_numbers_give_no_text),
    };
    return cmocka_run_group_tests_name("damage", tests, NULL, NULL);
}
