/* A CPU list's members agree with its count, and a refused list is empty. */
#include "target.h"

#include "base/cpu_list.h"

#include <errno.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct weft__cpu_list list;
    int status = weft__cpu_list_parse(&list, (const char *)data, size);
    unsigned count = 0;

    HOLDS(status == 0 || status == -EINVAL || status == -ERANGE);
    for (int id = -1; (id = weft__cpu_list_next(&list, id)) >= 0; count++)
        HOLDS(id < WEFT__CPU_LIMIT && weft__cpu_list_has(&list, id));
    HOLDS(count == weft__cpu_list_count(&list));
    HOLDS(status == 0 || count == 0);
    return 0;
}
