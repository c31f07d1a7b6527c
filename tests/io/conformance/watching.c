/* Watching files and directories. */
#include "io/conformance/steps.h"

#include <string.h>
#include <weft/watcher.h>

/* Takes one change, and checks it. */
#define EXPECT(expected_kind, expected_name)                                \
    do {                                                                    \
        CHECK_AWAIT(weft_watcher_read(self->watcher, &self->change, 1), 1); \
        CHECK_EQ(self->change.kind, expected_kind);                         \
        CHECK_EQ(self->change.watch, self->watch);                          \
        CHECK(strcmp(self->change.name, expected_name) == 0);               \
    } while (0)

#define WATCHING          \
    weft_watcher watcher; \
    weft_change change;   \
    weft_file file;       \
    int watch

CASE(watching, a_directory_reports_each_change_to_its_entries_in_order,
     (WATCHING; uint32_t rename;))
{
    WEFT_BEGIN;
    CHECK_EQ(weft_watcher_open(&self->watcher), 0);
    WEFT_AWAIT(self->watch, weft_watcher_add(self->watcher, ".", WEFT_CHANGE_ANY));
    WEFT_AWAIT(create_sample_file(&self->file, "draft", 1));
    CHECK_AWAIT(weft_file_set_mode(self->file, 0600), 0);
    CHECK_AWAIT(weft_file_close(self->file), 0);
    EXPECT(WEFT_CHANGE_CREATED, "draft");
    EXPECT(WEFT_CHANGE_MODIFIED, "draft");
    EXPECT(WEFT_CHANGE_ATTRIBUTES, "draft");
    EXPECT(WEFT_CHANGE_CLOSED, "draft");
    CHECK_AWAIT(weft_path_rename("draft", "final", 0), 0);
    CHECK_AWAIT(weft_path_unlink("final"), 0);
    CHECK_AWAIT(weft_directory_create("folder", 0700), 0);
    EXPECT(WEFT_CHANGE_MOVED_FROM, "draft");
    self->rename = self->change.rename;
    EXPECT(WEFT_CHANGE_MOVED_TO, "final");
    CHECK(self->rename != 0 && self->change.rename == self->rename);
    EXPECT(WEFT_CHANGE_REMOVED, "final");
    CHECK(!self->change.is_directory);
    EXPECT(WEFT_CHANGE_CREATED, "folder");
    CHECK(self->change.is_directory);
    CHECK_AWAIT(weft_timeout(0, weft_watcher_read(self->watcher, &self->change, 1)), -ETIMEDOUT);
    CHECK_EQ(weft_watcher_remove(self->watcher, self->watch), 0);
    CHECK_EQ(weft_watcher_remove(self->watcher, self->watch), -EINVAL);
    EXPECT(WEFT_CHANGE_ENDED, "");
    WEFT_RETURN();
}

CASE(watching, a_file_reports_only_what_was_asked_for_and_its_end, (WATCHING;))
{
    WEFT_BEGIN;
    CHECK_EQ(weft_watcher_open(&self->watcher), 0);
    WEFT_AWAIT(create_sample_file(&self->file, "file", 1));
    WEFT_AWAIT(self->watch, weft_watcher_add(self->watcher, "file", WEFT_CHANGE_ATTRIBUTES));
    CHECK_AWAIT(
        weft_watcher_add(self->watcher, "./file", WEFT_CHANGE_MODIFIED | WEFT_CHANGE_REMOVED),
        self->watch);
    CHECK_AWAIT(weft_file_set_mode(self->file, 0600), 0);
    CHECK_AWAIT(weft_file_write(self->file, "x", 1, 0), 1);
    CHECK_AWAIT(weft_file_close(self->file), 0);
    CHECK_AWAIT(weft_path_unlink("file"), 0);
    EXPECT(WEFT_CHANGE_MODIFIED, "");
    EXPECT(WEFT_CHANGE_REMOVED, "");
    EXPECT(WEFT_CHANGE_ENDED, "");
    WEFT_RETURN();
}

enum {
    ENTRIES = 60
};

static void name_entry(char name[256], int number)
{
    CHECK(snprintf(name, 256, "%0*d", number % 3 ? 2 : 255 - number % 255, number) < 256);
}

CASE(watching, reads_of_any_count_lose_no_change_whatever_the_names_lengths,
     (WATCHING; weft_change changes[40]; char name[256]; int next, count;))
{
    WEFT_BEGIN;
    CHECK_EQ(weft_watcher_open(&self->watcher), 0);
    WEFT_AWAIT(self->watch, weft_watcher_add(self->watcher, ".", WEFT_CHANGE_CREATED));
    for (self->next = 0; self->next < ENTRIES; self->next++) {
        name_entry(self->name, self->next);
        CHECK_AWAIT(weft_path_symlink("none", self->name), 0);
    }
    for (self->next = 0; self->next < ENTRIES; self->next += self->count) {
        WEFT_AWAIT(self->count,
                   weft_watcher_read(self->watcher, self->changes, 1 + self->next * 7 % 40));
        CHECK(self->count > 0 && self->count <= 1 + self->next * 7 % 40);
        for (int i = 0; i < self->count; i++) {
            name_entry(self->name, self->next + i);
            CHECK(strcmp(self->changes[i].name, self->name) == 0);
        }
    }
    WEFT_RETURN();
}

WEFT_ASYNC(ssize_t, take_kind, ((weft_watcher, watcher)), (weft_change change;))
{
    WEFT_BEGIN;
    WEFT_TRY(weft_watcher_read(self->watcher, &self->change, 1));
    WEFT_RETURN((ssize_t)self->change.kind);
}

CASE(watching, one_reader_waits_until_a_change_or_a_close, (WATCHING; pending reader;))
{
    WEFT_BEGIN;
    CHECK_EQ(weft_watcher_open(&self->watcher), 0);
    CHECK_AWAIT(weft_watcher_add(self->watcher, "none", WEFT_CHANGE_ANY), -ENOENT);
    CHECK_AWAIT(weft_watcher_add(self->watcher, ".", 0), -EINVAL);
    CHECK_AWAIT(weft_watcher_add(self->watcher, ".", WEFT_CHANGE_LOST), -EINVAL);
    CHECK_AWAIT(weft_watcher_read(self->watcher, &self->change, 0), -EINVAL);
    START(take_kind(self->watcher), &self->reader);
    CHECK_AWAIT(take_kind(self->watcher), -EBUSY);
    WEFT_AWAIT(self->watch, weft_watcher_add(self->watcher, ".", WEFT_CHANGE_ANY));
    CHECK_AWAIT(weft_directory_create("folder", 0700), 0);
    CHECK_RESULT(&self->reader, WEFT_CHANGE_CREATED);
    START(take_kind(self->watcher), &self->reader);
    CHECK_EQ(weft_close(self->watcher), 0);
    CHECK_RESULT(&self->reader, -ECANCELED);
    WEFT_RETURN();
}
