#include "serve/httpd.h"

#include "base/i18n.h"
#include "base/locales.h"
#include "base/watcher.h"

#include <errno.h>
#include <math.h>
#include <microhttpd.h>
#include <netdb.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <unistd.h>

/* Connections past the limit, which are accepted only to be told so. */
enum { SPARE_CONNECTIONS = 128 };
enum { BLOCK_SIZE = 4096 };

/* libmicrohttpd times only silence, which a byte now and then defeats; hence our own deadlines. */
struct client {
    struct httpd *httpd;
    int fd;
    bool crowded;
    double deadline;
    LIST_ENTRY(client) link;
};

struct httpd {
    struct httpd_settings settings;
    struct MHD_Daemon *daemon;
    int listener;
    bool door_closed;
    atomic_size_t calls;

    pthread_mutex_t lock; /* over the clients and their deadlines */
    LIST_HEAD(, client) clients;
    int admitted;
};

struct transaction {
    struct call call;
    struct MHD_Connection *connection;
    struct client *client;
    struct strings headers; /* of the answer: a name, its value, a name... */
};

static void set_deadline(struct client *client, bool clients_turn)
{
    struct httpd *httpd = client->httpd;
    pthread_mutex_lock(&httpd->lock);
    client->deadline = clients_turn ? steady_seconds() + httpd->settings.timeout : INFINITY;
    pthread_mutex_unlock(&httpd->lock);
}

static void follow_connection(void *context, struct MHD_Connection *connection, void **slot,
                              enum MHD_ConnectionNotificationCode code)
{
    struct httpd *httpd = context;
    struct client *client = *slot;
    pthread_mutex_lock(&httpd->lock);
    if (code == MHD_CONNECTION_NOTIFY_STARTED) {
        *slot = client = xcalloc(1, sizeof *client);
        *client = (struct client){
            httpd,
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
            .crowded = httpd->admitted >= httpd->settings.connections,
            .deadline = steady_seconds() + httpd->settings.timeout};
        httpd->admitted += !client->crowded;
        LIST_INSERT_HEAD(&httpd->clients, client, link);
    } else {
        httpd->admitted -= !client->crowded;
        LIST_REMOVE(client, link);
        free(client);
    }
    pthread_mutex_unlock(&httpd->lock);
}

size_t httpd_sweep(struct httpd *httpd)
{
    double now = steady_seconds();
    pthread_mutex_lock(&httpd->lock);
    for (struct client *client = LIST_FIRST(&httpd->clients); client;
         client = LIST_NEXT(client, link))
        if (now > client->deadline)
            shutdown(client->fd, SHUT_RDWR);
    pthread_mutex_unlock(&httpd->lock);
    return httpd->calls;
}

const char *call_header(const struct call *call, const char *name)
{
    return MHD_lookup_connection_value(((const struct transaction *)call)->connection,
                                       MHD_HEADER_KIND, name);
}

void call_add_header(struct call *call, const char *name, const char *value)
{
    struct strings *headers = &((struct transaction *)call)->headers;
    strings_add(headers, xstrdup(name));
    strings_add(headers, xstrdup(value));
}

bool call_is_abandoned(const struct call *call)
{
    char byte;
    ssize_t count =
        recv(((const struct transaction *)call)->client->fd, &byte, 1, MSG_PEEK | MSG_DONTWAIT);
    return count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR);
}

static ssize_t read_stream(void *context, uint64_t position, char *block, size_t room)
{
    (void)position;
    struct transaction *transaction = context;
    struct call *call = &transaction->call;
    set_deadline(transaction->client, false);
    while (!call->out.length && call->more)
        if (!call->more(call))
            call->more = NULL;
    set_deadline(transaction->client, true);
    size_t count = MIN(room, call->out.length);
    if (!count)
        return MHD_CONTENT_READER_END_OF_STREAM;
    memcpy(block, call->out.data, count);
    buf_splice(&call->out, 0, count, NULL, 0);
    return (ssize_t)count;
}

static enum MHD_Result answer(struct transaction *transaction)
{
    struct call *call = &transaction->call;
    struct client *client = transaction->client;
    set_deadline(client, false);
    locale_t before = english_begin();
    client->httpd->settings.handle(client->httpd->settings.context, call);
    english_end(before);
    set_deadline(client, true);
    if (call->crowded || call->too_large)
        call_add_header(call, "Connection", "close");
    struct MHD_Response *response =
        call->more ? MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, BLOCK_SIZE, read_stream,
                                                       transaction, NULL)
                   : MHD_create_response_from_buffer(call->out.length, call->out.data,
                                                     MHD_RESPMEM_MUST_COPY);
    if (!response)
        return MHD_NO;
    const struct strings *headers = &transaction->headers;
    for (size_t i = 0; i < headers->count; i += 2)
        MHD_add_response_header(response, headers->items[i], headers->items[i + 1]);
    enum MHD_Result result = MHD_queue_response(transaction->connection, call->status, response);
    MHD_destroy_response(response);
    return result;
}

