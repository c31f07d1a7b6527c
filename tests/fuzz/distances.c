/* A node's distances never pass the room for them, and more room changes nothing. */
#include "target.h"

#include "base/linux/nodes.h"

#include <errno.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t few[4], many[64];
    int count = weft__nodes_parse_distances((const char *)data, size, few, sizeof few);

    HOLDS(count == -EINVAL || (count >= 0 && count <= (int)sizeof few));
    if (count >= 0) {
        HOLDS(weft__nodes_parse_distances((const char *)data, size, many, sizeof many) == count);
        HOLDS(memcmp(few, many, (size_t)count) == 0);
    }
    return 0;
}
