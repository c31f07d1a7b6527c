/* Subscriptions and sets. Both merge the repeats of a signal that is still pending. */
#include "io/drivers/simulated/signals.h"

#include "io/drivers/simulated/object.h"

#include <signal.h>

enum {
    LAST_SIGNAL = 64
};

struct subscription {
    struct object object;
    uint64_t wanted, pending;
};

static uint64_t bit_of(int number)
{
    return (uint64_t)1 << (number - 1);
}

static struct subscription *subscription_of(struct object *object)
{
    return WEFT__CONTAINER(object, struct subscription, object);
}

static enum outcome attempt(struct object *object, struct weft__operation *operation)
{
    struct subscription *subscription = subscription_of(object);

    if (operation->opcode != WEFT__OP_SIGNAL)
        return weft__sim_finish(operation, -EINVAL);
    if (!subscription->pending)
        return MUST_WAIT;

    int number = __builtin_ctzll(subscription->pending) + 1;
    subscription->pending &= ~bit_of(number);
    return weft__sim_finish(operation, number);
}

static unsigned readiness(struct object *object)
{
    return subscription_of(object)->pending ? WEFT_READABLE : 0;
}

static const struct object_methods methods = {.attempt = attempt, .readiness = readiness};

static bool can_await(int number, enum weft__opening_kind kind)
{
    bool is_fault = number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL;

    return number >= 1 && number <= LAST_SIGNAL && number != SIGKILL && number != SIGSTOP &&
           !(is_fault && kind == WEFT__OPEN_SUBSCRIPTION);
}

int weft__sim_open_signals(struct weft__machine *machine, weft_io *io,
                           const struct weft__opening *opening)
{
    uint64_t wanted = 0;

    for (size_t i = 0; i < opening->count; i++) {
        if (!can_await(opening->signals[i], opening->kind))
            return -EINVAL;
        wanted |= bit_of(opening->signals[i]);
    }

    struct object *object =
        weft__sim_object_create(machine, sizeof(struct subscription), &methods, 0);
    if (!object)
        return -ENOMEM;
    subscription_of(object)->wanted = wanted;
    if (opening->kind == WEFT__OPEN_SIGNALS)
        machine->blocked_signals |= wanted;
    *io = object->io;
    return 0;
}

static enum signal_effect default_effect(int number)
{
    switch (number) {
    case SIGCHLD:
    case SIGCONT:
    case SIGURG:
    case SIGWINCH:
        return SIGNAL_IS_HARMLESS;
    case SIGSTOP:
    case SIGTSTP:
    case SIGTTIN:
    case SIGTTOU:
        return SIGNAL_STOPS;
    default:
        return SIGNAL_KILLS;
    }
}

enum signal_effect weft__sim_send_signal(struct weft__machine *machine, int number)
{
    if (number < 1 || number > LAST_SIGNAL)
        return SIGNAL_IS_UNKNOWN;

    bool is_taken = machine->blocked_signals & bit_of(number);

    WEFT__LIST_EACH(link, &machine->objects) {
        struct object *object = WEFT__CONTAINER(link, struct object, in_machine);

        if (object->methods == &methods && subscription_of(object)->wanted & bit_of(number)) {
            subscription_of(object)->pending |= bit_of(number);
            weft__sim_mark_changed(object);
            is_taken = true;
        }
    }
    weft__sim_settle(machine->world);
    return is_taken ? SIGNAL_IS_HARMLESS : default_effect(number);
}
