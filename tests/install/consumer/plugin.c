/* A plug-in that brings weft into a host that knows nothing of it. */
#include "sum.h"

#include <unistd.h>

/* Nobody reaps the child, so the job's thread outlives its runtime. */
WEFT_BLOCKING(int, leave_child, ())
{
    if (fork() == 0)
        _exit(0);
    return 0;
}

long plugin_answer(void)
{
    long result = 0;
    weft_tls_context *context;

    if (weft_tls_client_create(&context, .insecure = true) == 0)
        weft_tls_context_release(context);
    return weft_block_on(NULL, weft_offload(leave_child(), NULL), NULL) < 0 ||
                   weft_block_on(NULL, sum(40, 2), &result) < 0
               ? -1
               : result;
}