/* Runs once for the headers, once for each part of the body, and once at its end. */
static enum MHD_Result take_request(void *context, struct MHD_Connection *connection,
                                    const char *path, const char *method, const char *version,
                                    const char *bytes, size_t *length, void **slot)
{
    (void)version;
    struct transaction *transaction = *slot;
    if (!transaction) {
        struct client *client =
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
        *slot = transaction = xcalloc(1, sizeof *transaction);
        *transaction =
            (struct transaction){{method, path, .crowded = client->crowded}, connection, client};
        ((struct httpd *)context)->calls++;
        const char *size = call_header(&transaction->call, "Content-Length");
        transaction->call.too_large = size && strtoull(size, NULL, 10) > HTTPD_BODY_LIMIT;
        return transaction->call.too_large ? answer(transaction) : MHD_YES;
    }
    struct call *call = &transaction->call;
    if (!*length)
        return answer(transaction);
    call->too_large |= call->body.length + *length > HTTPD_BODY_LIMIT;
    if (!call->too_large)
        buf_add(&call->body, bytes, *length);
    *length = 0;
    return MHD_YES;
}

/* Closing on unread bytes would reset the connection, and the client would miss the refusal. */
static void discard_rest(int fd)
{
    char block[BLOCK_SIZE];
    shutdown(fd, SHUT_WR);
    while (poll(&(struct pollfd){fd, POLLIN}, 1, 1000) > 0 && recv(fd, block, sizeof block, 0) > 0)
        continue;
}

static void end_request(void *context, struct MHD_Connection *connection, void **slot,
                        enum MHD_RequestTerminationCode code)
{
    (void)connection;
    struct transaction *transaction = *slot;
    if (!transaction)
        return;
    struct call *call = &transaction->call;
    if (call->end)
        call->end(call->state);
    if (call->too_large && code == MHD_REQUEST_TERMINATED_COMPLETED_OK)
        discard_rest(transaction->client->fd);
    set_deadline(transaction->client, true);
    buf_free(&call->body);
    buf_free(&call->out);
    strings_free(&transaction->headers);
    free(transaction);
    *slot = NULL;
    ((struct httpd *)context)->calls--;
}

static int listen_at(const char *host, int port, struct error *error)
{
    struct addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM}, *found;
    char *service = xprintf("%d", port);
    int code = getaddrinfo(host, service, &hints, &found), fd = -1;
    const char *cause = gai_strerror(code);
    free(service);
    if (code == 0) {
        fd = socket(found->ai_family, SOCK_STREAM, 0);
        if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
            bind(fd, found->ai_addr, found->ai_addrlen) != 0 || listen(fd, SOMAXCONN) != 0) {
            cause = strerror(errno);
            if (fd >= 0)
                close(fd);
            fd = -1;
        }
        freeaddrinfo(found);
    }
    if (fd < 0)
        fail(error, _("cannot listen on %s, port %d: %s; choose another --host or --port"), host,
             port, cause);
    return fd;
}

struct httpd *httpd_start(const struct httpd_settings *settings, struct error *error)
{
    int listener = listen_at(settings->host, settings->port, error);
    if (listener < 0)
        return NULL;
    struct httpd *httpd = xcalloc(1, sizeof *httpd);
    httpd->settings = *settings;
    httpd->listener = listener;
    pthread_mutex_init(&httpd->lock, NULL);
    httpd->daemon = MHD_start_daemon(
        MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC, 0, NULL, NULL,
        take_request, httpd, MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_LIMIT,
        (unsigned)(settings->connections + SPARE_CONNECTIONS), MHD_OPTION_NOTIFY_CONNECTION,
        follow_connection, httpd, MHD_OPTION_NOTIFY_COMPLETED, end_request, httpd, MHD_OPTION_END);
    if (httpd->daemon)
        return httpd;
    fail_errno(error, _("cannot start the server"));
    pthread_mutex_destroy(&httpd->lock);
    free(httpd);
    return NULL;
}

int httpd_port(const struct httpd *httpd)
{
    union {
        struct sockaddr_in6 v6;
        struct sockaddr_in v4;
        struct sockaddr any;
    } address = {0};
    getsockname(httpd->listener, &address.any, &(socklen_t){sizeof address});
    return ntohs(address.any.sa_family == AF_INET ? address.v4.sin_port : address.v6.sin6_port);
}

void httpd_close_door(struct httpd *httpd)
{
    /* The library's thread may still poll the socket, so it is closed only after that ends. */
    httpd->door_closed = MHD_quiesce_daemon(httpd->daemon) != MHD_INVALID_SOCKET;
    shutdown(httpd->listener, SHUT_RDWR);
}

void httpd_stop(struct httpd *httpd)
{
    MHD_stop_daemon(httpd->daemon);
    if (httpd->door_closed)
        close(httpd->listener);
    pthread_mutex_destroy(&httpd->lock);
    free(httpd);
}
