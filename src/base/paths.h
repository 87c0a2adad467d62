/* Where files live. Each function returns a new string. */
#pragma once

/* A file that ships with mochi, found in the source tree or the installation. */
char *shipped_path(const char *name);
/* The folder of message catalogues, found in the same way. */
char *locale_folder(void);
char *config_path(const char *name);
char *user_data_path(const char *name);
/* A path under the XDG folder that `variable` names, or else under `fallback` in the home. */
char *xdg_path(const char *variable, const char *fallback, const char *name);
/* Expands a leading "~/". */
char *expand_home(const char *path);
