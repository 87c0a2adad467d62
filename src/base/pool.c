#include "base/pool.h"

#include "base/mem.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

/* Jobs follow each other within microseconds, so a thread looks this often before it sleeps. */
enum { LOOKS_BEFORE_SLEEP = 1 << 16, LOOKS_PER_YIELD = 1 << 10, DEFAULT_THREAD_LIMIT = 8 };

struct pool {
    pthread_t *helpers;
    int helper_count;
    atomic_int started;

    /* Read only while holding an unfinished task, so never while the next job is written. */
    pool_task *task;
    void *context;
    int count;

    atomic_int unclaimed, unfinished, sleepers;
    atomic_bool closing;
    pthread_mutex_t lock;
    pthread_cond_t wake;
};

static void run_tasks(struct pool *pool, int thread)
{
    for (int left = pool->unclaimed; left > 0;) {
        if (atomic_compare_exchange_weak(&pool->unclaimed, &left, left - 1)) {
            pool->task(pool->context, pool->count - left, thread);
            pool->unfinished--;
            left = pool->unclaimed;
        }
    }
}

static void wait_for_work(struct pool *pool)
{
    for (int look = 1; look < LOOKS_BEFORE_SLEEP; look++) {
        if (pool->unclaimed > 0)
            return;
        if (look % LOOKS_PER_YIELD == 0)
            sched_yield();
    }
    pthread_mutex_lock(&pool->lock);
    pool->sleepers++;
    while (pool->unclaimed == 0 && !pool->closing)
        pthread_cond_wait(&pool->wake, &pool->lock);
    pool->sleepers--;
    pthread_mutex_unlock(&pool->lock);
}

static void *help(void *argument)
{
    struct pool *pool = argument;
    for (int thread = ++pool->started; !pool->closing; wait_for_work(pool))
        run_tasks(pool, thread);
    return NULL;
}

static void wake_all(struct pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pthread_cond_broadcast(&pool->wake);
    pthread_mutex_unlock(&pool->lock);
}

void pool_run(struct pool *pool, int count, pool_task *task, void *context)
{
    pool->task = task;
    pool->context = context;
    pool->count = count;
    pool->unfinished = count;
    pool->unclaimed = count;
    if (pool->sleepers > 0 && count > 1)
        wake_all(pool);
    run_tasks(pool, 0);
    for (unsigned look = 1; pool->unfinished > 0; look++)
        if (look % LOOKS_PER_YIELD == 0)
            sched_yield();
}

static int usable_cores(void)
{
#ifdef CPU_COUNT
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) == 0)
        return CPU_COUNT(&cores);
#endif
    return (int)sysconf(_SC_NPROCESSORS_ONLN);
}

bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
    sigset_t all, before;
    sigfillset(&all);
    /* A fault must reach its handler on the thread that caused it. */
    sigdelset(&all, SIGSEGV);
    sigdelset(&all, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool ok = pthread_create(thread, NULL, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return ok;
}

struct pool *pool_new(int threads)
{
    if (threads <= 0)
        threads = CLAMP(usable_cores(), 1, DEFAULT_THREAD_LIMIT);
    struct pool *pool = xcalloc(1, sizeof *pool);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->wake, NULL);
    pool->helpers = xcalloc((size_t)threads, sizeof *pool->helpers);
    while (pool->helper_count < threads - 1 &&
           thread_start(&pool->helpers[pool->helper_count], help, pool))
        pool->helper_count++;
    return pool;
}

int pool_threads(const struct pool *pool)
{
    return pool->helper_count + 1;
}

void pool_free(struct pool *pool)
{
    if (!pool)
        return;
    pool->closing = true;
    wake_all(pool);
    for (int i = 0; i < pool->helper_count; i++)
        pthread_join(pool->helpers[i], NULL);
    pthread_mutex_destroy(&pool->lock);
    pthread_cond_destroy(&pool->wake);
    free(pool->helpers);
    free(pool);
}
