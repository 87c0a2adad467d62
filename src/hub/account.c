#include "hub/account.h"

#include "base/file.h"
#include "base/paths.h"
#include "base/text.h"
#include "net/http.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

char *hub_endpoint(void)
{
    const char *chosen = env_value("HF_ENDPOINT");
    char *endpoint = xstrdup(chosen ? chosen : "https://huggingface.co");
    while (ends_with(endpoint, "/"))
        endpoint[strlen(endpoint) - 1] = '\0';
    return endpoint;
}

/* The path that `variable` holds, or else `name` in the Hugging Face home. */
static char *home_path(const char *variable, const char *name)
{
    if (env_value(variable))
        return expand_home(env_value(variable));
    char *home = env_value("HF_HOME") ? expand_home(env_value("HF_HOME"))
                                      : xdg_path("XDG_CACHE_HOME", ".cache", "huggingface");
    char *path = xprintf("%s/%s", home, name);
    free(home);
    return path;
}

char *hub_cache_folder(void)
{
    return home_path(env_value("HF_HUB_CACHE") ? "HF_HUB_CACHE" : "HUGGINGFACE_HUB_CACHE", "hub");
}

bool hub_offline(void)
{
    const char *setting = env_value("HF_HUB_OFFLINE");
    bool offline;
    return setting && parse_switch(setting, &offline) && offline;
}

static char *read_token(void)
{
    const char *given = env_value(env_value("HF_TOKEN") ? "HF_TOKEN" : "HUGGING_FACE_HUB_TOKEN");
    char *path = home_path("HF_TOKEN_PATH", "token");
    char *text = given ? xstrdup(given) : file_read_text(path, 1 << 20, &(struct error){0});
    char *token = text && !is_blank(text) ? xstrdup(trim(text)) : NULL;
    free(text);
    free(path);
    return token;
}

char *hub_token_for(const char *url)
{
    static const char *const endings[] = {"//huggingface.co:443", ".huggingface.co:443",
                                          "//hf.co:443", ".hf.space:443", ".huggingface.cloud:443"};
    char *endpoint = hub_endpoint(), *origin = url_origin(url);
    bool trusted = url_same_origin(url, endpoint);
    for (size_t i = 0; origin && i < COUNT(endings); i++)
        trusted |= starts_with(origin, "https:") && ends_with(origin, endings[i]);
    free(origin);
    free(endpoint);
    return trusted ? read_token() : NULL;
}

bool hub_is_safe_name(const char *text, const char *extra)
{
    for (const char *at = text; *at; at++)
        if ((*at & 0x80 || !isalnum((unsigned char)*at)) && !strchr("-_.", *at) &&
            !strchr(extra, *at))
            return false;
    return *text && *text != '.' && *text != '/' && !strstr(text, "..") && strlen(text) < 200;
}

bool hub_is_repo_id(const char *text)
{
    const char *slash = strchr(text, '/');
    return slash && hub_is_safe_name(text, "/") && hub_is_safe_name(slash + 1, "");
}

bool hub_is_sha256(const char *text)
{
    enum { DIGITS = 64 };
    return strspn(text, "0123456789abcdefABCDEF") == DIGITS && !text[DIGITS];
}
