/* Pre-tokenizers. Each is one or more splitters, which rewrite a piece or cut it up. */
#include "base/i18n.h"
#include "base/text.h"
#include "token/parts.h"

#include <stdlib.h>
#include <string.h>

#define GPT2_WORDS                                                                                 \
    "'s|'t|'re|'ve|'m|'ll|'d| ?\\p{L}+| ?\\p{N}+| ?[^\\s\\p{L}\\p{N}]+|\\s+(?!\\S)|\\s+"

enum kind { CUT, MARK_SPACES, SPELL_BYTES };
enum behavior { ISOLATED, REMOVED, MERGED_WITH_PREVIOUS, MERGED_WITH_NEXT, CONTIGUOUS };
enum lead { LEAD_NEVER, LEAD_FIRST, LEAD_ALWAYS };

struct splitter {
    enum kind kind;
    struct pattern *pattern;
    enum behavior behavior;
    bool invert;
    char *mark;     /* stands for a space */
    enum lead lead; /* when a piece is given a mark at its start */
};

static struct splitter *add(struct tokenizer *tokenizer, struct splitter splitter)
{
    struct splitter *added = PUSH(tokenizer->splitters, tokenizer->splitter_count);
    *added = splitter;
    return added;
}

static bool add_cut(struct tokenizer *tokenizer, struct pattern *pattern, enum behavior behavior,
                    bool invert)
{
    add(tokenizer, (struct splitter){CUT, pattern, behavior, .invert = invert});
    return pattern != NULL;
}

static enum behavior read_behavior(const cJSON *json)
{
    static const char *const names[] = {"Isolated", "Removed", "MergedWithPrevious",
                                        "MergedWithNext", "Contiguous"};
    for (size_t i = 0; i < COUNT(names); i++)
        if (same(json_string(json, "behavior", ""), names[i]))
            return (enum behavior)i;
    return ISOLATED;
}

void splitter_spell_bytes(struct tokenizer *tokenizer)
{
    add(tokenizer, (struct splitter){.kind = SPELL_BYTES});
}

static bool read_byte_level(struct tokenizer *tokenizer, const cJSON *json, struct error *error)
{
    if (json_bool(json, "add_prefix_space", true))
        add(tokenizer, (struct splitter){MARK_SPACES, .mark = xstrdup(" "), .lead = LEAD_ALWAYS});
    bool ok = !json_bool(json, "use_regex", true) ||
              add_cut(tokenizer, pattern_new(GPT2_WORDS, error), ISOLATED, false);
    splitter_spell_bytes(tokenizer);
    return ok;
}

static bool read_metaspace(struct tokenizer *tokenizer, const cJSON *json, struct error *error)
{
    const char *mark = json_string(json, "replacement", "▁");
    const char *scheme = json_string(json, "prepend_scheme", "always");
    enum lead lead = same(scheme, "first") ? LEAD_FIRST : LEAD_ALWAYS;
    if (same(scheme, "never") || !json_bool(json, "add_prefix_space", true))
        lead = LEAD_NEVER;
    add(tokenizer, (struct splitter){MARK_SPACES, .mark = xstrdup(mark), .lead = lead});
    return !json_bool(json, "split", true) ||
           add_cut(tokenizer, pattern_literal(mark, error), MERGED_WITH_NEXT, false);
}

bool splitter_read(struct tokenizer *tokenizer, const cJSON *json, struct error *error)
{
    const char *type = json_string(json, "type", "");
    if (same(type, "ByteLevel"))
        return read_byte_level(tokenizer, json, error);
    if (same(type, "Metaspace"))
        return read_metaspace(tokenizer, json, error);
    if (same(type, "Split"))
        return add_cut(tokenizer, pattern_read(json_get(json, "pattern"), error),
                       read_behavior(json), json_bool(json, "invert", false));
    if (same(type, "Digits"))
        return add_cut(tokenizer, pattern_new("\\p{N}", error),
                       json_bool(json, "individual_digits", false) ? ISOLATED : CONTIGUOUS, false);
    if (same(type, "Punctuation"))
        return add_cut(tokenizer, pattern_new("[\\p{P}$+<=>^`|~]", error), read_behavior(json),
                       false);
    if (same(type, "Whitespace"))
        return add_cut(tokenizer, pattern_new("\\w+|[^\\w\\s]+", error), REMOVED, true);
    if (same(type, "WhitespaceSplit"))
        return add_cut(tokenizer, pattern_new("\\s+", error), REMOVED, false);
    return fail(error, _("unsupported pre-tokenizer \"%s\""), type);
}

