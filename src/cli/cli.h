/* The commands of the shell. Each returns false with an error, and main() prints it. */
#pragma once

#include "core/options.h"

struct invocation {
    const struct cli_command *command;
    struct options options;
    struct strings arguments;
    struct strings warnings; /* about the config file */
};

typedef bool cli_handler(struct invocation *invocation, struct error *error);

struct cli_command {
    const char *name; /* empty for the chat itself */
    const char *arguments, *help;
    size_t least, most; /* arguments */
    unsigned groups;
    cli_handler *run;
};

/* `commands` ends with a NULL name, and its first entry is the default. */
bool cli_parse(struct invocation *invocation, const struct cli_command *commands, int argc,
               char **argv, struct error *error);
void invocation_free(struct invocation *invocation);
void cli_help(const struct cli_command *commands, const struct cli_command *command);
/* "--no-" for a switch that is on by default, else "--". */
const char *cli_flag_prefix(const struct option_row *row);
/* Prints what the last of the words after argv[0] could become. */
void cli_complete(const struct cli_command *commands, int argc, char **argv);
/* For the commands that run a model themselves: refuses --remote, and drops the config's. */
bool cli_keep_local(struct invocation *invocation, struct error *error);

cli_handler cli_say, cli_care, cli_pull, cli_models, cli_plain;
cli_handler cli_new, cli_pets, cli_status, cli_rename, cli_delete, cli_personas;
cli_handler cli_export, cli_import;
cli_handler cli_serve, cli_tokens, cli_bench;
