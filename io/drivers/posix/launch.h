/* Making a child, and turning it into a program.
 *
 * posix_spawn can neither change the user, take a controlling terminal nor search another PATH, so
 * the child does its own set-up. It shares its parent's memory until it has loaded the program, so
 * it allocates nothing, takes no lock and has every signal blocked. It reports a failure in that
 * memory, and also through a pipe: a child that changes its user shares none, and nor does one
 * under ThreadSanitizer, Valgrind or an emulator. */
#pragma once

#include <weft/process.h>

struct weft__launch {
    const char *const *arguments;
    const weft_process_options *options;
    char *own_id; /* see weft__process_start */
    /* The child duplicates these in order. Each `from` is close-on-exec and above every `to`,
     * unless it names one of the child's standard descriptors. */
    const weft_child_descriptor *moves;
    size_t move_count;
    int lowest_spare; /* a number above every `to` */
    int terminal;     /* the controlling terminal, or -1 */
};

/* Gives the child's id; or a negative errno, with no child left. */
pid_t weft__launch(const struct weft__launch *launch);
