/* A temporary directory that stands in for /sys and /proc. One for each test process. */
#pragma once

#include <criterion/criterion.h>
#include <ftw.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static char tree_root[PATH_MAX / 2];

static inline void tree_create(void)
{
    const char *directory = getenv("TMPDIR");

    snprintf(tree_root, sizeof tree_root, "%s/weft-tree-XXXXXX", directory ? directory : P_tmpdir);
    cr_assert_not_null(mkdtemp(tree_root));
}

static inline int tree_remove_entry(const char *path, const struct stat *status, int type,
                                    struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static inline void tree_remove(void)
{
    nftw(tree_root, tree_remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

/* Writes `contents` to the formatted path, making directories on the way. */
__attribute__((format(printf, 2, 3))) static inline void tree_write(const char *contents,
                                                                    const char *format, ...)
{
    char path[PATH_MAX];
    size_t prefix = (size_t)snprintf(path, sizeof path, "%s/", tree_root);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(path + prefix, sizeof path - prefix, format, arguments);
    va_end(arguments);
    for (char *slash = path + prefix; (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "w");

    cr_assert_not_null(file, "cannot write %s", path);
    fputs(contents, file);
    cr_assert_eq(fclose(file), 0);
}
