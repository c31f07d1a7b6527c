/* What survives a crash. Each test collects the outcomes of many, and checks that exactly those
 * which POSIX allows are among them. */
#include "simulation/scenario.h"

enum {
    SECTOR = 512,
    CRASHES = 150,
};

static async int sync_path(const char *path)
{
    weft_file file;

    try(await(weft_file_open(&file, path, O_RDONLY)));
    defer
        weft_close(file);
    return await(weft_file_sync(file));
}

static async int put(const char *path, char letter, int sector, int flags)
{
    char data[SECTOR];
    weft_file file;

    memset(data, letter, sizeof data);
    try(await(weft_file_open(&file, path, O_WRONLY | O_CREAT | flags)));
    defer
        weft_close(file);
    try(await(weft_file_write(file, data, SECTOR, (uint64_t)sector * SECTOR)));
    return 0;
}

/* Gives a letter for each sector, or `0` for zeros; or `-` if the file is missing. */
static async int describe(const char *path, char *text)
{
    char data[SECTOR];
    weft_file file;

    text += strlen(text);
    if (await(weft_file_open(&file, path, O_RDONLY)) < 0) {
        *text = '-';
        return 0;
    }
    for (uint64_t at = 0; try(await(weft_file_read(file, data, SECTOR, at))) > 0; at += SECTOR) {
        CHECK(memcmp(data, data + 1, SECTOR - 1) == 0);
        *text++ = data[0] ?: '0';
    }
    return weft_close(file);
}

enum history {
    OVERWRITES,
    APPENDS,
    WRITES_DURABLY,
    WRITES_DURING_SYNC,
    SYNCS_DURING_WRITE,
    SYNCS_DURING_RENAME,
    FAILS_TO_SYNC,
    SYNCS_ONLY_A_NEW_FILE,
    REPLACES_CARELESSLY,
    REPLACES_WITH_CARE,
    MOVES_OUT_AND_REMOVES,
};

static async int write_during_sync(void)
{
    WEFT_HANDLE(int) syncer;
    weft_file file;
    char data[SECTOR];

    memset(data, 'c', sizeof data);
    try(await(put("file", 'b', 0, 0)));
    try(await(weft_file_open(&file, "file", O_RDWR)));
    try(weft_spawn_eager(weft_file_sync(file), &syncer));
    try(await(weft_file_write(file, data, SECTOR, SECTOR)));
    return await(weft_join(&syncer, NULL));
}

static async int sync_during(enum history history)
{
    WEFT_HANDLE(ssize_t) writer;
    WEFT_HANDLE(int) renamer;
    weft_file file;
    char data[SECTOR];

    memset(data, 'c', sizeof data);
    if (history == SYNCS_DURING_RENAME) {
        try(await(weft_file_open(&file, ".", O_RDONLY)));
        try(weft_spawn_eager(weft_path_rename("file", "other", 0), &renamer));
        return await(weft_file_sync(file)) ?: await(weft_join(&renamer, NULL));
    }
    try(await(put("file", 'b', 0, 0)));
    try(await(weft_file_open(&file, "file", O_RDWR)));
    try(weft_spawn_eager(weft_file_write(file, data, SECTOR, SECTOR), &writer));
    return await(weft_file_sync(file)) ?: await(weft_join(&writer, NULL));
}

static async int fail_to_sync(void)
{
    char text[8] = "";

    try(await(put("file", 'b', 0, 0)));
    try(weft_disk_set(weft_host_current(), .errors = 1));
    CHECK_EQ(await(sync_path("file")), -EIO);
    try(weft_disk_set(weft_host_current()));
    try(await(describe("file", text)));
    CHECK(strcmp(text, "ba") == 0);
    return await(sync_path("file"));
}

/* It starts from a saved file of two sectors, "aa". */
static async int make(enum history history)
{
    await(weft_path_unlink("other"));
    await(weft_path_unlink("folder/file"));
    await(weft_directory_create("folder", 0700));
    try(await(put("file", 'a', 0, O_TRUNC)) ?: await(put("file", 'a', 1, 0)));
    try(await(sync_path("file")) ?: await(sync_path("folder")) ?: await(sync_path(".")));
    switch (history) {
    case OVERWRITES:
        return await(put("file", 'b', 0, 0)) ?: await(put("file", 'c', 1, 0));
    case APPENDS:
        return await(put("file", 'b', 2, 0)) ?: await(put("file", 'c', 3, 0));
    case WRITES_DURABLY:
        return await(put("file", 'b', 0, 0)) ?: await(put("file", 'c', 1, 0))
                                             ?: await(put("file", 'd', 1, O_DSYNC));
    case WRITES_DURING_SYNC:
        return await(write_during_sync());
    case SYNCS_DURING_WRITE:
    case SYNCS_DURING_RENAME:
        return await(sync_during(history));
    case FAILS_TO_SYNC:
        return await(fail_to_sync());
    case SYNCS_ONLY_A_NEW_FILE:
        return await(put("other", 'b', 0, 0)) ?: await(sync_path("other"));
    case REPLACES_CARELESSLY:
        return await(put("other", 'b', 0, 0)) ?: await(weft_path_rename("other", "file", 0))
                                              ?: await(sync_path("."));
    case REPLACES_WITH_CARE:
        return await(put("other", 'b', 0, 0)) ?: await(sync_path("other"))
                                              ?: await(weft_path_rename("other", "file", 0));
    default:
        try(await(weft_path_rename("file", "folder/file", 0)) ?: await(sync_path("folder")));
        return await(weft_path_rename("folder/file", "other", 0))
                   ?: await(weft_directory_remove("folder"));
    }
}

