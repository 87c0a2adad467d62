/* The queue of replies to make, and the threads that make them in shared forward passes. */
#pragma once

#include "backend/local.h"
#include "serve/httpd.h"

/* How a job ended. */
struct result {
    unsigned status; /* HTTP's: 200, or else see `error` */
    struct error error;
    struct outcome outcome;
};

struct jobs;
struct job;

/* Zero `parallel` admits as many as 1 does, and makes up to eight at once if the memory allows. */
struct jobs *jobs_new(const struct model *model, const struct backend_spec *spec, size_t parallel,
                      size_t queue_limit, struct error *error);
/* Every job must have been freed. */
void jobs_free(struct jobs *jobs);

/* Copies the request and `stops`, which may be NULL. With the queue full, the job ends at once. */
struct job *job_start(struct jobs *jobs, const struct request *request,
                      const struct strings *stops);
/*
 * Waits for more text, which it appends, or for the end, and returns the result once there is one.
 * A client that hangs up ends the job.
 */
const struct result *job_read(struct job *job, const struct call *call, struct buf *text);
/* Stops it if need be. */
void job_free(struct job *job);

/* All three in one. */
struct result job_run(struct jobs *jobs, const struct request *request, const struct strings *stops,
                      const struct call *call, struct buf *text);
