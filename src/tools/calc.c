#include "tools/calc.h"

#include "base/text.h"
#include "base/utf8.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* After the first problem the rest of the text counts as read, so every rule just returns. */
struct parser {
    const char *at;
    int depth;
    bool awaits_and; /* as after "add", where "a hundred and one" may be two numbers */
    bool percentage; /* the last operand ended in a percent sign */
    const char *problem;
};

static double give_up(struct parser *parser, const char *problem)
{
    if (!parser->problem)
        parser->problem = problem;
    parser->at = "";
    return 0;
}

static bool is_letter(char byte)
{
    return byte >= 'a' && byte <= 'z';
}

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static const char *past_space(const char *text)
{
    return text + strspn(text, " \t\n");
}

/* Steps over the first of the phrases, which "|" divides, that stands next. */
static bool take(struct parser *parser, const char *phrases)
{
    while (*phrases) {
        const char *text = past_space(parser->at), *end = phrases + strcspn(phrases, "|");
        for (; phrases < end && *phrases == *text; phrases++)
            text = *text == ' ' ? past_space(text) : text + 1;
        if (phrases == end && !(is_letter(end[-1]) && is_letter(*text))) {
            parser->at = text;
            return true;
        }
        phrases = end + (*end == '|');
    }
    return false;
}

static bool sees(struct parser parser, const char *phrases)
{
    return take(&parser, phrases);
}

/* A comma before exactly three digits groups thousands; before others it is a decimal point. */
static bool take_digits(struct parser *parser, double *value)
{
    const char *at = past_space(parser->at);
    if (!is_digit(at[*at == '.']))
        return false;
    double digits = 0;
    int exponent = 0;
    for (bool fraction = false;; at++) {
        if (is_digit(*at)) {
            digits = digits * 10 + (*at - '0');
            exponent -= fraction;
        } else if ((*at == '.' || *at == ',') && is_digit(at[1]) && !fraction) {
            fraction = *at == '.' || digits == 0 || strspn(at + 1, "0123456789") != 3;
        } else {
            break;
        }
    }
    if (*at == 'e' && is_digit(at[1 + (at[1] == '-' || at[1] == '+')])) {
        char *end;
        long power = strtol(at + 1, &end, 10);
        exponent += (int)CLAMP(power, -999, 999);
        at = end;
    }
    *value = exponent < 0 ? digits / pow(10, -exponent) : digits * pow(10, exponent);
    parser->at = at;
    return true;
}

/* "seven", "twenty one", "forty-two" */
static bool take_small_number(struct parser *parser, double *value)
{
    static const char *const units[] = {"zero",    "one",     "two",       "three",    "four",
                                        "five",    "six",     "seven",     "eight",    "nine",
                                        "ten",     "eleven",  "twelve",    "thirteen", "fourteen",
                                        "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"};
    static const char *const tens[] = {"twenty", "thirty",  "forty",  "fifty",
                                       "sixty",  "seventy", "eighty", "ninety"};
    *value = 0;
    for (size_t i = 0; !*value && i < COUNT(tens); i++)
        *value = take(parser, tens[i]) ? 10.0 * (double)(i + 2) : 0;
    struct parser ahead = *parser;
    ahead.at += *value && *ahead.at == '-' && is_letter(ahead.at[1]);
    for (size_t i = *value > 0; i < (*value ? 10 : COUNT(units)); i++) {
        if (take(&ahead, units[i])) {
            *parser = ahead;
            *value += (double)i;
            return true;
        }
    }
    return *value > 0;
}

/* What follows a scale: "and five" in "a hundred and five". */
static bool take_remainder(struct parser *parser, double *value)
{
    struct parser ahead = *parser;
    bool joined = take(&ahead, "and");
    if (!take_small_number(&ahead, value) ||
        (joined && parser->awaits_and && !strstr(ahead.at, " and ") && !strstr(ahead.at, " to ")))
        return false;
    *parser = ahead;
    return true;
}

static bool take_number(struct parser *parser, double *value)
{
    static const struct {
        const char *name;
        double size;
    } scales[] = {
        {"dozen", 12}, {"hundred", 100}, {"thousand", 1e3}, {"million", 1e6}, {"billion", 1e9}};
    double total = 0, group = 1, more;
    bool found = take_digits(parser, &group) || take_small_number(parser, &group);
    group = found ? group : 1;
    for (size_t i = 0; i < COUNT(scales);) {
        if (!take(parser, scales[i].name)) {
            i++;
            continue;
        }
        found = true;
        group *= scales[i].size;
        if (scales[i].size >= 1e3) {
            /* "a thousand million" */
            total = total < scales[i].size ? total * scales[i].size + group : total + group;
            group = 0;
        }
        if (take_remainder(parser, &more))
            group += more;
        i = 0;
    }
    *value = total + group;
    if (found && take(parser, "point"))
        for (int place = 1; take_small_number(parser, &more); place++)
            *value += more / pow(10, place);
    return found;
}

static double divide(struct parser *parser, double a, double b, bool remainder)
{
    if (b == 0)
        return give_up(parser, "division by zero");
    return remainder ? a - b * floor(a / b) : a / b;
}

static double read_sum(struct parser *parser);
static double read_operand(struct parser *parser);

/* The second half of "subtract A from B" and its like. */
static double read_after(struct parser *parser, const char *link)
{
    return take(parser, link) ? read_sum(parser) : give_up(parser, "a number is missing");
}

