/* What this build of the library is. */
#include <string.h>
#include <weft/version.h>

#define TEXT(number) TEXT_NOW(number)
#define TEXT_NOW(number) #number

const char *weft_version(void)
{
    return TEXT(WEFT_VERSION_MAJOR) "." TEXT(WEFT_VERSION_MINOR) "." TEXT(WEFT_VERSION_PATCH);
}

bool weft_built_with(const char *dependency)
{
    static const struct {
        const char *name;
        bool is_in;
    } known[] = {{"jemalloc", WEFT_HAVE_JEMALLOC},
                 {"libnuma", WEFT_HAVE_NUMA},
                 {"openssl", WEFT_HAVE_OPENSSL}};

    for (size_t i = 0; dependency && i < sizeof known / sizeof *known; i++) {
        if (strcmp(dependency, known[i].name) == 0)
            return known[i].is_in;
    }
    return false;
}
