/* Conditional and range requests for a file (RFC 9110, sections 13 and 14). It does no I/O. */
#pragma once

#include "http/message/fields.h"

#include <time.h>

struct file_version {
    const char *tag; /* a strong entity tag, with its quotes */
    time_t modified;
    uint64_t size;
};

struct byte_range {
    uint64_t first, count;
};

/* Gives 200 or 206, and then the part to send; or 304, 412 or 416. */
int weft__http_judge_conditions(const struct text *headers, const char *method,
                                const struct file_version *file, struct byte_range *range);
