#include "hub/hub.h"

#include "base/file.h"
#include "base/i18n.h"
#include "base/text.h"
#include "hub/account.h"
#include "hub/blob.h"
#include "net/http.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

/* Known names spare us the listing API. The weights come last, and so mark a complete copy. */
static const char *const required_files[] = {"config.json", "tokenizer.json"};
static const char *const optional_files[] = {"tokenizer_config.json", "generation_config.json",
                                             "chat_template.jinja"};
static const char *const weight_files[] = {"model.safetensors", "model_weights.npz"};

struct repo {
    const char *id, *revision;
    const char *cache, *folder, *endpoint, *token;
    const char *commit; /* pinned by the first file */
    struct strings owned;
};

static const char *own(struct repo *repo, char *text)
{
    strings_add(&repo->owned, text);
    return text;
}

#define TEXT(repo, ...) own(repo, xprintf(__VA_ARGS__))

static bool repo_open(struct repo *repo, const char *id, const char *revision, struct error *error)
{
    *repo = (struct repo){.id = id, .revision = revision ? revision : "main"};
    if (!hub_is_repo_id(id))
        return fail_as(error, ERROR_USAGE, _("\"%s\" is not a model name like owner/name"), id);
    if (!hub_is_safe_name(repo->revision, "/+"))
        return fail_as(error, ERROR_USAGE, _("\"%s\" is not a branch, tag or commit"), revision);
    int owner = (int)strcspn(id, "/");
    repo->cache = own(repo, hub_cache_folder());
    repo->folder = TEXT(repo, "models--%.*s--%s", owner, id, id + owner + 1);
    return true;
}

static const char *cache_path(struct repo *repo, const char *kind, const char *name)
{
    return TEXT(repo, "%s/%s/%s/%s", repo->cache, repo->folder, kind, name);
}

static size_t count_present(struct repo *repo, const char *folder, const char *const *names,
                            size_t count)
{
    size_t present = 0;
    for (size_t i = 0; i < count; i++)
        present += file_exists(TEXT(repo, "%s/%s", folder, names[i]));
    return present;
}

char *hub_cached(const char *id, const char *revision)
{
    struct repo repo;
    struct error ignored;
    if (!repo_open(&repo, id, revision, &ignored))
        return NULL;
    char *ref = file_read_text(cache_path(&repo, "refs", repo.revision), 1 << 20, &ignored);
    const char *folder = cache_path(&repo, "snapshots", ref ? trim(ref) : repo.revision);
    bool complete = count_present(&repo, folder, required_files, COUNT(required_files)) ==
                        COUNT(required_files) &&
                    count_present(&repo, folder, weight_files, COUNT(weight_files)) > 0;
    char *result = complete ? xstrdup(folder) : NULL;
    free(ref);
    strings_free(&repo.owned);
    return result;
}

void hub_list_cached(struct strings *repos)
{
    char *cache = hub_cache_folder();
    struct strings folders = {0};
    folder_list(cache, &folders);
    for (size_t i = 0; i < folders.count; i++) {
        struct buf id = {0};
        if (starts_with(folders.items[i], "models--"))
            put_replaced(&id, folders.items[i] + strlen("models--"), "--", "/");
        char *folder = hub_cached(buf_text(&id), NULL);
        if (folder)
            strings_add(repos, buf_take(&id));
        free(folder);
        buf_free(&id);
    }
    strings_free(&folders);
    free(cache);
}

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
        return fail_as(error, ERROR_NOT_FOUND, _("%s has no %s"), repo->id, name);
    if (denied)
        return fail(
            error,
            _("%s was not found on the hub; check the name, or set HF_TOKEN if it is private"),
            repo->id);
    return fail(error, _("%s: the hub answered with status %ld"), repo->id, status);
}

