/* Lets Criterion start under ThreadSanitizer.
 *
 * Criterion maps each test's arena at 0x2000'0000'0000 plus rand_r() times 16 MiB, and the sanitizer
 * reserves nearly all of that range. These values lead to the part that it leaves to programs. */
#include <stdlib.h>

#if defined(__SANITIZE_THREAD__)
#define UNDER_TSAN
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define UNDER_TSAN
#endif
#endif

#if defined(UNDER_TSAN) && defined(__x86_64__)
int rand_r(unsigned *seed)
{
    return 0x350000 + (int)(++*seed % 0x1000);
}
#endif

#ifdef UNDER_TSAN
/* Criterion has threads of its own, so a test that forks would be refused new ones. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
const char *__tsan_default_options(void)
{
    return "die_after_fork=0";
}
#endif
