/* Brings files from the hub into the cache. */
#include "hub/repo.h"

#include "base/file.h"
#include "base/i18n.h"
#include "base/json.h"
#include "base/text.h"
#include "hub/account.h"
#include "hub/blob.h"
#include "net/http.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

static bool explain_refusal(const struct repo *repo, const char *name,
                            const struct http_response *response, struct error *error)
{
    const char *code = http_header(response, "X-Error-Code");
    const char *message = http_header(response, "X-Error-Message");
    long status = response->status;
    bool denied = status == 401 || status == 403 || status == 404;
    if (same(code, "GatedRepo"))
        return fail(error, _("%s is gated: accept its terms on the hub, then set HF_TOKEN"),
                    repo->id);
    if (same(code, "RevisionNotFound"))
        return fail(error, _("%s has no revision \"%s\""), repo->id, repo->revision);
    if (message && strstr(message, "Invalid credentials"))
        return fail(error, _("the hub refused your token; check HF_TOKEN"));
    /* Mirrors send no code: once one file has come, a refusal means that this one is absent. */
    if (same(code, "EntryNotFound") || (denied && !code && repo->commit))
        return repo_lacks(repo, name, error);
    if (denied)
        return fail(
            error,
            _("%s was not found on the hub; check the name, or set HF_TOKEN if it is private"),
            repo->id);
    return fail(error, _("%s: the hub answered with status %ld"), repo->id, status);
}

static const char *url_revision(struct repo *repo)
{
    return repo_own(repo, url_escape(repo->commit ? repo->commit : repo->revision));
}

static const char *file_url(struct repo *repo, const char *name)
{
    return TEXT(repo, "%s/%s/resolve/%s/%s", repo->endpoint, repo->id, url_revision(repo), name);
}

static bool read_metadata(struct repo *repo, const struct http_response *response,
                          struct blob *blob, struct error *error)
{
    /* A redirect describes the file; the storage behind it has an ETag of its own. */
    const char *commit = http_header_on_way(response, "X-Repo-Commit");
    const char *etag = http_header_on_way(response, "X-Linked-Etag");
    const char *size = http_header_on_way(response, "X-Linked-Size");
    etag = etag ? etag : http_header(response, "ETag");
    size = size ? size : http_header(response, "Content-Length");
    if (commit && etag && size) {
        etag += starts_with(etag, "W/") ? 2 : 0;
        etag += *etag == '"';
        blob->etag = repo_own(repo, xstrndup(etag, strcspn(etag, "\"")));
        blob->size = strtoll(size, NULL, 10);
        if (!repo->commit)
            repo->commit = repo_own(repo, xstrdup(commit));
        if (hub_is_safe_name(blob->etag, "") && hub_is_safe_name(repo->commit, "") &&
            blob->size >= 0)
            return true;
    }
    return fail(
        error,
        _("%s does not answer like a model hub: %s came with no valid commit, hash and size"),
        repo->endpoint, blob->name);
}

/* Tries again while the hub is busy. Free the response in any case. */
static bool ask(const struct repo *repo, struct http_request request, const char *subject,
                struct http_response *response, struct error *error)
{
    request.bearer = repo->token;
    request.timeout = HUB_TIMEOUT;
    for (int tries = 1; http_send(&request, response, repo->watcher, error); tries++) {
        double delay = hub_retry_delay(response, tries);
        if (delay < 0)
            return response->status < 400 || explain_refusal(repo, subject, response, error);
        if (delay > 5)
            watcher_notice(repo->watcher, _("the hub asks us to wait %.0f seconds"), delay);
        if (!watcher_sleep(repo->watcher, delay, error))
            return false;
        http_response_free(response);
    }
    return false;
}

static bool look_up(struct repo *repo, struct blob *blob, struct error *error)
{
    struct http_request request = {
        .url = file_url(repo, blob->name), .head = true, .final_header = "X-Linked-Size"};
    struct http_response response;
    bool ok = ask(repo, request, blob->name, &response, error) &&
              read_metadata(repo, &response, blob, error);
    http_response_free(&response);
    return ok;
}

