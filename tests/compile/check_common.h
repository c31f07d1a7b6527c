/* What the samples for weft-check call. They are parsed, and never linked. */
#pragma once

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/weft.h>

struct span {
    char *data;
    int size;
};

#define ASYNC(name)                                                  \
    WEFT_ASYNC(int, name, ((int, number), (struct span *, outside)), \
               (char text[8]; struct span span; WEFT_HANDLE(int) handle; WEFT_SCOPE(void) scope;))

void fill(char *text);
void change(char *text);

WEFT_ASYNC_DECLARE(int, take, ((const void *, pointer)));
WEFT_ASYNC_DECLARE(int, take_span, ((struct span, span)));
WEFT_ASYNC_DECLARE(int, take_number, ((long, number)));
WEFT_BLOCKING_DECLARE(int, job, ((void *, pointer)));

take__call take_through_wrapper(const char *text);

/* Stands for a function of weft's that copies its options into the call. */
take__call weft_sample(const weft_scope_options *options);
