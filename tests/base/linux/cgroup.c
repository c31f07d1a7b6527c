/* CPU quotas, from fake control group trees. */
#include "base/linux/cgroup.h"

#include "fake_tree.h"

#define V2_MOUNT "30 24 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw\n"

TestSuite(cgroup, .init = tree_create, .fini = tree_remove);

static unsigned parse_max(const char *text)
{
    return weft__cgroup_parse_max(text, strlen(text));
}

Test(cgroup, a_fraction_of_a_cpu_rounds_up)
{
    cr_assert_eq(parse_max("150000 100000\n"), 2);
    cr_assert_eq(parse_max("200000 100000\n"), 2);
    cr_assert_eq(parse_max("1000 100000\n"), 1);
    cr_assert_eq(parse_max("18446744073709551615 1"), UINT_MAX);
}

Test(cgroup, unlimited_and_malformed_quotas_give_no_limit)
{
    cr_assert_eq(parse_max("max 100000\n"), 0);
    cr_assert_eq(parse_max("100000 0\n"), 0);
    cr_assert_eq(parse_max("100000\n"), 0);
    cr_assert_eq(weft__cgroup_parse_cfs("-1\n", 3, "100000\n", 7), 0);
    cr_assert_eq(weft__cgroup_quota(tree_root), 0);
}

Test(cgroup, the_tightest_ancestor_decides)
{
    tree_write("0::/a/b/c\n", "proc/self/cgroup");
    tree_write(V2_MOUNT, "proc/self/mountinfo");
    tree_write("max 100000\n", "sys/fs/cgroup/a/b/c/cpu.max");
    tree_write("300000 100000\n", "sys/fs/cgroup/a/b/cpu.max");
    tree_write("800000 100000\n", "sys/fs/cgroup/a/cpu.max");
    tree_write("100000 100000\n", "sys/fs/cpu.max");
    cr_assert_eq(weft__cgroup_quota(tree_root), 3);
}

Test(cgroup, version_1_is_found_in_a_container_that_mounts_its_subtree)
{
    tree_write("5:cpuset:/other\n4:cpuacct,cpu:/pods/one\n0::/\n", "proc/self/cgroup");
    tree_write("1 0 0:1 / /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n"
               "2 0 0:2 /pods/on /wrong rw - cgroup cgroup rw,cpuacct,cpu\n"
               "3 0 0:2 /pods/one /cpu\\040time rw - cgroup cgroup rw,cpuacct,cpu\n" V2_MOUNT,
               "proc/self/mountinfo");
    tree_write("250000\n", "cpu time/cpu.cfs_quota_us");
    tree_write("50000\n", "cpu time/cpu.cfs_period_us");
    cr_assert_eq(weft__cgroup_quota(tree_root), 5);
}

Test(cgroup, a_long_mount_table_is_read_to_its_end)
{
    static char table[32768];

    while (strlen(table) < 30000)
        strcat(table, "1 0 0:1 / /mnt rw - tmpfs tmpfs rw\n");
    tree_write(strcat(table, V2_MOUNT), "proc/self/mountinfo");
    tree_write("0::/\n", "proc/self/cgroup");
    tree_write("400000 100000\n", "sys/fs/cgroup/cpu.max");
    cr_assert_eq(weft__cgroup_quota(tree_root), 4);
}

Test(cgroup, a_group_outside_the_namespace_is_not_followed)
{
    tree_write("0::/../other\n", "proc/self/cgroup");
    tree_write(V2_MOUNT, "proc/self/mountinfo");
    tree_write("100000 100000\n", "sys/fs/cgroup/cpu.max");
    cr_assert_eq(weft__cgroup_quota(tree_root), 0);
}

Test(cgroup, paths_that_do_not_fit_are_refused)
{
    char path[18];
    size_t mount_length;

    cr_assert_not(weft__cgroup_parse_membership("0::/abc", 7, WEFT__CGROUP_V2, path, 4));
    cr_assert_not(weft__cgroup_parse_mounts(V2_MOUNT, strlen(V2_MOUNT), WEFT__CGROUP_V2, "/abc",
                                            path, sizeof path, &mount_length));
    cr_assert(weft__cgroup_parse_mounts(V2_MOUNT, strlen(V2_MOUNT), WEFT__CGROUP_V2, "/ab", path,
                                        sizeof path, &mount_length));
    cr_assert_str_eq(path, "/sys/fs/cgroup/ab");
}
