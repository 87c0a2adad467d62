/*
 * The text so far may have several readings, as when the branches of a oneOf begin alike, and each
 * is followed. A reading links to the frame where it goes on once its own value is whole. Frames
 * never change, so taking a byte back only means forgetting what it added.
 */
#include "grammar/matcher.h"

#include "grammar/node.h"

#include <stdlib.h>
#include <string.h>

/* A model with no reason to stop must not write what a parser would overflow on. */
enum { WHOLE_DIGITS = 15, FRACTION_DIGITS = 17, EXPONENT_DIGITS = 2 };
enum { NESTING_LIMIT = 2 * SCHEMA_DEPTH_LIMIT };

/* What a reading waits for. */
enum phase {
    END,
    LITERAL,
    STRING_START,
    STRING,
    CHARACTER, /* the rest of one of the spellings below */
    NUMBER_START,
    WHOLE,
    POINT_OR_E,
    FRACTION,
    EXPONENT_START,
    EXPONENT,
    ARRAY_START,
    ARRAY_END,
    AFTER_ITEM,
    OBJECT_START,
    OBJECT_END,
    KEY,
    COLON, /* after a name that the model made up */
    AFTER_MEMBER,
};

struct reading {
    const struct node *node;
    uint32_t frame;
    uint32_t count;       /* characters, digits or items so far; or the property that is next */
    uint32_t at;          /* bytes so far of a literal, a key or a spelling */
    uint32_t first, last; /* the literals that are still possible; `first` is also a spelling */
    uint8_t phase, depth;
    bool may_space;
};

struct readings {
    struct reading *items;
    size_t count, capacity;
};

/* What a push has to restore. */
struct mark {
    size_t first, frames;
};

struct matcher {
    struct readings readings, frames;
    size_t first; /* the readings before this one belong to earlier bytes */
    struct mark *marks;
    size_t mark_count, mark_capacity;
    struct buf ending, other_ending;
};

/* The characters of more than a byte. Each place lists its bytes as pairs of lowest and highest. */
#define TAIL "\x80\xBF"
#define HEX "09AFaf"
#define ESCAPE_U "\\\\", "uu"
static const char *const spellings[][13] = {
    {"\\\\", "\"\"//\\\\bbffnnrrtt"},
    {ESCAPE_U, "09ACEFacef", HEX, HEX, HEX},
    {ESCAPE_U, "DDdd", "07", HEX, HEX},
    {ESCAPE_U, "DDdd", "89ABab", HEX, HEX, ESCAPE_U, "DDdd", "CFcf", HEX, HEX},
    {"\xC2\xDF", TAIL},
    {"\xE0\xE0", "\xA0\xBF", TAIL},
    {"\xE1\xEC\xEE\xEF", TAIL, TAIL},
    {"\xED\xED", "\x80\x9F", TAIL},
    {"\xF0\xF0", "\x90\xBF", TAIL, TAIL},
    {"\xF1\xF3", TAIL, TAIL, TAIL},
    {"\xF4\xF4", "\x80\x8F", TAIL, TAIL},
};

static struct literal words[] = {{"false"}, {"true"}, {"null"}};
static const struct node boolean_node = {NODE_LITERALS, .literals = words, .literal_count = 2};
static const struct node null_node = {NODE_LITERALS, .literals = words + 2, .literal_count = 1};

static uint32_t append(struct readings *list, struct reading reading)
{
    if (list->count == list->capacity) {
        list->capacity = MAX(2 * list->capacity, 64);
        list->items = xrealloc(list->items, list->capacity, sizeof *list->items);
    }
    list->items[list->count] = reading;
    return (uint32_t)list->count++;
}

static struct reading in_phase(struct reading reading, enum phase phase, uint32_t count)
{
    reading.phase = (uint8_t)phase;
    reading.count = count;
    return reading;
}

static void expect(struct matcher *matcher, struct reading reading, enum phase phase,
                   uint32_t count)
{
    append(&matcher->readings, in_phase(reading, phase, count));
}

static void end_value(struct matcher *matcher, struct reading reading)
{
    append(&matcher->readings, matcher->frames.items[reading.frame]);
}

