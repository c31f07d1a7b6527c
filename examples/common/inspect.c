/* Metrics and task dumps as replies, and the table of workers. */
#include "inspect.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

struct report {
    FILE *stream; /* writes to `text` */
    char *text;
    size_t length;
};

/* A dump of many tasks takes too long for a worker. */
WEFT_BLOCKING(int, dump_tasks, ((FILE *, stream)))
{
    return weft_dump_tasks(weft_runtime_current(), stream);
}

WEFT_ASYNC(int, reply_with_report,
           ((struct http_connection *, connection), (bool, is_dump), (const char *, content_type)),
           (struct report report; int status, dumped;))
{
    struct report *report = &self->report;

    WEFT_BEGIN;
    if (!(report->stream = open_memstream(&report->text, &report->length)))
        WEFT_RETURN(-ENOMEM);
    WEFT_DEFER {
        (void)fclose(report->stream);
        free(report->text);
    }
    self->dumped = 0;
    if (self->is_dump) {
        WEFT_TRY(http_flush(self->connection));
        WEFT_AWAIT(self->status, weft_offload(dump_tasks(report->stream), &self->dumped));
    } else {
        self->status = weft_metrics_write(weft_runtime_current(), report->stream);
    }
    if (self->status < 0 || self->dumped < 0)
        WEFT_TRY(http_refuse(self->connection, HTTP_STATUS_SERVICE_UNAVAILABLE));
    else
        WEFT_TRY(http_reply(self->connection, HTTP_STATUS_OK, self->content_type, report->text,
                            report->length));
    WEFT_RETURN(0);
}

WEFT_ASYNC_DEFINE(int, reply_with_metrics, ((struct http_connection *, connection)), ())
{
    WEFT_BEGIN;
    WEFT_TRY(reply_with_report(self->connection, false, "text/plain; version=0.0.4"));
    WEFT_RETURN(0);
}

WEFT_ASYNC_DEFINE(int, reply_with_tasks, ((struct http_connection *, connection)), ())
{
    WEFT_BEGIN;
    WEFT_TRY(reply_with_report(self->connection, true, "text/plain; charset=utf-8"));
    WEFT_RETURN(0);
}

void print_workers(const weft_runtime *runtime)
{
    /* Whoever read the start line may have gone, and that is no failure. */
    (void)signal(SIGPIPE, SIG_IGN);
    printf("%-10s %10s %10s %10s %10s %10s %10s\n", "", "polls", "tasks", "steals", "rescues",
           "parks", "syscalls");
    for (unsigned number = 0; number < weft_worker_limit(runtime); number++) {
        weft_worker_metrics worker;
        uint64_t steals = 0;

        if (weft_metrics_of_worker(runtime, number, &worker) < 0)
            continue;
        for (int distance = 0; distance < WEFT_DISTANCES; distance++)
            steals += worker.steals[distance];
        printf("%-6s %-3u %10" PRIu64 " %10" PRIu64 " %10" PRIu64 " %10" PRIu64 " %10" PRIu64
               " %10" PRIu64 "\n",
               worker.is_spare ? "spare" : "worker", number, worker.polls, worker.tasks_finished,
               steals, worker.rescues, worker.parks, worker.system_calls);
    }
}
