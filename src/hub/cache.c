/* What the cache holds. */
#include "hub/repo.h"

#include "base/i18n.h"
#include "base/text.h"
#include "engine/model.h"
#include "hub/account.h"
#include "hub/catalogue.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

#define FOLDER_PREFIX "models--"
enum { REF_LIMIT = 1 << 20, DEPTH_LIMIT = 8 };

static bool provide(struct repo *repo, const char *file, struct error *error)
{
    return file_exists(repo_file(repo, file)) || repo_lacks(repo, file, error);
}

static void list_under(struct repo *repo, const char *prefix, int depth, struct strings *files)
{
    struct strings entries = {0};
    folder_list(repo_file(repo, prefix), &entries);
    for (size_t i = 0; i < entries.count; i++) {
        const char *file = TEXT(repo, "%s%s", prefix, entries.items[i]);
        if (!is_folder(repo_file(repo, file)))
            strings_add(files, xstrdup(file));
        else if (depth < DEPTH_LIMIT)
            list_under(repo, TEXT(repo, "%s/", file), depth + 1, files);
    }
    strings_free(&entries);
}

static bool list(struct repo *repo, struct strings *files, struct error *error)
{
    (void)error;
    list_under(repo, "", 0, files);
    return true;
}

static bool open_cached(struct repo *repo, const char *name, const char *revision,
                        struct error *error)
{
    static const struct repo_source cache = {provide, list};
    if (!repo_open(repo, name, revision, error))
        return false;
    char *ref = file_read_text(repo_path(repo, "refs", repo->revision), REF_LIMIT, error);
    repo->commit = ref ? TEXT(repo, "%s", trim(ref)) : repo->revision;
    repo->source = &cache;
    free(ref);
    return true;
}

char *hub_cached(const char *name, const char *revision)
{
    struct repo repo;
    struct error ignored;
    const char *path =
        open_cached(&repo, name, revision, &ignored) ? repo_gather(&repo, &ignored) : NULL;
    char *copy = path ? xstrdup(path) : NULL;
    repo_close(&repo);
    return copy;
}

static void list_models(const char *id, struct strings *names)
{
    struct repo repo;
    struct error ignored;
    struct model_summary summary;
    struct strings files = {0};
    if (open_cached(&repo, id, NULL, &ignored)) {
        const char *path = repo_gather(&repo, &ignored);
        if (path && is_folder(path) && model_survey(path, &summary))
            strings_add(names, xstrdup(id));
        list_under(&repo, "", 0, &files);
    }
    for (size_t i = 0; i < files.count; i++) {
        const char *name = TEXT(&repo, "%s:%s", id, files.items[i]);
        if (is_model_file(name) && hub_is_model_name(name) &&
            model_survey(repo_file(&repo, files.items[i]), &summary))
            strings_add(names, xstrdup(name));
    }
    strings_free(&files);
    repo_close(&repo);
}

static void list_tuned(struct strings *names)
{
    struct strings tuned = {0};
    catalogue_list_tuned(&tuned);
    for (size_t i = 0; i < tuned.count; i++) {
        char *path = hub_cached(tuned.items[i], NULL);
        if (path)
            strings_add(names, xstrdup(tuned.items[i]));
        free(path);
    }
    strings_free(&tuned);
}

void hub_list_cached(struct strings *names)
{
    list_tuned(names);
    char *cache = hub_cache_folder();
    struct strings folders = {0};
    folder_list(cache, &folders);
    for (size_t i = 0; i < folders.count; i++) {
        struct buf id = {0};
        if (starts_with(folders.items[i], FOLDER_PREFIX))
            put_replaced(&id, folders.items[i] + strlen(FOLDER_PREFIX), "--", "/");
        list_models(buf_text(&id), names);
        buf_free(&id);
    }
    strings_free(&folders);
    free(cache);
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk)
{
    (void)info, (void)kind, (void)walk;
    return remove(path);
}

/* A snapshot holds links. Their targets go too, if they are this repository's blobs. */
static bool remove_file(struct repo *repo, const char *link, struct error *error)
{
    const char *target = repo_own(repo, realpath(link, NULL));
    const char *blobs = repo_own(repo, realpath(repo_path(repo, "blobs", ""), NULL));
    bool is_blob = target && blobs && starts_with(target, TEXT(repo, "%s/", blobs));
    return ((!is_blob || remove(target) == 0) && remove(link) == 0) || fail_errno(error, link);
}

static bool remove_model(struct repo *repo, hub_confirmer *confirm, struct error *error)
{
    const char *folder = TEXT(repo, "%s/%s", repo->cache, repo->folder);
    const char *path = repo->choice ? repo_gather(repo, error) : folder;
    if (!path || !file_exists(path))
        return fail_as(error, ERROR_NOT_FOUND, _("%s is not downloaded; see `mochi models`"),
                       repo->name);
    if (confirm && !confirm(repo->choice ? repo->name : repo->id, error))
        return false;
    if (repo->choice)
        return remove_file(repo, path, error);
    return nftw(folder, remove_entry, DEPTH_LIMIT, FTW_DEPTH | FTW_PHYS) == 0 ||
           fail_errno(error, folder);
}

bool hub_remove(const char *name, hub_confirmer *confirm, struct error *error)
{
    struct repo repo;
    bool ok = open_cached(&repo, name, NULL, error) && remove_model(&repo, confirm, error);
    repo_close(&repo);
    return ok;
}