/* Adds a reading for each kind of value that the node allows. */
static void expect_node(struct matcher *matcher, const struct node *node, struct reading reading)
{
    reading.node = node;
    reading.last = (uint32_t)node->literal_count - 1;
    if (node->literal_count)
        expect(matcher, reading, LITERAL, 0);
    for (size_t i = 0; i < node->branch_count; i++)
        expect_node(matcher, node->branches[i], reading);
    unsigned types = node->kind == NODE_TYPED ? node->written_types : 0;
    if (types & TYPE_NULL)
        expect_node(matcher, &null_node, reading);
    if (types & TYPE_BOOLEAN)
        expect_node(matcher, &boolean_node, reading);
    if (types & TYPE_NUMBER)
        expect(matcher, reading, NUMBER_START, 0);
    if (types & TYPE_STRING)
        expect(matcher, reading, STRING_START, 0);
    if (types & TYPE_ARRAY && reading.depth < NESTING_LIMIT)
        expect(matcher, reading, ARRAY_START, 0);
    if (types & TYPE_OBJECT && reading.depth < NESTING_LIMIT)
        expect(matcher, reading, OBJECT_START, 0);
}

/* A reading for a value, after which `then` goes on. */
static struct reading nested_in(struct matcher *matcher, struct reading then, bool may_space)
{
    return (struct reading){&any_node, append(&matcher->frames, then), .depth = then.depth + 1,
                            .may_space = may_space};
}

static void expect_item(struct matcher *matcher, struct reading array)
{
    struct reading then = in_phase(array, AFTER_ITEM, array.count + 1);
    if (array.count < array.node->max_items)
        expect_node(matcher, array.node->items, nested_in(matcher, then, array.count > 0));
}

/* Any property may come next, up to the first that is required. */
static void expect_member(struct matcher *matcher, struct reading object, bool may_space)
{
    const struct node *node = object.node;
    if (node->free_keys && node->additional->shortest)
        expect(matcher, nested_in(matcher, in_phase(object, COLON, 0), may_space), STRING_START, 0);
    object.may_space = may_space;
    object.at = 0;
    for (uint32_t i = object.count; i < node->property_count; i++) {
        if (node->properties[i].node->shortest)
            expect(matcher, object, KEY, i);
        if (node->properties[i].required)
            break;
    }
}

static bool has_required(const struct node *node, size_t from)
{
    while (from < node->property_count && !node->properties[from].required)
        from++;
    return from < node->property_count;
}

