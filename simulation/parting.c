/* The step that differs is only the effect, so the polls before it are shown too. */
#include "simulation/parting.h"

#include <inttypes.h>

enum {
    POLLS_SHOWN = 5
};

static const char *describe(enum weft__opcode opcode)
{
    switch (opcode) {
    case WEFT__OP_ACCEPT:
        return "an accept";
    case WEFT__OP_CONNECT:
        return "a connect";
    case WEFT__OP_RECEIVE ... WEFT__OP_RECEIVE_DESCRIPTORS:
        return "a receive";
    case WEFT__OP_SEND ... WEFT__OP_SEND_FILE:
        return "a send";
    case WEFT__OP_READ:
    case WEFT__OP_READ_AT:
        return "a read";
    case WEFT__OP_WRITE:
    case WEFT__OP_WRITE_ALL:
    case WEFT__OP_WRITE_AT:
    case WEFT__OP_WRITE_DURABLY:
        return "a write";
    default:
        return "an I/O call";
    }
}

static void print_step(struct weft__printer *out, const struct simulation *simulation,
                       const struct step *step)
{
    const struct weft__world *world = &simulation->world;

    if (!step) {
        weft__print(out, "    it ended\n");
        return;
    }
    weft__print(out, "    ");
    weft__print_decimal(out, (uint64_t)(step->time - world->first_instant), 9);
    /* The first run may have made a host that the second has not. */
    weft__print(out, " s, host \"%s\": ",
                step->machine < world->machine_count ? world->machines[step->machine]->name : "?");
    if (!step->function) {
        weft__print(out, "%s gave %" PRId64 "\n", describe(step->detail), step->value);
        return;
    }
    weft__print_escaped(out, step->function->name, WEFT__FOR_TEXT);
    weft__print(out, " ran from ");
    weft__print_escaped(out, step->function->file, WEFT__FOR_TEXT);
    weft__print(out, ":%" PRId64 "\n", step->value);
}

void weft__print_parting(struct weft__printer *out, const struct simulation *simulation,
                         const struct transcript *transcript, int result)
{
    size_t matched = transcript->matched, first = matched;

    if (!transcript->has_parted && matched == transcript->count && transcript->is_cut) {
        weft__print(out, "its runs parted after %zu steps, which is as many as are kept\n",
                    matched);
        return;
    }
    for (int polls = 0; first > 0 && polls < POLLS_SHOWN;)
        polls += transcript->steps[--first].function != NULL;
    weft__print(out, "its runs agree for %zu steps, and the last polls among those were\n",
                matched);
    for (; first < matched; first++) {
        if (transcript->steps[first].function)
            print_step(out, simulation, &transcript->steps[first]);
    }
    weft__print(out, "Then in the first run, which gave 0,\n");
    print_step(out, simulation, matched < transcript->count ? &transcript->steps[matched] : NULL);
    weft__print(out, "but in the second, which gave %d,\n", result);
    print_step(out, simulation, transcript->has_parted ? &transcript->instead : NULL);
}
