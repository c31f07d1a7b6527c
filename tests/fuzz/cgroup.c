/* The input is two files with a '|' between them. Paths that come out are terminated, and fit. */
#include "target.h"

#include "base/linux/cgroup.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *first = (const char *)data, *bar = memchr(first, '|', size);
    size_t first_size = bar ? (size_t)(bar - first) : size;
    const char *second = bar ? bar + 1 : first;
    size_t second_size = size - (size_t)(second - first);

    weft__cgroup_parse_max(first, size);
    weft__cgroup_parse_cfs(first, first_size, second, second_size);
    for (enum weft__cgroup_version version = WEFT__CGROUP_V1; version <= WEFT__CGROUP_V2;
         version++) {
        char group[24], directory[40];
        size_t mount_length;

        if (!weft__cgroup_parse_membership(first, first_size, version, group, sizeof group))
            strcpy(group, "/");
        HOLDS(strnlen(group, sizeof group) < sizeof group);
        if (weft__cgroup_parse_mounts(second, second_size, version, group, directory,
                                      sizeof directory, &mount_length)) {
            HOLDS(strnlen(directory, sizeof directory) < sizeof directory);
            HOLDS(mount_length <= strlen(directory));
        }
    }
    return 0;
}