/* "add A, B and C" */
static double read_list(struct parser *parser, const char *links, bool multiplies)
{
    bool awaited = parser->awaits_and;
    parser->awaits_and = true;
    double value = read_sum(parser);
    parser->awaits_and = awaited;
    while (take(parser, links))
        value = multiplies ? value * read_sum(parser) : value + read_sum(parser);
    return value;
}

static double read_atom(struct parser *parser)
{
    double value;
    if (take(parser, "(|[")) {
        value = read_sum(parser);
        return take(parser, ")|]") ? value : give_up(parser, "a bracket is not closed");
    }
    if (take(parser, "add up|add|sum of|total of"))
        return read_list(parser, ", and|and|to|,", false);
    if (take(parser, "multiply|product of"))
        return read_list(parser, ", and|and|by|with|,", true);
    if (take(parser, "subtract|take away|take")) {
        value = read_sum(parser);
        return read_after(parser, "from|away from") - value;
    }
    if (take(parser, "divide")) {
        value = read_sum(parser);
        return divide(parser, value, read_after(parser, "by"), false);
    }
    if (take(parser, "difference between|difference of")) {
        value = read_sum(parser);
        return fabs(value - read_after(parser, "and"));
    }
    if (take(parser, "pi|π"))
        return M_PI;
    return take_number(parser, &value) ? value : give_up(parser, "that is not a sum");
}

/* Between two numbers, the sign asks for a remainder. */
static bool take_percent(struct parser *parser)
{
    struct parser ahead = *parser;
    if (take(&ahead, "%") && (sees(ahead, "(") || take_number(&ahead, &(double){0})))
        return false;
    return take(parser, "%|percent|per cent");
}

static double read_power(struct parser *parser)
{
    double value = read_atom(parser);
    for (parser->percentage = false;;) {
        if (take(parser, "squared|²")) {
            value *= value;
        } else if (take(parser, "cubed|³")) {
            value *= value * value;
        } else if (take_percent(parser)) {
            value /= 100;
            parser->percentage = true;
        } else {
            break;
        }
    }
    if (take(parser, "^|**|to the power of|to the power|raised to the power of|raised to"))
        value = pow(value, read_operand(parser));
    return value;
}

static double read_prefixed(struct parser *parser)
{
    static const struct {
        const char *phrases;
        double factor, power;
    } prefixes[] = {
        {"-|−|minus|negative", -1, 1},
        {"+|$|€|£|¥|the|a", 1, 1},
        {"square root of|square root|sqrt of|sqrt|√", 1, 0.5},
        {"square of", 1, 2},
        {"cube of", 1, 3},
        {"half of|half", 0.5, 1},
        {"third of", 1.0 / 3, 1},
        {"quarter of", 0.25, 1},
        {"double of|double|twice", 2, 1},
        {"triple", 3, 1},
    };
    for (size_t i = 0; i < COUNT(prefixes); i++)
        if (take(parser, prefixes[i].phrases))
            return prefixes[i].factor * pow(read_operand(parser), prefixes[i].power);
    return take(parser, "cube root of") ? cbrt(read_operand(parser)) : read_power(parser);
}

/* Every way back into the grammar passes through here. */
static double read_operand(struct parser *parser)
{
    double value = ++parser->depth > CALC_DEPTH_LIMIT ? give_up(parser, "it is nested too deeply")
                                                      : read_prefixed(parser);
    parser->depth--;
    return value;
}

static double read_product(struct parser *parser)
{
    double value = read_operand(parser);
    for (;; parser->percentage = false) {
        if (take(parser, "*|x|×|·|times|multiplied by|of") || sees(*parser, "("))
            value *= read_operand(parser);
        else if (take(parser, "/|÷|divided by|over"))
            value = divide(parser, value, read_operand(parser), false);
        else if (take(parser, "%|modulo|mod"))
            value = divide(parser, value, read_operand(parser), true);
        else
            return value;
    }
}

static double read_sum(struct parser *parser)
{
    double value = read_product(parser);
    for (;;) {
        int sign = take(parser, "+|plus|added to") ? 1 : -take(parser, "-|−|minus|take away");
        if (!sign)
            return value;
        bool of_percentages = parser->percentage;
        double term = read_product(parser);
        /* "80 + 10%" is 88, as on a pocket calculator. */
        value += sign * (parser->percentage && !of_percentages ? value * term : term);
        parser->percentage &= of_percentages;
    }
}

char *calculate(const char *expression, struct error *error)
{
    char *text = utf8_lower(expression);
    struct parser parser = {text};
    take(&parser, "what is|what's|whats|how much is|calculate");
    double value = read_sum(&parser);
    while (take(&parser, "=|?|.|equals|equal"))
        continue;
    if (!is_blank(parser.at))
        give_up(&parser, "that is not a sum");
    if (!isfinite(value))
        give_up(&parser, isnan(value) ? "it has no real answer" : "the number is too big");
    free(text);
    if (parser.problem) {
        fail(error, "%s", parser.problem);
        return NULL;
    }
    /* Whole numbers are exact this far. Adding zero takes the sign off a negative zero. */
    return xprintf(fabs(value) < 0x1p53 && value == floor(value) ? "%.0f" : "%.12g", value + 0.0);
}
