/* The commands that answer other programs: `serve` and `tokens`. */
#include "base/i18n.h"
#include "cli/cli.h"
#include "cli/console.h"
#include "serve/server.h"
#include "serve/tokens.h"

#include <signal.h>

/* The config file's server, and its key, are for chatting. */
bool cli_keep_local(struct invocation *invocation, struct error *error)
{
    struct options *options = &invocation->options;
    struct backend_spec *spec = &options->backend;
    enum source remote = option_source(options, &spec->remote);
    if (remote == FROM_FLAG)
        return fail_as(error, ERROR_USAGE,
                       _("`mochi %s` runs a model itself, and takes no --remote"),
                       invocation->command->name);
    if (remote == FROM_CONFIG && option_source(options, &spec->api_key) <= FROM_CONFIG)
        spec->api_key = NULL;
    spec->remote = NULL;
    return true;
}

bool cli_serve(struct invocation *invocation, struct error *error)
{
#ifdef HAVE_SERVER
    struct watcher watcher = console_watcher();
    bool under_nohup = signal(SIGHUP, SIG_IGN) == SIG_IGN;
    console_catch_signals();
    if (under_nohup)
        signal(SIGHUP, SIG_IGN);
    return cli_keep_local(invocation, error) && server_run(&invocation->options, &watcher, error);
#else
    (void)invocation;
    return fail(error, _("this mochi was configured --without-server"));
#endif
}

bool cli_tokens(struct invocation *invocation, struct error *error)
{
    struct watcher watcher = console_watcher();
    return cli_keep_local(invocation, error) &&
           tokens_run(&invocation->options.backend, stdin, stdout, &watcher, error);
}
