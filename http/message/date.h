/* HTTP's dates (RFC 9110, section 5.6.7). */
#pragma once

#include <stdbool.h>
#include <time.h>

enum {
    DATE_LENGTH = 29
};

void weft__http_date_write(char text[DATE_LENGTH + 1], time_t instant);
bool weft__http_date_read(const char *text, time_t *instant);

/* Gives the present date. The text is the calling thread's, so it must not cross an await. */
const char *weft__http_date_now(void);