static async int describe_all(char *text)
{
    try(await(describe("file", text)));
    strcat(text, "/"); /* NOLINT(clang-analyzer-security.insecureAPI.strcpy): it has room */
    try(await(describe("other", text)));
    return await(weft_path_access("folder/file", F_OK)) == 0 ? await(describe("folder/file", text))
                                                             : 0;
}

/* `expected` ends with NULL. */
static async void check_outcomes(enum history history, const char *const *expected)
{
    weft_host *host = idle_host("node");
    bool is_seen[16] = {false};

    for (int crash = 0; crash < CRASHES; crash++) {
        char text[16] = "";
        int which = 0;

        CHECK_EQ(ON(host, make(history)), 0);
        CHECK_EQ(weft_host_crash(host) ?: weft_host_start(host), 0);
        CHECK_EQ(ON(host, describe_all(text)), 0);
        while (expected[which] && strcmp(expected[which], text) != 0)
            which++;
        if (!expected[which])
            check_failed(__FILE__, __LINE__, text);
        is_seen[which] = true;
    }
    for (int which = 0; expected[which]; which++) {
        if (!is_seen[which])
            check_failed(__FILE__, __LINE__, expected[which]);
    }
}

/* An outcome is "file", then "other", and then what is in the folder. */
#define OUTCOMES(name, history, ...)                               \
    SCENARIO(crashing_disks, name, 1)                              \
    {                                                              \
        static const char *const expected[] = {__VA_ARGS__, NULL}; \
                                                                   \
        await(check_outcomes(history, expected));                  \
    }

OUTCOMES(lose_and_reorder_writes, OVERWRITES, "aa/-", "ba/-", "ac/-", "bc/-")
OUTCOMES(may_keep_a_size_without_its_bytes, APPENDS, "aa/-", "aab/-", "aabc/-", "aa0c/-", "aab0/-",
         "aa00/-")
OUTCOMES(keep_a_durable_write_and_promise_no_other, WRITES_DURABLY, "ad/-", "bd/-")
OUTCOMES(save_only_the_writes_before_a_sync, WRITES_DURING_SYNC, "ba/-", "bc/-")
OUTCOMES(may_lose_a_write_that_a_sync_overtook, SYNCS_DURING_WRITE, "ba/-", "bc/-")
OUTCOMES(may_lose_a_rename_that_a_sync_overtook, SYNCS_DURING_RENAME, "aa/-", "-/aa")
OUTCOMES(may_never_save_the_writes_of_a_failed_sync, FAILS_TO_SYNC, "aa/-", "ba/-")
OUTCOMES(may_lose_the_name_of_a_synced_file, SYNCS_ONLY_A_NEW_FILE, "aa/-", "aa/b")
OUTCOMES(may_keep_a_rename_without_the_contents, REPLACES_CARELESSLY, "/-", "0/-", "b/-")
OUTCOMES(keep_the_old_file_or_the_new, REPLACES_WITH_CARE, "aa/-", "aa/b", "b/-")
OUTCOMES(never_lose_a_saved_file_that_was_moved, MOVES_OUT_AND_REMOVES, "-/-aa", "-/aa")

SCENARIO(crashing_disks, killing_a_program_loses_nothing, 10)
{
    weft_host *host = idle_host("node");
    char text[16] = "";

    CHECK_EQ(ON(host, make(REPLACES_CARELESSLY)), 0);
    CHECK_EQ(weft_host_signal(host, SIGKILL) ?: weft_host_start(host), 0);
    CHECK_EQ(ON(host, describe_all(text)), 0);
    CHECK(strcmp(text, "b/-") == 0);
}

static async int write_two_sectors_durably(void)
{
    char data[2 * SECTOR];
    weft_file file;

    memset(data, 'b', sizeof data);
    try(await(weft_file_open(&file, "file", O_WRONLY)));
    return (int)await(weft_file_write_durably(file, data, sizeof data, 0));
}

SCENARIO(crashing_disks, may_tear_a_write_that_is_underway, 1)
{
    weft_host *host = idle_host("node");
    int torn = 0;

    for (int crash = 0; crash < CRASHES / 3; crash++) {
        char text[16] = "";

        CHECK_EQ(weft_disk_set(host, .min_delay = WEFT_MS(10)), 0);
        CHECK_EQ(ON(host, make(SYNCS_ONLY_A_NEW_FILE)), 0);
        CHECK_EQ(weft_runtime_spawn(weft_host_runtime(host), write_two_sectors_durably(), NULL), 0);
        await(weft_sleep(WEFT_MS(15)));
        CHECK_EQ(weft_host_crash(host) ?: weft_host_start(host), 0);
        CHECK_EQ(ON(host, describe("file", text)), 0);
        torn += text[0] != text[1];
    }
    CHECK(torn > 0);
}
