/* Attempting one request outside a batch, on the caller's thread or on the blocking pool. */
#include "io/drivers/posix/reactor.h"

static void attempt_on_pool(struct weft__blocking_call *call)
{
    struct weft__operation *operation =
        weft__operation_of(WEFT__CONTAINER(call, struct weft__request, call));

    operation->result = weft__opcode_info_of(operation)->attempt(operation);
}

static struct weft__request *end_attempt_with_lock(struct weft__request *request, ssize_t result)
{
    struct weft__reactor *reactor = request->reactor;

    weft__reactor_lock(reactor);
    weft__request_end_attempt(request, result);
    return weft__reactor_unlock(reactor);
}

static void report_from_pool(struct weft__blocking_call *call)
{
    struct weft__request *request = WEFT__CONTAINER(call, struct weft__request, call);

    weft__complete(end_attempt_with_lock(request, weft__operation_of(request)->result), NULL);
}

struct weft__request *weft__request_run(struct weft__request *request)
{
    struct weft__operation *operation = weft__operation_of(request);

    weft__count_system_call(&request->reactor->base);
    return end_attempt_with_lock(request, weft__opcode_info_of(operation)->attempt(operation));
}

void weft__request_offload(struct weft__request *request)
{
    static const struct weft__blocking_call_methods methods = {attempt_on_pool, report_from_pool};
    struct weft__shared *shared = &request->reactor->base.backend->registry->shared;

    request->state = WEFT__OFFLOADED;
    request->events_seen = request->side ? request->side->event_count : 0;
    request->call.methods = &methods;

    int status = weft__blocking_submit_call(shared->blocking, &request->call);
    if (status < 0)
        weft__request_fail(request, status);
}
