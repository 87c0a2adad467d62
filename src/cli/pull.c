#include "base/text.h"
#include "cli/cli.h"
#include "cli/console.h"
#include "hub/catalogue.h"
#include "hub/hub.h"

#include <stdlib.h>

bool cli_pull(struct invocation *invocation, struct error *error)
{
    const struct options *options = &invocation->options;
    const char *repo = invocation->arguments.items[0], *revision = options->backend.revision;
    if (option_source(options, &options->backend.revision) != FROM_FLAG &&
        !same(repo, options->backend.model))
        revision = NULL;
    struct watcher watcher = console_watcher();
    console_catch_signals();
    char *path = hub_pull(repo, revision, &watcher, error);
    struct suggestion entry = catalogue_find(repo);
    char *tokenizer =
        path && entry.tokenizer ? hub_pull(entry.tokenizer, NULL, &watcher, error) : NULL;
    bool ok = path && (tokenizer || !entry.tokenizer);
    if (ok)
        console_print(stdout, "%s\n", path);
    free(tokenizer);
    suggestion_free(&entry);
    free(path);
    return ok;
}
