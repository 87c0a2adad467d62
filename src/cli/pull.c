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
    char *source = path ? catalogue_tokenizer(repo) : NULL;
    char *tokenizer = source ? hub_pull(source, NULL, &watcher, error) : NULL;
    bool ok = path && (tokenizer || !source);
    if (ok)
        console_print(stdout, "%s\n", path);
    free(tokenizer);
    free(source);
    free(path);
    return ok;
}
