/* Metrics and task dumps as replies, and the table of workers. */
#include "inspect.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

/* A dump of many tasks takes too long for a worker. */
WEFT_BLOCKING(int, dump_tasks, ((FILE *, stream)))
{
    return weft_dump_tasks(weft_runtime_current(), stream);
}

static async int reply_with_report(weft_http_exchange *exchange, bool is_dump,
                                   const char *content_type)
{
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    int status, dumped = 0;

    if (!stream)
        return -ENOMEM;
    defer {
        (void)fclose(stream);
        free(text);
    }
    status = is_dump ? await(weft_offload(dump_tasks(stream), &dumped))
                     : weft_metrics_write(weft_runtime_current(), stream);
    return status < 0 || dumped < 0 ? WEFT_HTTP_ERROR(503)
                                    : weft_http_reply(exchange, 200, content_type, text, length);
}

async int reply_with_metrics(weft_http_exchange *exchange)
{
    return await(reply_with_report(exchange, false, "text/plain; version=0.0.4"));
}

async int reply_with_tasks(weft_http_exchange *exchange)
{
    return await(reply_with_report(exchange, true, "text/plain; charset=utf-8"));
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