static bool list_files(struct repo *repo, struct strings *files, struct error *error)
{
    struct http_request request = {.url = TEXT(repo, "%s/api/models/%s/revision/%s", repo->endpoint,
                                               repo->id, url_revision(repo))};
    struct http_response response;
    bool ok = ask(repo, request, _("list of files"), &response, error);
    cJSON *json = ok ? json_parse(buf_text(&response.body), response.body.length, error) : NULL;
    const cJSON *siblings = json_get(json, "siblings"), *file;
    cJSON_ArrayForEach (file, siblings)
        strings_add(files, xstrdup(json_string(file, "rfilename", "")));
    if (ok && !siblings)
        ok = fail(error,
                  _("%s sent no list of the files of %s; name the whole file after the colon"),
                  repo->endpoint, repo->id);
    cJSON_Delete(json);
    http_response_free(&response);
    return ok;
}

/* Holds the lock that the hub's own tools take, so that two downloads never share a file. */
static bool download_locked(struct repo *repo, const struct blob *blob, const char *path,
                            struct error *error)
{
    const struct watcher *watcher = repo->watcher;
    const char *lock = TEXT(repo, "%s/.locks/%s/%s.lock", repo->cache, repo->folder, blob->etag);
    if (!make_parents(lock, 0755, error) || !make_parents(path, 0755, error))
        return false;
    int fd = open(lock, O_RDWR | O_CREAT | O_CLOEXEC, 0664);
    if (fd < 0)
        return fail_errno(error, lock);
    bool ok = true;
    for (int waits = 0; ok && flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; waits++) {
        if (waits == 0)
            watcher_notice(watcher, _("waiting for another program that is downloading %s"),
                           blob->name);
        ok = watcher_sleep(watcher, 0.2, error);
    }
    ok = ok && (file_exists(path) || blob_download(blob, path, watcher, error));
    close(fd);
    return ok;
}

static bool pull_file(struct repo *repo, const char *name, struct error *error)
{
    struct blob blob = {.name = name, .token = repo->token};
    if (!look_up(repo, &blob, error) || !repo_pin_blob(repo, &blob, error))
        return false;
    blob.url = file_url(repo, name);
    const char *link = repo_file(repo, name), *target = TEXT(repo, "../../blobs/%s", blob.etag);
    if (file_exists(link))
        return true;
    if (!download_locked(repo, &blob, repo_path(repo, "blobs", blob.etag), error) ||
        !make_parents(link, 0755, error))
        return false;
    for (const char *slash = name; (slash = strchr(slash + 1, '/'));)
        target = TEXT(repo, "../%s", target);
    unlink(link); /* it may dangle */
    return symlink(target, link) == 0 || errno == EEXIST || fail_errno(error, link);
}

static char *pull(struct repo *repo, const struct watcher *watcher, struct error *error)
{
    static const struct repo_source hub = {pull_file, list_files};
    repo->source = &hub;
    repo->watcher = watcher;
    repo->endpoint = repo_own(repo, hub_endpoint());
    repo->token = repo_own(repo, hub_token_for(repo->endpoint));
    const char *path = repo_gather(repo, error), *ref = repo_path(repo, "refs", repo->revision);
    bool ok =
        path && (same(repo->commit, repo->revision) ||
                 (make_parents(ref, 0755, error) && file_write(ref, repo->commit, 0644, error)));
    return ok ? xstrdup(path) : NULL;
}

static char *obtain(const char *name, const char *revision, bool update,
                    const struct watcher *watcher, struct error *error)
{
    struct repo repo;
    char *path = NULL;
    if (repo_open(&repo, name, revision, error)) {
        if (!update || hub_offline())
            path = hub_cached(name, revision);
        if (!path && hub_offline())
            fail(error, _("%s is not downloaded, and HF_HUB_OFFLINE is set"), name);
        else if (!path)
            path = pull(&repo, watcher, error);
    }
    if (path && !repo_check_pin(&repo, path, error))
        set_string(&path, NULL);
    repo_close(&repo);
    return path;
}

char *hub_pull(const char *name, const char *revision, const struct watcher *watcher,
               struct error *error)
{
    return obtain(name, revision, true, watcher, error);
}

char *hub_provide(const char *name, const char *revision, const struct watcher *watcher,
                  struct error *error)
{
    return obtain(name, revision, false, watcher, error);
}
