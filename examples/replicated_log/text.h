/* Parsing the lines of the protocol and of the file, whose fields are parted by one space. Each
 * `take_` function moves `*text` past what it takes, and says whether that was there. */
#pragma once

#include <inttypes.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_RECORD = 1000,
    LONGEST_LINE = LONGEST_RECORD + 100,
};

static inline bool take_field(char **text, size_t length)
{
    char next = (*text)[length];

    if (length == 0 || (next != ' ' && next != '\0'))
        return false;
    *text += length + (next == ' ');
    return true;
}

static inline bool take_word(char **text, const char *word)
{
    return strncmp(*text, word, strlen(word)) == 0 && take_field(text, strlen(word));
}

/* It takes at most 18 digits, so that the sum of two numbers cannot overflow. */
static inline bool take_number(char **text, uint64_t *number)
{
    size_t digits = strspn(*text, "0123456789");

    *number = strtoull(*text, NULL, 10);
    return digits <= 18 && take_field(text, digits);
}

static inline bool is_record(const char *text)
{
    return *text && strlen(text) <= LONGEST_RECORD && !strpbrk(text, "\r\n");
}
