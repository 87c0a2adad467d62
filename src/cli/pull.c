#include "base/text.h"
#include "cli/cli.h"
#include "cli/console.h"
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
    char *folder = hub_pull(repo, revision, &watcher, error);
    if (!folder)
        return false;
    console_print(stdout, "%s\n", folder);
    free(folder);
    return true;
}