void splitters_free(struct tokenizer *tokenizer)
{
    for (size_t i = 0; i < tokenizer->splitter_count; i++) {
        pattern_free(tokenizer->splitters[i].pattern);
        free(tokenizer->splitters[i].mark);
    }
    free(tokenizer->splitters);
}

int32_t byte_to_symbol(unsigned char byte)
{
    /* The unprintable bytes, in order, take the characters from U+0100 on. */
    if (byte <= 0x20)
        return 0x100 + byte;
    if (byte >= 0x7F && byte <= 0xA0)
        return 0x121 + byte - 0x7F;
    return byte == 0xAD ? 0x143 : byte;
}

int symbol_to_byte(int32_t symbol)
{
    int byte = symbol < 0x100    ? symbol
               : symbol <= 0x120 ? symbol - 0x100
               : symbol < 0x143  ? symbol - 0x121 + 0x7F
                                 : 0xAD;
    return byte_to_symbol((unsigned char)byte) == symbol ? byte : -1;
}

/* A piece on its way through the splitters. */
struct piece {
    const struct tokenizer *tokenizer;
    size_t step;
    struct slice text;
    bool first;
    struct ids *ids;
    /* While it is being cut: the part that has not been passed on yet. */
    size_t begin;
    bool after_match;
};

static void run_step(struct piece *piece);

static void pass_on(const struct piece *piece, struct slice text, bool first)
{
    if (text.length)
        run_step(
            &(struct piece){piece->tokenizer, piece->step + 1, text, first, .ids = piece->ids});
}

static void flush(struct piece *piece, size_t end)
{
    pass_on(piece, slice_part(piece->text, piece->begin, end), piece->first && piece->begin == 0);
    piece->begin = end;
}

static void cut_at(void *context, size_t begin, size_t end, bool matched)
{
    struct piece *piece = context;
    const struct splitter *splitter = &piece->tokenizer->splitters[piece->step];
    enum behavior behavior = splitter->behavior;
    matched ^= splitter->invert;
    bool joins = matched == piece->after_match
                     ? behavior == CONTIGUOUS
                     : behavior == (matched ? MERGED_WITH_PREVIOUS : MERGED_WITH_NEXT);
    if (!joins)
        flush(piece, begin);
    if (matched && behavior == REMOVED)
        piece->begin = end;
    piece->after_match = matched;
}

static void mark_spaces(const struct splitter *splitter, const struct piece *piece, struct buf *out)
{
    for (size_t i = 0; i < piece->text.length; i++) {
        if (piece->text.data[i] == ' ')
            buf_puts(out, splitter->mark);
        else
            buf_putc(out, piece->text.data[i]);
    }
    bool leads = splitter->lead == LEAD_ALWAYS || (splitter->lead == LEAD_FIRST && piece->first);
    if (leads && !starts_with(buf_text(out), splitter->mark))
        buf_splice(out, 0, 0, splitter->mark, strlen(splitter->mark));
}

static void run_step(struct piece *piece)
{
    if (piece->step == piece->tokenizer->splitter_count) {
        bpe_encode(&piece->tokenizer->bpe, piece->text, piece->ids);
        return;
    }
    const struct splitter *splitter = &piece->tokenizer->splitters[piece->step];
    struct buf rewritten = {0};
    if (splitter->kind == CUT) {
        pattern_scan(splitter->pattern, piece->text, cut_at, piece);
        flush(piece, piece->text.length);
    } else if (splitter->kind == MARK_SPACES) {
        mark_spaces(splitter, piece, &rewritten);
    } else {
        for (size_t i = 0; i < piece->text.length; i++)
            utf8_put(&rewritten, byte_to_symbol((unsigned char)piece->text.data[i]));
    }
    pass_on(piece, (struct slice){rewritten.data, rewritten.length}, piece->first);
    buf_free(&rewritten);
}

void split_and_encode(const struct tokenizer *tokenizer, struct slice text, bool first,
                      struct ids *ids)
{
    if (text.length)
        run_step(&(struct piece){tokenizer, 0, text, first, .ids = ids});
}
