/* Holds a model's weights to the hash that the catalogue gives them. */
#include "hub/repo.h"

#include "base/i18n.h"
#include "base/paths.h"
#include "base/text.h"
#include "engine/model.h"
#include "hub/account.h"
#include "hub/blob.h"

#include <fcntl.h>
#include <inttypes.h>
#include <nettle/nettle-meta.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { STAMP_LIMIT = 1 << 20 };

/* No write or replacement leaves all of these as they were. */
static const char *stamp_of(struct repo *repo, const struct stat *info)
{
    return TEXT(repo, "%ju %jd %jd.%09ld %jd.%09ld\n", (uintmax_t)info->st_ino,
                (intmax_t)info->st_size, (intmax_t)info->st_mtim.tv_sec, info->st_mtim.tv_nsec,
                (intmax_t)info->st_ctim.tv_sec, info->st_ctim.tv_nsec);
}

static bool check_file(struct repo *repo, int fd, const char *path, struct error *error)
{
    struct stat info;
    struct error ignored;
    if (fstat(fd, &info) != 0)
        return fail_errno(error, path);
    const char *stamp = stamp_of(repo, &info);
    const char *record = repo_own(
        repo, xdg_path("XDG_CACHE_HOME", ".cache", TEXT(repo, "mochi/checked/%s", repo->sha256)));
    if (same(repo_own(repo, file_read_text(record, STAMP_LIMIT, &ignored)), stamp))
        return true;
    const char *found = repo_own(repo, blob_hash(fd, &nettle_sha256, "", 0));
    if (!same(found, repo->sha256))
        return fail(error,
                    _("%s is not the file that %s was made for: its SHA-256 is %s, not %s; run "
                      "`mochi models remove %s`, and download it again"),
                    path, repo->name, found, repo->sha256, repo->name);
    /* Without the record, the next start is only slower. */
    if (make_parents(record, 0755, &ignored))
        file_write(record, stamp, 0644, &ignored);
    return true;
}

bool repo_check_pin(struct repo *repo, const char *folder, struct error *error)
{
    if (!repo->sha256)
        return true;
    const char *path = TEXT(repo, "%s/%s", folder, WEIGHTS_FILE);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(error, path);
    bool ok = check_file(repo, fd, path, error);
    close(fd);
    return ok;
}

bool repo_pin_blob(const struct repo *repo, struct blob *blob, struct error *error)
{
    if (!repo->sha256 || !same(blob->name, WEIGHTS_FILE))
        return true;
    if (hub_is_sha256(blob->etag) && !same_folded(blob->etag, repo->sha256))
        return fail(error,
                    _("the hub's %s of %s is not the file that %s was made for: its SHA-256 is "
                      "%s, not %s"),
                    blob->name, repo->id, repo->name, blob->etag, repo->sha256);
    blob->etag = repo->sha256;
    return true;
}
