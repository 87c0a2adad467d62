/* Translation. N_() marks a string in a table; _() translates it where it is shown. */
#pragma once

#include <libintl.h>

#define _(text) gettext(text)
#define N_(text) text
