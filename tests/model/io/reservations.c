/* A reservation against a close, and against another reader. */
#include "io/core/reservation.h"
#include "io/jobs.h"

#include <criterion/criterion.h>
#include <stdlib.h>

static struct target reserved;
static struct job job, reader;

struct copy {
    struct weft__reservations reservations;
    struct weft__operation step;
    unsigned char byte;
};

/* Reserves the input of `reserved`, and waits for a byte that never comes on `source`. */
WEFT_ASYNC(void, copy_from, ((struct target, source)), (struct copy * copy;))
{
    WEFT_BEGIN;
    self->copy = calloc(1, sizeof *self->copy);
    self->copy->byte = self->source.file->identity;
    weft__operation_init(&self->copy->step, WEFT__OP_RECEIVE, &self->copy->byte, 1);
    job.result = weft__reserve(&self->copy->reservations, reserved.io, WEFT__INPUT);
    if (job.result == 0) {
        WEFT_AWAIT(job.result, weft__perform_reserved(&self->copy->reservations, self->source.io,
                                                      &self->copy->step));
        /* A step on the other handle may use this one's descriptor, as a splice does. */
        MODEL_ASSERT(job.result == -ECANCELED && !reserved.file->is_closed);
    }
    weft__release_reservations(&self->copy->reservations);
    free(self->copy);
    job.has_ended = true;
    WEFT_RETURN();
}

static void reservation_against_close(void)
{
    bool waits_on_it = model_choose(2);

    model_workers_create(MODEL_EPOLL, 1);
    reserved = open_socket_at(0, WEFT__INPUT, DRAINED);
    job = (struct job){0};

    __auto_type call = copy_from(waits_on_it ? reserved : open_socket_at(0, WEFT__INPUT, DRAINED));
    model_worker_spawn(0, &call.weft__head, false);
    model_workers_start();
    MODEL_ASSERT(weft_io_close(reserved.io) == 0);
    model_workers_settle();
    MODEL_ASSERT(met_close(&job) && reserved.file->is_closed);
    model_workers_destroy();
}

/* Whichever comes second gets -EBUSY, even though an idle side first moves to its worker. */
static void reservation_against_another_reader(void)
{
    model_workers_create(MODEL_EPOLL, 2);
    reserved = open_socket_at(0, WEFT__INPUT, DRAINED);
    job = (struct job){0};

    __auto_type call = copy_from(reserved);
    model_worker_spawn(1, &call.weft__head, false);
    START(&reader, 0, reserved, RECEIVE);
    model_workers_start_and_settle();
    MODEL_ASSERT((job.result == -EBUSY) != (reader.result == -EBUSY));
    MODEL_ASSERT(weft_io_close(reserved.io) == 0);
    model_workers_settle();
    MODEL_ASSERT(met_close(&job) != met_close(&reader));
    model_workers_destroy();
}

static const struct model models[] = {
    IO_MODEL(reservation_against_close),
    IO_MODEL(reservation_against_another_reader),
    {0},
};

Test(reservations, keep_the_descriptor_and_the_direction)
{
    cr_assert(model_verify(&(struct model_mutation){.models = models}));
}
