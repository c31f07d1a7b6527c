/** @file
 * Watching files and directories for changes. The rules of io.h apply.
 */
#pragma once

#include <weft/io.h>

WEFT__BEGIN_DECLS

/** A set of watches, and the queue of their changes. Close it with weft_close(). */
typedef struct weft_watcher {
    weft_io io; /**< For calls that take any handle. */
} weft_watcher;

/** What happened to a watched file, or to an entry of a watched directory. */
enum weft_change_kind {
    WEFT_CHANGE_CREATED = 1 << 0,    /**< It was created. */
    WEFT_CHANGE_MODIFIED = 1 << 1,   /**< It was written to, or truncated. */
    WEFT_CHANGE_CLOSED = 1 << 2,     /**< One who had it open for writing has closed it. */
    WEFT_CHANGE_ATTRIBUTES = 1 << 3, /**< Its mode, owner, times or count of links changed. */
    WEFT_CHANGE_REMOVED = 1 << 4,    /**< It was removed. */
    WEFT_CHANGE_MOVED_FROM = 1 << 5, /**< It had this name before a rename. */
    WEFT_CHANGE_MOVED_TO = 1 << 6,   /**< It has this name after a rename. */
    WEFT_CHANGE_ANY = (1 << 7) - 1,  /**< As a mask, all of those. */
    /** The watch has ended, since it or its file was removed. This is always reported. */
    WEFT_CHANGE_ENDED = 1 << 30,
    /** The queue overflowed, so look at everything again. This is always reported. */
    WEFT_CHANGE_LOST = 1 << 29,
};

/** One change. */
typedef struct weft_change {
    int watch;         /**< From weft_watcher_add(), or -1 for #WEFT_CHANGE_LOST. */
    unsigned kind;     /**< A ::weft_change_kind. One change may be of several, as a mask. */
    uint32_t rename;   /**< The same for both halves of a rename, and otherwise 0. */
    bool is_directory; /**< Whether the entry is a directory. */
    char name[256];    /**< The entry's name, or empty for the watched file or directory itself. */
} weft_change;

/** Makes a watcher with no watches. Returns 0 or the system's error. Any thread. */
WEFT__API int weft_watcher_open(weft_watcher *watcher);

/** Awaitable: watches a file, or a directory and its entries, for a mask of ::weft_change_kind, and
 * gives the watch's number. It does not descend into directories. A file that is watched already
 * keeps its number, and takes the new mask. Gives `-EINVAL` for an empty or unknown mask, `-ENOSPC`
 * at the user's limit of watches, or the path's error. */
WEFT__AWAITABLE(int, weft_watcher_add,
                ((weft_watcher, watcher), (const char *, path), (unsigned, kinds)));

/** Ends a watch. Returns 0, or `-EINVAL` if it has ended already. Any thread. */
WEFT__API int weft_watcher_remove(weft_watcher watcher, int watch);

/** Awaitable: waits for a change, takes up to `count` in order, and gives how many. Equal changes
 * in a row may merge. Cancelling loses none. A `count` of 0 gives `-EINVAL`, and a second reader
 * gets `-EBUSY`. */
WEFT__AWAITABLE(int, weft_watcher_read,
                ((weft_watcher, watcher), (weft_change *, changes), (size_t, count)));

WEFT__END_DECLS
