/* The prompts that our own models are trained on, byte for byte, and what their scores mean. */
#include "base/paths.h"
#include "engine/calling.h"
#include "engine/prompt.h"
#include "engine/repetition.h"
#include "engine/speech.h"
#include "engine/support.h"

#include <math.h>

#define CALL "{\"tool\":\"remember\",\"args\":{\"topic\":\" cat\",\"value\":\" Tom\"}}"
#define SYSTEM                                                                                     \
    "<s>You are Berry, a calm Mochi character. hunger: 0.90, happiness: 0.10, bond: 0.50. Time: "  \
    "evening. User tone: tired.</s>"
#define TURN(role, text) "<|im_start|>" role "\n" text "<|im_end|>\n"

static struct model *model;

static int load_builtin(void **state)
{
    (void)state;
    model = must_load(kept(shipped_path("model")));
    return 0;
}

static int load_tuned(void **state)
{
    (void)state;
    model = must_load(recorded("qwen2-shards"));
    model->template = template_of(CHAT_CHATML);
    model->tuned = true;
    return 0;
}

static int unload(void **state)
{
    (void)state;
    model_free(model);
    return 0;
}

static struct request sample(enum stage stage, size_t steps)
{
    static const struct exchange old = {"old", "older"}, example = {"Hi!", "Oh, you."};
    struct request request = plain_request("my cat is Tom");
    request.style = "calm";
    request.pet_name = "Pip";
    request.mood = (struct mood){{0.9, 0.1, 0.5}, "evening", "tired"};
    request.history = &old;
    request.examples = &example;
    request.history_count = request.example_count = 1;
    request.stage = stage;
    request.steps[0] = (struct step){CALL, "saved: Tom"};
    request.step_count = steps;
    request.facts[request.fact_count++] = (struct known){"name", "Maria"};
    request.facts[request.fact_count++] = (struct known){"dog", "Rex"};
    return request;
}

static const char *text_of(struct request request)
{
    struct prompt prompt;
    struct error error;
    assert_true(prompt_build(&prompt, model, &request, 2048, &error));
    ids_free(&prompt.tokens);
    return kept(prompt.text);
}

static int32_t id_of(const char *token)
{
    return tokenizer_id(model->tokenizer, token, NO_TOKEN);
}

static float *even_scores(void)
{
    return xcalloc(model->shape.vocabulary, sizeof(float));
}

TEST(the_built_in_layout)
{
#define START                                                                                      \
    SYSTEM "<memory>self: Pip; name: Maria; dog: Rex</memory><user>old</user><mochi>older</mochi>" \
           "<user>my cat is Tom</user>"
#define STEP "<call>" CALL "</call><result>saved: Tom</result>"
    assert_string_equal(text_of(sample(STAGE_CALL, 0)), START);
    assert_string_equal(text_of(sample(STAGE_CALL, 1)), START STEP);
    assert_string_equal(text_of(sample(STAGE_ANSWER, 1)), START STEP "<mochi>");
    struct request request = sample(STAGE_CALL, 0);
    request.pet_name = NULL;
    assert_contains(text_of(request), "</s><memory>name: Maria; dog: Rex</memory><user>");
    request.fact_count = 0;
    assert_contains(text_of(request), "</s><user>");
    model->knows_tools = false;
    assert_string_equal(text_of(sample(STAGE_ANSWER, 1)),
                        SYSTEM "<memory>self: Pip</memory><user>old</user><mochi>older</mochi>"
                               "<user>my cat is Tom</user><mochi>");
}

TEST(facts_keep_to_their_budget)
{
    struct request request = sample(STAGE_CALL, 0);
    request.facts[request.fact_count++] = (struct known){"motto", TEXT("%0200d", 7)};
    request.facts[request.fact_count++] = (struct known){"cat", "Tom"};
    request.facts[request.fact_count++] = (struct known){"age", "9"};
    assert_contains(text_of(request), "self: Pip; name: Maria; dog: Rex; cat: Tom</memory>");
}

static const char *spoken(struct request request, const char *text)
{
    struct buf shown = {0};
    struct watcher watcher = {.text = collect_text, .context = &shown};
    struct ids ids = {0};
    tokenizer_encode(model->tokenizer, text, &ids);
    struct speech speech = speech_start(model, &request, &watcher);
    for (size_t i = 0; i < ids.count; i++)
        speech_add(&speech, ids.items[i]);
    speech_end(&speech, false);
    ids_free(&ids);
    return kept(buf_take(&shown));
}

TEST(in_the_loop_the_built_in_model_sees_only_recent_turns)
{
    static const struct exchange turns[] = {{"1", "a"}, {"2", "b"}, {"3", "c"}, {"4", "d"}};
    static const char *const starts[] = {"</memory><user>2<", "</memory><user>4<"};
    for (size_t steps = 0; steps < COUNT(starts); steps++) {
        struct request request = sample(STAGE_ANSWER, steps);
        request.history = turns;
        request.history_count = COUNT(turns);
        assert_contains(text_of(request), starts[steps]);
    }
}

