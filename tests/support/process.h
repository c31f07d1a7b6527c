/* Checks that need a process of their own, or change the test's for good. */
#pragma once

/* Checks that `mistake` aborts a process with a message that starts with `call`. */
void check_misuse(void (*mistake)(void), const char *call);

/* Makes a system call fail, as a container's filter would, in this thread and those that it starts
 * afterwards. Skips the test if the kernel cannot. */
void forbid(unsigned call, unsigned error);
