#include "base/paths.h"

#include "base/file.h"
#include "base/text.h"

#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *home(void)
{
    const char *folder = env_value("HOME");
    const struct passwd *user = folder ? NULL : getpwuid(getuid());
    return folder ? folder : user ? user->pw_dir : "/";
}

/* Looks beside the program first, so that a build tree and a moved prefix both work. */
static char *shipped_folder(void)
{
    static const char *const beside[] = {"data", "../share/mochi"};
    const char *chosen = env_value("MOCHI_DATA_DIR");
    if (chosen)
        return xstrdup(chosen);
    char *program = realpath("/proc/self/exe", NULL), *folder = NULL;
    if (program)
        *strrchr(program, '/') = '\0';
    for (size_t i = 0; program && !folder && i < COUNT(beside); i++) {
        char *landmark = xprintf("%s/%s/personas", program, beside[i]);
        if (is_folder(landmark))
            folder = xprintf("%s/%s", program, beside[i]);
        free(landmark);
    }
    free(program);
    return folder ? folder : xstrdup(PKGDATADIR);
}

char *shipped_path(const char *name)
{
    char *folder = shipped_folder(), *path = xprintf("%s/%s", folder, name);
    free(folder);
    return path;
}

char *xdg_path(const char *variable, const char *fallback, const char *name)
{
    const char *base = env_value(variable);
    if (base && base[0] == '/')
        return xprintf("%s/%s", base, name);
    return xprintf("%s/%s/%s", home(), fallback, name);
}

static char *own_path(const char *variable, const char *fallback, const char *name)
{
    char *folder = xdg_path(variable, fallback, "mochi"), *path = xprintf("%s/%s", folder, name);
    free(folder);
    return path;
}

char *config_path(const char *name)
{
    return own_path("XDG_CONFIG_HOME", ".config", name);
}

char *user_data_path(const char *name)
{
    return own_path("XDG_DATA_HOME", ".local/share", name);
}

char *expand_home(const char *path)
{
    return starts_with(path, "~/") ? xprintf("%s%s", home(), path + 1) : xstrdup(path);
}
