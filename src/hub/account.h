/* The Hugging Face settings in the environment. Strings are the caller's to free. */
#pragma once

#include <stdbool.h>

char *hub_endpoint(void);
char *hub_cache_folder(void);
bool hub_offline(void);
/* The user's token if `url` belongs to Hugging Face or to HF_ENDPOINT; otherwise NULL. */
char *hub_token_for(const char *url);

/* Whether the text is "owner/name", and so is safe in a URL and as a file name. */
bool hub_is_repo_id(const char *text);
/* Whether the text is letters, digits, "-_." and those in `extra`, with no "..". */
bool hub_is_safe_name(const char *text, const char *extra);
bool hub_is_sha256(const char *text);