TEST(the_result_token_quotes_or_is_never_sampled)
{
    struct request request = sample(STAGE_ANSWER, 1);
    request.steps[0].result = "time: 14: 05";
    assert_string_equal(spoken(request, "It is<result>, of course."), "It is 14: 05, of course.");
    assert_string_equal(spoken(request, "<result> now"), "14: 05 now");
    float *scores = even_scores();
    mask_answer(model, &request, false, scores);
    assert_true(scores[id_of(RESULT_TAG)] == 0);
    request.steps[0].result = "unknown";
    mask_answer(model, &request, false, scores);
    assert_true(isinf(scores[id_of(RESULT_TAG)]));
    free(scores);
}

TEST(the_built_in_model_calls_by_two_scores_alone)
{
    float *scores = even_scores();
    scores[id_of("a")] = 9;
    assert_false(prefers_call(model, scores, true));
    scores[id_of(CALL_TAG)] = 0.1f;
    assert_true(prefers_call(model, scores, true));
    scores[id_of(CALL_TAG)] = -0.5f;
    assert_false(prefers_call(model, scores, true));
    assert_true(prefers_call(model, scores, false));
    scores[id_of(CALL_TAG)] = -2;
    assert_false(prefers_call(model, scores, false));
    free(scores);
}

TEST(the_adapter_layout)
{
#define EXAMPLE TURN("user", "Hi!") TURN("assistant", "Oh, you.")
#define TALK                                                                                       \
    TURN("user", "old")                                                                            \
    TURN("assistant", "older")                                                                     \
    TURN("user", "my cat is Tom\n[evening, starving, gloomy, user tired; name: Maria; dog: Rex]")
#define OPENING TURN("system", "You are Pip, a mochi. Style: calm.")
#define REPLY "<|im_start|>assistant\n"
    assert_string_equal(text_of(sample(STAGE_CALL, 0)), OPENING EXAMPLE TALK REPLY);
    strings_add(&model->tuned_personas, xstrdup("berry"));
    assert_string_equal(text_of(sample(STAGE_ANSWER, 1)), OPENING TALK TURN("assistant", CALL) TURN(
                                                              "user", "RESULT: saved: Tom") REPLY);
    struct request request = plain_request("hi");
    request.style = "calm";
    request.about = "Likes tea.";
    assert_string_equal(text_of(request),
                        TURN("system", "You are Berry, a mochi. Style: calm.\nLikes tea.")
                            TURN("user", "hi\n[afternoon]") REPLY);
}

TEST(an_adapter_shuns_the_words_of_its_last_replies)
{
    struct request request = plain_request("hi");
    request.history = &(struct exchange){"{", "a"};
    request.history_count = 1;
    struct ids recent = recent_words(model, &request);
    assert_true(recent.count == 1 && recent.items[0] == id_of("a"));
    int32_t word = 0;
    while (strlen(tokenizer_text(model->tokenizer, word)) < 5)
        word++;
    ids_add(&recent, word);
    float *scores = even_scores();
    discourage_words(scores, model, recent.items, recent.count, 1.2);
    assert_float_equal(scores[word], -5, 1e-4);
    assert_true(scores[id_of("a")] == 0);
    ids_free(&recent);
    free(scores);
}

TEST(an_adapter_calls_above_set_odds_and_never_answers_with_a_brace)
{
    float *scores = even_scores(), even = logf((float)model->shape.vocabulary - 1);
    scores[id_of("{")] = even - 0.1f;
    assert_false(prefers_call(model, scores, true));
    scores[id_of("{")] = even + 0.1f;
    assert_true(prefers_call(model, scores, true));
    scores[id_of("{")] = even - logf(2) - 0.1f;
    assert_false(prefers_call(model, scores, false));
    scores[id_of("{")] = even - logf(2) + 0.1f;
    assert_true(prefers_call(model, scores, false));
    struct request request = plain_request("hi");
    mask_answer(model, &request, false, scores);
    assert_false(isinf(scores[id_of("{")]));
    mask_answer(model, &request, true, scores);
    assert_true(isinf(scores[id_of("{")]));
    free(scores);
}

TEST(another_model_keeps_its_prefix_from_call_to_answer)
{
    model->tuned = false;
    struct request call = sample(STAGE_CALL, 0), answer = sample(STAGE_ANSWER, 1);
    call.tool_list = answer.tool_list = "THE TOOLS";
    const char *first = text_of(call), *second = text_of(answer);
    assert_contains(first, "THE TOOLS");
    assert_contains(first, "name: Maria; dog: Rex");
    assert_memory_equal(first, second, strstr(first, "is Tom") - first + strlen("is Tom"));
    assert_contains(second, "RESULT: saved: Tom");
    assert_null(strchr(second, '{'));
}

int main(void)
{
#define WITH(load, test) cmocka_unit_test_setup_teardown(test, load, unload)
    const struct CMUnitTest tests[] = {
        WITH(load_builtin, the_built_in_layout),
        WITH(load_builtin, facts_keep_to_their_budget),
        WITH(load_builtin, in_the_loop_the_built_in_model_sees_only_recent_turns),
        WITH(load_builtin, the_result_token_quotes_or_is_never_sampled),
        WITH(load_builtin, the_built_in_model_calls_by_two_scores_alone),
        WITH(load_tuned, the_adapter_layout),
        WITH(load_tuned, an_adapter_shuns_the_words_of_its_last_replies),
        WITH(load_tuned, an_adapter_calls_above_set_odds_and_never_answers_with_a_brace),
        WITH(load_tuned, another_model_keeps_its_prefix_from_call_to_answer),
    };
    return cmocka_run_group_tests_name("layouts", tests, NULL, NULL);
}
