/* The only place where the library prints or ends the process. */
#include "base/misuse.h"

#include <stdio.h>
#include <stdlib.h>

void weft__misuse(const char *call, const char *problem)
{
    (void)fprintf(stderr, "%s: %s\n", call, problem);
    abort();
}
