/* Chat formats: how a conversation is framed for a model. Jinja is recognised here, never run. */
#pragma once

#include "token/tokenizer.h"

enum chat_format {
    CHAT_CHATML,
    CHAT_LLAMA3,
    CHAT_ZEPHYR,
    CHAT_LLAMA2,
    CHAT_MISTRAL,
    CHAT_BYTES,
    CHAT_STORY,   /* a dialogue in prose, for models that only continue text */
    CHAT_MOCHIVA, /* prompt.c writes it, since it is more than messages */
    CHAT_UNKNOWN,
};
/* What --chat-format takes. NULL stands for CHAT_UNKNOWN, and so ends the list. */
extern const char *const chat_format_names[CHAT_UNKNOWN + 1];

#define MOCHIVA_END_TAG "</mochi>"

enum speaker { SPEAKER_SYSTEM, SPEAKER_USER, SPEAKER_ASSISTANT, SPEAKER_COUNT };

/* The roles of chat protocols, up to a NULL. */
extern const char *const speaker_names[SPEAKER_COUNT + 1];

struct message {
    enum speaker speaker;
    const char *text;
};

struct messages {
    struct message *items;
    size_t count;
};

struct framing {
    const char *open, *close;
    bool trims; /* white space off the message */
};

struct template
{
    enum chat_format format;
    struct framing turns[SPEAKER_COUNT];
    const char *reply;    /* asks for the reply */
    const char *stops[3]; /* text that ends it, up to a NULL */
    bool trims_reply;
    bool bos;
    const char *between; /* goes before each user's turn but the first; may be NULL */
    const char *eos;     /* how the model spells the "</s>" of a framing; may be NULL */
    enum { SYSTEM_OWN_TURN, SYSTEM_IN_FIRST, SYSTEM_IN_LAST } system; /* of the user's turns */
    enum { DATE_NONE, DATE_FIXED, DATE_TODAY } date;                  /* in the system turn */
    char default_system[256]; /* for a conversation that brings none; may be empty */
};

/* A format in its most common form. */
struct template template_of(enum chat_format format);
/* The format of a model's Jinja template, with that template's variations. */
struct template template_recognise(const char *jinja);

/* Frames messages, of which only the first may be the system's. Tags in them stay text. */
void template_write(const struct template *template, const struct tokenizer *tokenizer,
                    const struct message *messages, size_t count, struct buf *out);
