/* Reads the environment, unless the program is set-user-ID or has capabilities. */
#include "base/environment.h"

#include <stdlib.h>

const char *weft__environment(const char *name)
{
    return secure_getenv(name);
}
