/* Notices talk of suicide or self-harm, so that the program itself can point to real help. */
#pragma once

#include <stdbool.h>

bool speaks_of_self_harm(const char *message);
const char *crisis_notice(void);
