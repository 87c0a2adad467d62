/* Threads that share out the numbered tasks of one job at a time. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

struct pool;

/* `threads` counts the caller; zero picks a number that suits the machine. */
int pool_size(int threads);
struct pool *pool_new(int threads);
void pool_free(struct pool *pool);
int pool_threads(const struct pool *pool);

/* Runs tasks 0 to count - 1 and returns when all are done. `thread` is below pool_threads(). */
typedef void pool_task(void *context, int task, int thread);
void pool_run(struct pool *pool, int count, pool_task *task, void *context);

/* Starts a thread that leaves all signals to the main one. */
bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument);
