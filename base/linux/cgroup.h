/* Finds how many CPUs' worth of time the process's control group grants.
 *
 * Quotas are in whole CPUs, rounded up so that none of the grant is wasted: 1.5 gives 2.
 * Zero means no limit, which is also the answer for anything unreadable. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum weft__cgroup_version {
    WEFT__CGROUP_V1 = 1,
    WEFT__CGROUP_V2,
};

/* The tightest quota of the group and its visible ancestors. `root` goes before every path, and
 * is "" for the real system. */
unsigned weft__cgroup_quota(const char *root);

/* Parses version 2's cpu.max. */
unsigned weft__cgroup_parse_max(const char *text, size_t length);

/* Parses version 1's cpu.cfs_quota_us and cpu.cfs_period_us. */
unsigned weft__cgroup_parse_cfs(const char *quota, size_t quota_length, const char *period,
                                size_t period_length);

/* Finds the group that controls CPU time in /proc/self/cgroup, and writes its path to `group`. */
bool weft__cgroup_parse_membership(const char *text, size_t length,
                                   enum weft__cgroup_version version, char *group, size_t size);

/* Finds a mount that shows `group` in /proc/self/mountinfo, and writes the group's directory.
 * Its first `*mount_length` bytes are the mount point. */
bool weft__cgroup_parse_mounts(const char *text, size_t length, enum weft__cgroup_version version,
                               const char *group, char *directory, size_t size,
                               size_t *mount_length);
