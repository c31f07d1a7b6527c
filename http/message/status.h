/* The words for status codes. */
#pragma once

/* Gives the reason phrase, which is empty for a code that has none. */
const char *weft__http_reason(int status);
