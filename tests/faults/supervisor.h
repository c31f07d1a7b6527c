/* Runs trials in a child process, so that whatever ends it, the trial at fault is named. */
#pragma once

#include <weft/weft.h>

enum verdict {
    PASSED,
    FAILED,
    HUNG
};

/* Runs `trials`, and ends it if one trial takes longer than `patience`. Call it with one thread. */
enum verdict supervise(void (*trials)(void), weft_time patience);

/* Starts a trial. The text is printed if it fails. */
__attribute__((format(printf, 1, 2))) void announce(const char *format, ...);

/* Waits for the runtime's tasks, and lists them if they never end. */
void shut_down(weft_runtime *runtime, weft_shutdown_mode mode);

/* Counts descriptors, but for those of drivers, which come and go with workers. */
int count_open_files(void);