/* The first of the reading's literals whose next byte is at least this one. */
static uint32_t first_literal(const struct reading *reading, int byte)
{
    uint32_t low = reading->first, high = reading->last + 1;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if ((unsigned char)reading->node->literals[middle].text[reading->at] < byte)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void step_literal(struct matcher *matcher, struct reading reading, unsigned char byte)
{
    uint32_t first = first_literal(&reading, byte), end = first_literal(&reading, byte + 1);
    if (first == end)
        return;
    reading.first = first;
    reading.last = end - 1;
    reading.at++;
    reading.first = first_literal(&reading, 1);
    if (reading.first > first)
        end_value(matcher, reading);
    if (reading.first < end)
        append(&matcher->readings, reading);
}

static bool is_among(unsigned char byte, const char *ranges)
{
    while (*ranges && (byte < (unsigned char)ranges[0] || byte > (unsigned char)ranges[1]))
        ranges += 2;
    return *ranges;
}

static void step_character(struct matcher *matcher, struct reading reading, unsigned char byte)
{
    const char *const *places = spellings[reading.first];
    if (is_among(byte, places[reading.at++]))
        expect(matcher, reading, places[reading.at] ? CHARACTER : STRING, reading.count);
}

static void step_string(struct matcher *matcher, struct reading reading, unsigned char byte)
{
    if (byte == '"') {
        end_value(matcher, reading);
        return;
    }
    if (byte < ' ' || reading.count++ == reading.node->max_length)
        return;
    if (byte < 0x80 && byte != '\\') {
        append(&matcher->readings, reading);
        return;
    }
    reading.at = 0;
    for (reading.first = 0; reading.first < COUNT(spellings); reading.first++)
        if (is_among(byte, spellings[reading.first][0]))
            step_character(matcher, reading, byte);
}

static void step_digits(struct matcher *matcher, struct reading reading, unsigned char byte)
{
    if (byte < '0' || byte > '9')
        return;
    uint32_t most = reading.phase == FRACTION       ? FRACTION_DIGITS
                    : reading.phase == EXPONENT     ? EXPONENT_DIGITS
                    : !reading.count && byte == '0' ? 1
                                                    : WHOLE_DIGITS;
    if (++reading.count < most)
        append(&matcher->readings, reading);
    /* The count tells POINT_OR_E that the point is past. */
    if (reading.phase != EXPONENT && reading.node->written_types & TYPE_FRACTION)
        expect(matcher, reading, POINT_OR_E, reading.phase == FRACTION);
    end_value(matcher, reading);
}

static void step_number(struct matcher *matcher, struct reading reading, unsigned char byte)
{
    if (reading.phase == NUMBER_START || reading.phase == EXPONENT_START) {
        bool sign = byte == '-' || (byte == '+' && reading.phase == EXPONENT_START);
        reading = in_phase(reading, reading.phase == NUMBER_START ? WHOLE : EXPONENT, 0);
        if (sign)
            append(&matcher->readings, reading);
    }
    if (reading.phase != POINT_OR_E)
        step_digits(matcher, reading, byte);
    else if (byte == 'e' || byte == 'E')
        expect(matcher, reading, EXPONENT_START, 0);
    else if (byte == '.' && !reading.count)
        expect(matcher, reading, FRACTION, 0);
}

static void step_array(struct matcher *matcher, struct reading reading, unsigned char byte)
{
    bool enough = reading.count >= reading.node->min_items;
    if (reading.phase == ARRAY_START && byte == '[') {
        if (enough)
            expect(matcher, reading, ARRAY_END, 0);
        expect_item(matcher, reading);
    } else if (reading.phase == AFTER_ITEM && byte == ',') {
        expect_item(matcher, reading);
    } else if (reading.phase != ARRAY_START && byte == ']' && enough) {
        end_value(matcher, reading);
    }
}

static void step_key(struct matcher *matcher, struct reading reading, unsigned char byte)
{
    const struct property *property = &reading.node->properties[reading.count];
    if (byte != (unsigned char)property->key[reading.at++])
        return;
    struct reading then = in_phase(reading, AFTER_MEMBER, reading.count + 1);
    if (property->key[reading.at])
        append(&matcher->readings, reading);
    else
        expect_node(matcher, property->node, nested_in(matcher, then, true));
}

static void step_object(struct matcher *matcher, struct reading reading, unsigned char byte)
{
    const struct node *node = reading.node;
    if (reading.phase == OBJECT_START && byte == '{') {
        if (!has_required(node, 0))
            expect(matcher, reading, OBJECT_END, 0);
        expect_member(matcher, reading, false);
    } else if (reading.phase == COLON && byte == ':') {
        expect_node(matcher, node->additional,
                    nested_in(matcher, in_phase(reading, AFTER_MEMBER, 0), true));
    } else if (reading.phase == AFTER_MEMBER && byte == ',') {
        expect_member(matcher, reading, true);
    } else if ((reading.phase == AFTER_MEMBER || reading.phase == OBJECT_END) && byte == '}' &&
               !has_required(node, reading.count)) {
        end_value(matcher, reading);
    }
}

static void step(struct matcher *matcher, struct reading reading, unsigned char byte)
{
    bool spaced = reading.may_space && byte == ' ';
    reading.may_space = false;
    if (spaced) {
        append(&matcher->readings, reading);
        return;
    }
    switch ((enum phase)reading.phase) {
    case END:
        break;
    case LITERAL:
        step_literal(matcher, reading, byte);
        break;
    case STRING_START:
        if (byte == '"')
            expect(matcher, reading, STRING, 0);
        break;
    case STRING:
        step_string(matcher, reading, byte);
        break;
    case CHARACTER:
        step_character(matcher, reading, byte);
        break;
    case NUMBER_START ... EXPONENT:
        step_number(matcher, reading, byte);
        break;
    case ARRAY_START ... AFTER_ITEM:
        step_array(matcher, reading, byte);
        break;
    case KEY:
        step_key(matcher, reading, byte);
        break;
    default:
        step_object(matcher, reading, byte);
    }
}

struct matcher *matcher_new(const struct schema *schema)
{
    struct matcher *matcher = xcalloc(1, sizeof *matcher);
    expect_node(matcher, schema->root, nested_in(matcher, (struct reading){.phase = END}, true));
    return matcher;
}

void matcher_free(struct matcher *matcher)
{
    if (!matcher)
        return;
    free(matcher->readings.items);
    free(matcher->frames.items);
    free(matcher->marks);
    buf_free(&matcher->ending);
    buf_free(&matcher->other_ending);
    free(matcher);
}

bool matcher_push(struct matcher *matcher, unsigned char byte)
{
    struct mark mark = {matcher->first, matcher->frames.count};
    size_t end = matcher->readings.count;
    for (size_t i = mark.first; byte && i < end; i++)
        step(matcher, matcher->readings.items[i], byte);
    if (matcher->readings.count == end) {
        matcher->frames.count = mark.frames;
        return false;
    }
    if (matcher->mark_count == matcher->mark_capacity) {
        matcher->mark_capacity = MAX(2 * matcher->mark_capacity, 64);
        matcher->marks = xrealloc(matcher->marks, matcher->mark_capacity, sizeof mark);
    }
    matcher->marks[matcher->mark_count++] = mark;
    matcher->first = end;
    return true;
}

void matcher_pop(struct matcher *matcher)
{
    struct mark mark = matcher->marks[--matcher->mark_count];
    matcher->readings.count = matcher->first;
    matcher->first = mark.first;
    matcher->frames.count = mark.frames;
}

void matcher_commit(struct matcher *matcher)
{
    struct readings *readings = &matcher->readings;
    readings->count -= matcher->first;
    memmove(readings->items, readings->items + matcher->first,
            readings->count * sizeof *readings->items);
    matcher->first = matcher->mark_count = 0;
}

static size_t count_ended(const struct matcher *matcher)
{
    size_t count = 0;
    for (size_t i = matcher->first; i < matcher->readings.count; i++)
        count += matcher->readings.items[i].phase == END;
    return count;
}

bool matcher_may_end(const struct matcher *matcher)
{
    return count_ended(matcher) > 0;
}

bool matcher_may_go_on(const struct matcher *matcher)
{
    return count_ended(matcher) < matcher->readings.count - matcher->first;
}

static const char *shortest_literal(const struct reading *reading)
{
    const struct literal *literals = reading->node->literals;
    const char *shortest = literals[reading->first].text;
    for (size_t i = reading->first + 1; i <= reading->last; i++)
        if (is_shorter(literals[i].text, shortest))
            shortest = literals[i].text;
    return shortest;
}

/* Appends the shortest rest of the reading's own value. */
static void put_rest(struct buf *out, const struct reading *reading)
{
    const struct node *node = reading->node;
    switch ((enum phase)reading->phase) {
    case END:
        break;
    case LITERAL:
        buf_puts(out, shortest_literal(reading) + reading->at);
        break;
    case CHARACTER:
        for (const char *const *place = spellings[reading->first] + reading->at; *place; place++)
            buf_putc(out, **place);
        buf_putc(out, '"');
        break;
    case STRING_START:
    case STRING:
        buf_puts(out, reading->phase == STRING ? "\"" : "\"\"");
        break;
    case NUMBER_START ... EXPONENT:
        buf_puts(out, reading->phase == POINT_OR_E ? "e0" : "0");
        break;
    case ARRAY_START ... AFTER_ITEM:
        buf_puts(out, reading->phase == ARRAY_START ? "[" : "");
        put_array_end(out, node, reading->count);
        break;
    case KEY:
        buf_puts(out, node->properties[reading->count].key + reading->at);
        buf_puts(out, node->properties[reading->count].node->shortest);
        put_object_end(out, node, reading->count + 1, true);
        break;
    case COLON:
        buf_printf(out, ":%s}", node->additional->shortest);
        break;
    default:
        buf_puts(out, reading->phase == OBJECT_START ? "{" : "");
        put_object_end(out, node, reading->count, reading->phase == AFTER_MEMBER);
    }
}

const char *matcher_ending(struct matcher *matcher)
{
    for (size_t i = matcher->first; i < matcher->readings.count; i++) {
        struct buf text = matcher->other_ending;
        buf_truncate(&text, 0);
        for (const struct reading *reading = &matcher->readings.items[i]; reading->phase != END;
             reading = &matcher->frames.items[reading->frame])
            put_rest(&text, reading);
        bool best = i == matcher->first || is_shorter(buf_text(&text), buf_text(&matcher->ending));
        matcher->other_ending = best ? matcher->ending : text;
        if (best)
            matcher->ending = text;
    }
    return buf_text(&matcher->ending);
}

size_t matcher_string_room(const struct matcher *matcher)
{
    size_t room = 0;
    for (size_t i = matcher->first; i < matcher->readings.count; i++) {
        const struct reading *reading = &matcher->readings.items[i];
        if (reading->phase != STRING ||
            (i > matcher->first && room != reading->node->max_length - reading->count))
            return 0;
        room = reading->node->max_length - reading->count;
    }
    return room;
}
