/* Awaiting signals. */
#include "io/core/control.h"
#include "io/core/perform.h"

#include <stdarg.h>
#include <weft/signals.h>

enum {
    MOST_SIGNALS = 128 /* no system has more */
};

static bool contains(const int *numbers, size_t count, int number)
{
    while (count > 0 && numbers[count - 1] != number)
        count--;
    return count > 0;
}

static int open_as(weft_signals *signals, enum weft__opening_kind kind, va_list arguments)
{
    int numbers[MOST_SIGNALS], number;
    size_t count = 0;

    while ((number = va_arg(arguments, int)) != -1 && count < MOST_SIGNALS) {
        if (!contains(numbers, count, number))
            numbers[count++] = number;
    }
    signals->io = (weft_io){0};
    if (count == 0 || number != -1)
        return -EINVAL;
    return weft__open(&signals->io,
                      &(struct weft__opening){.kind = kind, .signals = numbers, .count = count});
}

int weft__signals_open(weft_signals *signals, ...)
{
    va_list arguments;

    va_start(arguments, signals);

    int status = open_as(signals, WEFT__OPEN_SIGNALS, arguments);
    va_end(arguments);
    return status;
}

int weft__signals_subscribe(weft_signals *signals, ...)
{
    va_list arguments;

    va_start(arguments, signals);

    int status = open_as(signals, WEFT__OPEN_SUBSCRIPTION, arguments);
    va_end(arguments);
    return status;
}

WEFT_ASYNC_DEFINE(int, weft_signals_next, ((weft_signals, signals)),
                  (struct weft__operation operation;))
{
    WEFT_BEGIN;
    WEFT__RETURN_PERFORMED(self->signals.io, .opcode = WEFT__OP_SIGNAL);
}
