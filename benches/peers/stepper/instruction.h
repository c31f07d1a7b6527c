/* Telling apart the few kinds of x86-64 instruction that the stepper cares about. */
#pragma once

#include <stddef.h>

enum {
    LONGEST_INSTRUCTION = 15
};

enum instruction_kind {
    INSTRUCTION_PLAIN,
    INSTRUCTION_LOCKED,   /* It has a lock prefix, or is an xchg with memory, which implies one. */
    INSTRUCTION_REPEATED, /* A string instruction, which traps after each of its rounds. */
    INSTRUCTION_SYSTEM_CALL,
};

enum instruction_kind instruction_classify(const unsigned char *code, size_t size);
