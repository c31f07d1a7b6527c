/* Random calls on paths and files give the same results on a simulated disk as on a real one. */
#include "simulation/scenario.h"

#include "base/random.h"

#include <ftw.h>
#include <unistd.h>

enum {
    CALLS = 400,
    SEQUENCES = 5,
};

struct outcome {
    int call;
    const char *path, *other;
    int64_t result;
};

static const char *draw_path(struct weft__random *random)
{
    static const char *const paths[] = {"a",   "b",   "c",     "a",      "b",   "a/x", "a/y",
                                        "b/x", "b/y", "a/x/z", "a/../c", "./b", "a//x"};

    return paths[weft__random_below(random, sizeof paths / sizeof *paths)];
}

static int64_t summary_of(int result, const struct stat *status)
{
    if (result < 0 || S_ISDIR(status->st_mode))
        return result;
    return (status->st_size * 16 + (int64_t)status->st_nlink) * 2 + S_ISLNK(status->st_mode);
}

/* Gives a hash of what it reads back. */
static async int64_t use_file(const char *path, unsigned choice)
{
    static const int flags[] = {0, O_CREAT, O_CREAT | O_EXCL, O_TRUNC, O_APPEND, O_NOFOLLOW};
    char data[64];
    int64_t hash = 0;
    weft_file file;

    try(await(weft_file_open(&file, path, O_RDWR | flags[choice % 6])));
    defer
        weft_close(file);
    if (choice / 6 % 4 == 0)
        try(await(weft_file_truncate(file, choice % 40)));
    else
        try(await(weft_file_write(file, path, strlen(path), choice % 30)));
    for (ssize_t size = try(await(weft_file_read(file, data, sizeof data, 0))); size-- > 0;)
        hash = (hash * 31 + data[size] + 1) % 1000003;
    return hash;
}

static async int count_names(const char *path)
{
    weft_directory_entry entries[8];
    weft_file directory;

    try(await(weft_file_open(&directory, path, O_RDONLY | O_DIRECTORY)));
    defer
        weft_close(directory);
    return await(weft_directory_read(directory, entries, 8));
}

static async int64_t make_call(const struct outcome *call, unsigned choice)
{
    struct stat status;

    switch (call->call) {
    case 0:
        return await(weft_directory_create(call->path, 0700));
    case 1:
        return await(weft_directory_remove(call->path));
    case 2:
        return await(weft_path_unlink(call->path));
    case 3:
        return await(weft_path_rename(call->path, call->other, choice % 2));
    case 4:
        return await(weft_path_link(call->path, call->other));
    case 5:
        /* A link that led upwards could leave the test's directory. */
        return await(weft_path_symlink(choice % 2 ? "b" : "x", call->path));
    case 6:
        return summary_of(
            await(weft_path_stat(call->path, &status, choice % 2 ? AT_SYMLINK_NOFOLLOW : 0)),
            &status);
    case 7:
        return await(count_names(call->path));
    default:
        return await(use_file(call->path, choice));
    }
}

static async void play(uint64_t seed, struct outcome *outcomes)
{
    struct weft__random random = {seed};

    for (struct outcome *call = outcomes; call < outcomes + CALLS; call++) {
        call->call = (int)weft__random_below(&random, 11);
        call->path = draw_path(&random);
        call->other = draw_path(&random);
        call->result = await(make_call(call, weft__random_below(&random, 1000)));
    }
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static void compare(uint64_t seed)
{
    static struct outcome real[CALLS], simulated[CALLS];
    char directory[] = "real-disk-XXXXXX";
    weft_runtime *runtime;

    cr_assert(mkdtemp(directory) && chdir(directory) == 0);
    RUN(play(seed, real), .workers = 1);
    cr_assert(chdir("..") == 0 && nftw(directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0);
    cr_assert_eq(weft_simulation_create(&runtime, seed), 0);
    cr_assert_eq(weft_block_on(runtime, play(seed, simulated), NULL), 0);
    weft_runtime_destroy(runtime);
    for (int i = 0; i < CALLS; i++)
        cr_assert_eq(simulated[i].result, real[i].result,
                     "seed %d: call %d on %s and %s gave %lld, not %lld", (int)seed, real[i].call,
                     real[i].path, real[i].other, (long long)simulated[i].result,
                     (long long)real[i].result);
}

Test(real_disks, give_the_same_results)
{
    uint64_t sequences = strtoull(getenv("WEFT_TEST_SEQUENCES") ?: "0", NULL, 10) ?: SEQUENCES;

    for (uint64_t seed = 1; seed <= sequences; seed++)
        compare(seed);
}
