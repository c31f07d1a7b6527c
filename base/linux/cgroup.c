/* Follows /proc/self/cgroup and the mount table to the CPU quota files. Keeps no state. */
#include "base/linux/cgroup.h"

#include "base/linux/text_file.h"
#include "base/text.h"

#include <limits.h>
#include <stdlib.h>

static unsigned whole_cpus(struct weft__text quota_text, struct weft__text period_text)
{
    uint64_t quota, period;

    /* "max" and "-1", the two ways to say unlimited, are not numbers here. */
    if (!weft__text_number(weft__text_cut(&quota_text, '\n'), &quota) ||
        !weft__text_number(weft__text_cut(&period_text, '\n'), &period) || !period)
        return 0;
    uint64_t cpus = quota / period + (quota % period != 0);

    return cpus > UINT_MAX ? UINT_MAX : (unsigned)cpus;
}

unsigned weft__cgroup_parse_max(const char *text, size_t length)
{
    struct weft__text rest = {text, length};
    struct weft__text quota = weft__text_cut(&rest, ' ');

    return whole_cpus(quota, rest);
}

unsigned weft__cgroup_parse_cfs(const char *quota, size_t quota_length, const char *period,
                                size_t period_length)
{
    return whole_cpus((struct weft__text){quota, quota_length},
                      (struct weft__text){period, period_length});
}

static bool names_cpu(struct weft__text controllers)
{
    while (controllers.length)
        if (weft__text_equals(weft__text_cut(&controllers, ','), "cpu"))
            return true;
    return false;
}

/* A line is "hierarchy:controllers:path". */
bool weft__cgroup_parse_membership(const char *text, size_t length,
                                   enum weft__cgroup_version version, char *group, size_t size)
{
    for (struct weft__text rest = {text, length}; rest.length;) {
        struct weft__text line = weft__text_cut(&rest, '\n');
        struct weft__text hierarchy = weft__text_cut(&line, ':');
        struct weft__text controllers = weft__text_cut(&line, ':');
        bool wanted = version == WEFT__CGROUP_V1
                          ? names_cpu(controllers)
                          : weft__text_equals(hierarchy, "0") && !controllers.length;

        if (wanted && line.length && line.length < size && line.data[0] == '/') {
            memcpy(group, line.data, line.length);
            group[line.length] = '\0';
            return true;
        }
    }
    return false;
}

static bool is_octal(char digit)
{
    return digit >= '0' && digit <= '7';
}

/* The mount table writes a space as \040. A final slash is dropped, so "/" becomes "". */
static bool unescape_path(struct weft__text field, char *path, size_t size)
{
    size_t used = 0;

    if (!field.length || field.data[0] != '/')
        return false;
    for (size_t i = 0; i < field.length; i++) {
        const char *at = field.data + i;

        if (used + 1 >= size)
            return false;
        if (*at == '\\' && field.length - i > 3 && is_octal(at[1]) && is_octal(at[2]) &&
            is_octal(at[3])) {
            path[used++] = (char)((at[1] - '0') << 6 | (at[2] - '0') << 3 | (at[3] - '0'));
            i += 3;
        } else {
            path[used++] = *at;
        }
    }
    path[used - (path[used - 1] == '/')] = '\0';
    return true;
}

/* `tail` is "options [optional fields] - type source super-options". */
static bool mounts_cpu_controller(struct weft__text tail, enum weft__cgroup_version version)
{
    while (tail.length && !weft__text_equals(weft__text_cut(&tail, ' '), "-"))
        continue;
    struct weft__text type = weft__text_cut(&tail, ' ');

    if (version == WEFT__CGROUP_V2)
        return weft__text_equals(type, "cgroup2");
    weft__text_cut(&tail, ' ');
    return weft__text_equals(type, "cgroup") && names_cpu(tail);
}

/* A container often mounts only its own subtree. Returns the part of `group` below that, or
 * NULL. */
static const char *below_subtree(const char *group, const char *subtree)
{
    size_t length = strlen(subtree);

    if (strncmp(group, subtree, length) || (group[length] && group[length] != '/'))
        return NULL;
    group += length;
    /* A group outside the process's cgroup namespace is shown as "/../name". */
    if (!strcmp(group, "/..") || !strncmp(group, "/../", 4))
        return NULL;
    return strcmp(group, "/") ? group : "";
}

/* A line starts "id parent device subtree mount-point". */
bool weft__cgroup_parse_mounts(const char *text, size_t length, enum weft__cgroup_version version,
                               const char *group, char *directory, size_t size,
                               size_t *mount_length)
{
    for (struct weft__text rest = {text, length}; rest.length;) {
        struct weft__text line = weft__text_cut(&rest, '\n');

        for (int skipped = 0; skipped < 3; skipped++)
            weft__text_cut(&line, ' ');
        struct weft__text subtree = weft__text_cut(&line, ' ');
        struct weft__text mount_point = weft__text_cut(&line, ' ');

        if (!mounts_cpu_controller(line, version) || !unescape_path(subtree, directory, size))
            continue;
        const char *below = below_subtree(group, directory);

        if (!below || !unescape_path(mount_point, directory, size))
            continue;
        *mount_length = strlen(directory);
        if (*mount_length + strlen(below) < size) {
            strcpy(directory + *mount_length, below);
            return true;
        }
    }
    return false;
}

static unsigned read_quota(const char *root, const char *directory,
                           enum weft__cgroup_version version)
{
    size_t length, period_length;
    char *quota, *period = NULL;
    unsigned cpus;

    if (version == WEFT__CGROUP_V2) {
        quota = weft__text_load(&length, "%s%s/cpu.max", root, directory);
        cpus = weft__cgroup_parse_max(quota, length);
    } else {
        quota = weft__text_load(&length, "%s%s/cpu.cfs_quota_us", root, directory);
        period = weft__text_load(&period_length, "%s%s/cpu.cfs_period_us", root, directory);
        cpus = weft__cgroup_parse_cfs(quota, length, period, period_length);
    }
    free(quota);
    free(period);
    return cpus;
}

static unsigned tighter(unsigned a, unsigned b)
{
    return !a || (b && b < a) ? b : a;
}

/* A parent's quota binds its children, so walk up as far as the mount shows. */
static unsigned read_ancestry(const char *root, char *directory, size_t mount_length,
                              enum weft__cgroup_version version)
{
    unsigned cpus = read_quota(root, directory, version);

    for (char *slash; (slash = strrchr(directory + mount_length, '/'));) {
        *slash = '\0';
        cpus = tighter(cpus, read_quota(root, directory, version));
    }
    return cpus;
}

unsigned weft__cgroup_quota(const char *root)
{
    size_t groups_length, mounts_length, mount_length;
    char *groups = weft__text_load(&groups_length, "%s/proc/self/cgroup", root);
    char *mounts = weft__text_load(&mounts_length, "%s/proc/self/mountinfo", root);
    char group[PATH_MAX], directory[PATH_MAX];
    unsigned cpus = 0;

    /* A system may mount both versions, with the CPU controller in either. */
    for (enum weft__cgroup_version version = WEFT__CGROUP_V1; version <= WEFT__CGROUP_V2; version++)
        if (weft__cgroup_parse_membership(groups, groups_length, version, group, sizeof group) &&
            weft__cgroup_parse_mounts(mounts, mounts_length, version, group, directory,
                                      sizeof directory, &mount_length))
            cpus = tighter(cpus, read_ancestry(root, directory, mount_length, version));
    free(groups);
    free(mounts);
    return cpus;
}
