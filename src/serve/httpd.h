/* An HTTP server through libmicrohttpd, which no other file touches. Each client has a thread. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

enum { HTTPD_BODY_LIMIT = 1 << 20 };

/* One request and its answer. */
struct call {
    const char *method, *path;
    struct buf body;
    bool too_large; /* the body is incomplete */
    bool crowded;   /* there are more connections than allowed */

    /* The handler sets these. */
    unsigned status;
    struct buf out;
    /* For a stream: waits, adds to `out`, and returns false after the last part. */
    bool (*more)(struct call *call);
    void (*end)(void *state); /* runs however the call ends; may be NULL */
    void *state;
};

const char *call_header(const struct call *call, const char *name);
void call_add_header(struct call *call, const char *name, const char *value);
/* Whether the client has hung up. */
bool call_is_abandoned(const struct call *call);

struct httpd_settings {
    const char *host;
    int port, connections;
    double timeout; /* for a client to send a whole request, or to take what is sent to it */
    void (*handle)(void *context, struct call *call); /* may block */
    void *context;
};

struct httpd;

struct httpd *httpd_start(const struct httpd_settings *settings, struct error *error);
int httpd_port(const struct httpd *httpd);
/* Cuts off the clients that are too slow, and counts the calls under way. Call it often. */
size_t httpd_sweep(struct httpd *httpd);
/* Takes no more connections. */
void httpd_close_door(struct httpd *httpd);
/* Closes every connection, and waits for the handlers to notice. */
void httpd_stop(struct httpd *httpd);
