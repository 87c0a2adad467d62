/* The cache, the batches and the threads must never change a bit of the scores. */
#include "engine/session.h"
#include "engine/support.h"

enum { CONTEXT = 130 };

static const char *const models[] = {"mochiva", "qwen2-shards", "qwen3-gguf/model.gguf",
                                     "llama-q8-gguf/model.gguf"};
static struct error error;

static void add_random(struct ids *ids, size_t count, const struct model *model)
{
    while (count-- && ids->count < CONTEXT)
        ids_add(ids, (int32_t)random_below((uint32_t)model->shape.vocabulary));
}

/* One session wanders back and forth, in steps of any size; a fresh one checks each stop. */
static void wander(const struct model *model, int threads)
{
    struct session *used = session_new(model, CONTEXT, threads, &error);
    struct ids ids = {0};
    for (int step = 0; step < 12; step++) {
        if (random_below(3) == 0)
            ids.count = random_below((uint32_t)ids.count);
        add_random(&ids, random_below(2) ? 1 : 1 + random_below(70), model);
        struct session *fresh = session_new(model, ids.count, 1, &error);
        assert_memory_equal(session_sync(used, &ids, &quiet, &error),
                            session_sync(fresh, &ids, &quiet, &error),
                            model->shape.vocabulary * sizeof(float));
        session_free(fresh);
    }
    session_free(used);
    ids_free(&ids);
}

static void scores_do_not_depend_on_batch_cache_or_threads(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT(models); i++) {
        struct model *model = must_load(recorded(models[i]));
        for (int trial = 0; trial < 6; trial++) {
            setenv("MOCHI_KERNELS", trial % 2 ? "portable" : "", 1);
            wander(model, 1 + trial / 2);
        }
        model_free(model);
    }
}

static void a_cached_prefix_is_not_computed_again(void **state)
{
    (void)state;
    struct model *model = must_load(recorded("mochiva"));
    struct session *session = session_new(model, CONTEXT, 1, &error);
    struct ids ids = {0};
    add_random(&ids, 100, model);
    session_sync(session, &ids, &quiet, &error);
    add_random(&ids, 5, model);
    session_sync(session, &ids, &quiet, &error);
    assert_int_equal(session_work(session), 105);
    ids.items[90] = !ids.items[90];
    session_sync(session, &ids, &quiet, &error);
    assert_int_equal(session_work(session), 120);

    atomic_bool cancel = true;
    assert_null(session_sync(session, &ids, &(struct watcher){.cancel = &cancel}, &error));
    assert_int_equal(error.kind, ERROR_CANCELLED);
    ids_free(&ids);
    session_free(session);
    model_free(model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scores_do_not_depend_on_batch_cache_or_threads),
        cmocka_unit_test(a_cached_prefix_is_not_computed_again),
    };
    return cmocka_run_group_tests_name("session", tests, NULL, NULL);
}
