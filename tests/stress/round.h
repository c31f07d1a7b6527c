/* One round of stress: a runtime, its programs, and a plain thread that meddles with them. */
#pragma once

#include <weft/weft.h>

/* Draws the runtime's options too, ends it in a random way, and checks that nothing leaked. */
void play_round(uint64_t seed);

/* Runs programs to their end on a runtime that lives on. */
void play_round_on(weft_runtime *runtime, uint64_t seed);
