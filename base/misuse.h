/* Stopping a program whose next step would corrupt memory. */
#pragma once

/* Prints "call: problem" and aborts. `problem` also names the cure. */
__attribute__((cold, noreturn)) void weft__misuse(const char *call, const char *problem);
