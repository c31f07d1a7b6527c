/* A user's program. */
#include "sum.h"

#include <stdio.h>

int main(void)
{
    long result = 0;

    if (weft_block_on(NULL, sum(40, 2), &result) < 0 || result != 42)
        return 1;
    printf("weft %s: jemalloc %d, libnuma %d, openssl %d\n", weft_version(),
           weft_built_with("jemalloc"), weft_built_with("libnuma"), weft_built_with("openssl"));
    return 0;
}
