/* One turn of the transcript, laid out as rows: who spoke in a gutter, and what they said. */
#pragma once

#include "pet/records.h"
#include "ui/draw.h"

enum section_kind { SECTION_MESSAGE, SECTION_DEEDS, SECTION_REPLY, SECTION_REMARK, SECTION_COUNT };

struct section {
    char *text; /* NULL if the turn has no such section */
    const char *label;
    struct style style, label_style;
    struct flow flow;
};

struct passage {
    struct section sections[SECTION_COUNT];
    int gutter;
    int rows; /* with the blank one that comes first */
};

struct passage_look {
    const char *name; /* the pet's; it must outlive the passage */
    uint32_t rgb;     /* of the reply's persona */
    const char *needle;
    int width, frame;
    bool last;
};

struct passage passage_new(const struct turn *turn, const struct passage_look *look);
void passage_free(struct passage *passage);
void passage_draw_row(const struct passage *passage, int row, struct rect rect);

/* A position names a byte of a section. Positions grow down the passage, from zero. */
uint64_t passage_position(enum section_kind section, size_t offset);
uint64_t passage_row_position(const struct passage *passage, int row);
int passage_row_at(const struct passage *passage, uint64_t position);

/* What stands in for a reply that has no text yet. */
const char *waiting_dots(int frame);
