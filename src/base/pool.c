#include "base/pool.h"

#include "base/mem.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

/* Jobs follow each other within microseconds, so a thread looks this often before it sleeps. */
enum { LOOKS_BEFORE_SLEEP = 1 << 16, LOOKS_PER_YIELD = 1 << 10, DEFAULT_THREAD_LIMIT = 8 };

/*
 * Each thread is dealt a run of tasks, so that it reads on through memory, and helps the others
 * when that is done. The next task is in the lower half, and the end of the run in the upper.
 */
struct share {
    _Alignas(CACHE_LINE) _Atomic uint64_t run;
};

struct pool {
    pthread_t *helpers;
    int helper_count;
    struct share *shares;
    atomic_int started, sleepers;
    atomic_bool closing;
    pthread_mutex_t lock;
    pthread_cond_t wake;

    /* Read only while holding an unfinished task, so never while the next job is written. */
    _Alignas(CACHE_LINE) pool_task *task;
    void *context;
    atomic_int unfinished;
};

static bool has_tasks(uint64_t run)
{
    return (uint32_t)run < run >> 32;
}

static void run_tasks(struct pool *pool, int thread)
{
    int threads = pool_threads(pool), done = 0;
    for (int i = 0; i < threads; i++) {
        struct share *share = &pool->shares[(thread + i) % threads];
        for (uint64_t run = share->run; has_tasks(run);) {
            if (atomic_compare_exchange_weak(&share->run, &run, run + 1)) {
                pool->task(pool->context, (int)(uint32_t)run++, thread);
                done++;
            }
        }
    }
    if (done)
        pool->unfinished -= done;
}

/* False when the pool closes. */
static bool wait_for_work(struct pool *pool, const struct share *own)
{
    for (int look = 1; look < LOOKS_BEFORE_SLEEP; look++) {
        if (has_tasks(own->run))
            return true;
        if (look % LOOKS_PER_YIELD == 0)
            sched_yield();
    }
    pthread_mutex_lock(&pool->lock);
    pool->sleepers++;
    if (!has_tasks(own->run) && !pool->closing)
        pthread_cond_wait(&pool->wake, &pool->lock);
    pool->sleepers--;
    pthread_mutex_unlock(&pool->lock);
    return !pool->closing;
}

static void *help(void *argument)
{
    struct pool *pool = argument;
    for (int thread = ++pool->started; wait_for_work(pool, &pool->shares[thread]);)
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
    uint64_t threads = (uint64_t)pool_threads(pool), tasks = (uint64_t)count;
    if (threads == 1 || count == 1) {
        for (int i = 0; i < count; i++)
            task(context, i, 0);
        return;
    }
    pool->task = task;
    pool->context = context;
    pool->unfinished = count;
    for (uint64_t i = threads; i-- > 0;)
        pool->shares[i].run = tasks * (i + 1) / threads << 32 | tasks * i / threads;
    if (pool->sleepers > 0)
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

int pool_size(int threads)
{
    return threads > 0 ? threads : CLAMP(usable_cores(), 1, DEFAULT_THREAD_LIMIT);
}

struct pool *pool_new(int threads)
{
    threads = pool_size(threads);
    struct pool *pool = xcalloc_aligned(1, sizeof *pool);
    pool->shares = xcalloc_aligned((size_t)threads, sizeof *pool->shares);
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
    free(pool->shares);
    free(pool);
}
