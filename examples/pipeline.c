/* Counts primes in a pipeline: one task hands out ranges, several count, and one adds up.
 *
 * Small channels give back-pressure. Nobody sends a "stop" message: each stage releases its sender
 * when it ends, and the next drains the channel and follows. So a time limit on the first stage is
 * a graceful stop, in which every range that was handed out is still counted. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/weft.h>

enum {
    COUNTERS = 4,
    RANGE_SIZE = 1000,
    BACKLOG = 8
};

struct range {
    long first, end;
};

struct tally {
    long numbers, primes;
};

static bool is_prime(long number)
{
    for (long divisor = 2; divisor <= number / divisor; divisor++) {
        if (number % divisor == 0)
            return false;
    }
    return number >= 2;
}

WEFT_ASYNC(int, hand_out, ((WEFT_SENDER(struct range), ranges), (long, limit)),
           (struct range next;))
{
    WEFT_BEGIN;
    for (self->next.first = 0; self->next.first < self->limit; self->next.first = self->next.end) {
        self->next.end = self->limit - self->next.first < RANGE_SIZE
                             ? self->limit
                             : self->next.first + RANGE_SIZE;
        WEFT_TRY(weft_channel_send(self->ranges, self->next));
    }
    WEFT_RETURN(0);
}

/* Owns its reference to `tallies`, which closes when the last counter ends. */
WEFT_ASYNC(int, count,
           ((WEFT_RECEIVER(struct range), ranges), (WEFT_SENDER(struct tally), tallies)),
           (struct range range; struct tally tally; int status;))
{
    WEFT_BEGIN;
    WEFT_DEFER {
        weft_channel_release(&self->tallies);
    }
    for (;;) {
        WEFT_AWAIT(self->status, weft_channel_recv(self->ranges, &self->range));
        if (self->status < 0)
            WEFT_RETURN(self->status == -EPIPE ? 0 : self->status);
        self->tally = (struct tally){.numbers = self->range.end - self->range.first};
        for (long number = self->range.first; number < self->range.end; number++)
            self->tally.primes += is_prime(number);
        WEFT_TRY(weft_channel_send(self->tallies, self->tally));
    }
}

WEFT_ASYNC(int, add_up, ((WEFT_RECEIVER(struct tally), tallies), (struct tally *, total)),
           (struct tally batch[BACKLOG]; int taken;))
{
    WEFT_BEGIN;
    do {
        WEFT_AWAIT(self->taken, weft_channel_recv_many(self->tallies, self->batch, BACKLOG));
        for (int i = 0; i < self->taken; i++) {
            self->total->numbers += self->batch[i].numbers;
            self->total->primes += self->batch[i].primes;
        }
    } while (self->taken > 0);
    WEFT_RETURN(self->taken == -EPIPE ? 0 : self->taken);
}

struct pipes {
    WEFT_SENDER(struct range) ranges_in;
    WEFT_RECEIVER(struct range) ranges_out;
    WEFT_SENDER(struct tally) tallies_in;
    WEFT_RECEIVER(struct tally) tallies_out;
};

WEFT_ASYNC(int, run, ((long, limit), (weft_time, time_limit), (struct tally *, total)),
           (struct pipes pipes; WEFT_SCOPE(void) stages; int status;))
{
    struct pipes *pipes = &self->pipes;

    WEFT_BEGIN;
    *pipes = (struct pipes){0};
    /* This runs after the scope has ended, so the stages may borrow the receivers. */
    WEFT_DEFER {
        weft_channel_release(&pipes->ranges_in);
        weft_channel_release(&pipes->ranges_out);
        weft_channel_release(&pipes->tallies_in);
        weft_channel_release(&pipes->tallies_out);
    }
    WEFT_SCOPE_OPEN(self->stages, .cancel_on_error = true, .cancel_on_exit = true);
    WEFT_RETURN_IF_ERROR(weft_channel_create(&pipes->ranges_in, &pipes->ranges_out, BACKLOG));
    WEFT_RETURN_IF_ERROR(weft_channel_create(&pipes->tallies_in, &pipes->tallies_out, BACKLOG));
    WEFT_RETURN_IF_ERROR(weft_scope_spawn(self->stages, add_up(pipes->tallies_out, self->total)));
    for (int i = 0; i < COUNTERS; i++) {
        WEFT_SENDER(struct tally) own = weft_channel_retain(pipes->tallies_in);
        int status = weft_scope_place(self->stages, count(pipes->ranges_out, own));

        if (status < 0) {
            weft_channel_release(&own);
            WEFT_RETURN(status);
        }
    }
    weft_channel_release(&pipes->tallies_in);

    WEFT_AWAIT(self->status,
               weft_timeout(self->time_limit, hand_out(pipes->ranges_in, self->limit)));
    weft_channel_release(&pipes->ranges_in);
    if (self->status == 0 || self->status == -ETIMEDOUT)
        WEFT_AWAIT(self->status, weft_scope_join(self->stages));
    WEFT_RETURN(self->status);
}

static bool read_number(const char *text, long *number)
{
    char *end;

    errno = 0;
    *number = strtol(text, &end, 10);
    return errno == 0 && end != text && *end == '\0' && *number >= 0;
}

int main(int argc, char **argv)
{
    long limit = 1000000, milliseconds = 10000;
    struct tally total = {0};
    int result = 0;

    if (argc > 3 || (argc > 1 && !read_number(argv[1], &limit)) ||
        (argc > 2 && (!read_number(argv[2], &milliseconds) || milliseconds > INT32_MAX))) {
        (void)fprintf(stderr, "usage: pipeline [LIMIT [MILLISECONDS]]\n");
        return 2;
    }

    int status = weft_block_on(NULL, run(limit, WEFT_MS(milliseconds), &total), &result);
    if (status < 0 || result < 0) {
        (void)fprintf(stderr, "pipeline: %s\n", strerror(status < 0 ? -status : -result));
        return 1;
    }
    printf("%ld primes below %ld%s\n", total.primes, total.numbers,
           total.numbers < limit ? " (stopped at the time limit)" : "");
    return 0;
}
