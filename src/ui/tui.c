#include "ui/tui.h"
bool tui_is_possible(void)
{
    return false;
}
bool tui_run(struct options *o, const struct strings *w, struct error *e)
{
    (void)o;
    (void)w;
    (void)e;
    return false;
}
