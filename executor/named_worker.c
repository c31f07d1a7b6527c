/* Finding the worker that a number or a reference names, for task/workers.h. */
#include "executor/spawn.h"
#include "task/workers.h"

int weft__schedule_assign_to(struct weft__context *here, struct weft__task *task, int worker)
{
    struct weft__worker *own = weft__worker_of(here), *home;
    int generation;
    int status = weft__registry_find(own->registry, worker, &home, &generation);

    if (status < 0)
        return status;
    if (!weft__service_pin(&home->service, generation))
        return -ESRCH;
    weft__assign(own, home, task);
    return 0;
}

bool weft__schedule_is_on(struct weft__context *here, int worker)
{
    const struct weft__worker *own = weft__worker_of(here);

    return worker == (int)own->number || worker == weft__worker_reference(own);
}

unsigned weft__schedule_number_of(struct weft__context *context)
{
    return weft__worker_of(context)->number;
}