static const char *file_url(struct repo *repo, const char *name)
{
    const char *revision = own(repo, url_escape(repo->commit ? repo->commit : repo->revision));
    return TEXT(repo, "%s/%s/resolve/%s/%s", repo->endpoint, repo->id, revision, name);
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
        blob->etag = own(repo, xstrndup(etag, strcspn(etag, "\"")));
        blob->size = strtoll(size, NULL, 10);
        if (!repo->commit)
            repo->commit = own(repo, xstrdup(commit));
        if (hub_is_safe_name(blob->etag, "") && hub_is_safe_name(repo->commit, "") &&
            blob->size >= 0)
            return true;
    }
    return fail(
        error,
        _("%s does not answer like a model hub: %s came with no valid commit, hash and size"),
        repo->endpoint, blob->name);
}

static bool look_up(struct repo *repo, struct blob *blob, const struct watcher *watcher,
                    struct error *error)
{
    struct http_request request = {.url = file_url(repo, blob->name),
                                   .head = true,
                                   .bearer = repo->token,
                                   .timeout = HUB_TIMEOUT,
                                   .final_header = "X-Linked-Size"};
    for (int tries = 1;; tries++) {
        struct http_response response;
        bool ok = http_send(&request, &response, watcher, error);
        double delay = ok ? hub_retry_delay(&response, tries) : -1;
        if (ok && response.status >= 400)
            ok = explain_refusal(repo, blob->name, &response, error);
        ok = ok && read_metadata(repo, &response, blob, error);
        http_response_free(&response);
        if (delay < 0)
            return ok;
        if (delay > 5)
            watcher_notice(watcher, _("the hub asks us to wait %.0f seconds"), delay);
        if (!watcher_sleep(watcher, delay, error))
            return false;
    }
}

/* Holds the lock that the hub's own tools take, so that two downloads never share a file. */
static bool download_locked(struct repo *repo, const struct blob *blob, const char *path,
                            const struct watcher *watcher, struct error *error)
{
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

static bool pull_file(struct repo *repo, const char *name, const struct watcher *watcher,
                      struct error *error)
{
    struct blob blob = {.name = name, .token = repo->token};
    if (!look_up(repo, &blob, watcher, error))
        return false;
    blob.url = file_url(repo, name);
    const char *link = cache_path(repo, "snapshots", TEXT(repo, "%s/%s", repo->commit, name));
    if (file_exists(link))
        return true;
    if (!download_locked(repo, &blob, cache_path(repo, "blobs", blob.etag), watcher, error) ||
        !make_parents(link, 0755, error))
        return false;
    unlink(link); /* it may dangle */
    return symlink(TEXT(repo, "../../blobs/%s", blob.etag), link) == 0 || errno == EEXIST ||
           fail_errno(error, link);
}

static bool pull_files(struct repo *repo, const struct watcher *watcher, struct error *error)
{
    for (size_t i = 0; i < COUNT(required_files); i++)
        if (!pull_file(repo, required_files[i], watcher, error))
            return false;
    for (size_t i = 0; i < COUNT(optional_files); i++)
        if (!pull_file(repo, optional_files[i], watcher, error) && error->kind != ERROR_NOT_FOUND)
            return false;
    for (size_t i = 0; i < COUNT(weight_files); i++) {
        if (pull_file(repo, weight_files[i], watcher, error))
            return true;
        if (error->kind != ERROR_NOT_FOUND)
            return false;
    }
    return fail(error, _("%s has neither model.safetensors nor model_weights.npz"), repo->id);
}

char *hub_pull(const char *id, const char *revision, const struct watcher *watcher,
               struct error *error)
{
    struct repo repo;
    if (!repo_open(&repo, id, revision, error))
        return NULL;
    repo.endpoint = own(&repo, hub_endpoint());
    repo.token = own(&repo, hub_token_for(repo.endpoint));
    const char *ref = cache_path(&repo, "refs", repo.revision);
    char *folder = NULL;
    if (hub_offline()) {
        folder = hub_cached(id, revision);
        if (!folder)
            fail(error, _("%s is not downloaded, and HF_HUB_OFFLINE is set"), id);
    } else if (pull_files(&repo, watcher, error) &&
               (same(repo.commit, repo.revision) ||
                (make_parents(ref, 0755, error) && file_write(ref, repo.commit, 0644, error)))) {
        folder = xstrdup(cache_path(&repo, "snapshots", repo.commit));
    }
    strings_free(&repo.owned);
    return folder;
}
