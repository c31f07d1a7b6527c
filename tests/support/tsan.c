/* Lets Criterion start under ThreadSanitizer.
 *
 * Criterion maps each test's arena at 0x2000'0000'0000 plus rand_r() times 16 MiB, and the
 * sanitizer reserves nearly all of that range. These values lead to the part that it leaves to
 * programs. */
#include "support/harness.h"

#include <stdlib.h>

#if UNDER_TSAN && defined(__x86_64__)
int rand_r(unsigned *seed)
{
    return 0x350000 + (int)(++*seed % 0x1000);
}
#endif
