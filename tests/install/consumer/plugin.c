/* A plug-in that brings weft into a host that knows nothing of it. */
#include "sum.h"

long plugin_answer(void)
{
    long result = 0;

    return weft_block_on(NULL, sum(40, 2), &result) < 0 ? -1 : result;
}
