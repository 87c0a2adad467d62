/* The many ways to name one thing: "my Mum's name" and "mother" are the same topic. */
#pragma once

#include "base/mem.h"

#include <stdbool.h>

#define NAME_TOPIC "name" /* the user's */

/* A new string that is equal for topics that mean the same. Empty if the topic has no word. */
char *topic_key(const char *topic);

/* How well a stored topic answers one that is asked for. Both are keys. */
enum kinship {
    KIN_NONE,
    KIN_NEIGHBOUR, /* the best guess if nothing else is known: "pet" for "dog" */
    KIN_VARIANT,   /* with a word more or less: "locker number" for "locker" */
    KIN_SAME,      /* or one of its kind: "dog" for "pet" */
};
enum kinship topic_kinship(const char *asked, const char *stored);

/* Adds the words of a text, folded in case and accents, with no "'s". */
void plain_words(const char *text, struct strings *words);
/* Whether the word is in a list that spaces divide. */
bool word_is_in(const char *word, const char *list);
/* Whether a plain word could stand in a message about anything. */
bool is_commonplace(const char *word);
/* What a plain word is known to name. */
enum subject { SUBJECT_NONE, SUBJECT_PERSON, SUBJECT_ANIMAL, SUBJECT_TASTE };
enum subject subject_of(const char *word);
/* Adds the words that say what a message is about, both as typed and as keys spell them. */
void search_words(const char *message, struct strings *words);
