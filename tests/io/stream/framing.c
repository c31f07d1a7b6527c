/* Framing, on plain bytes. */
#include "io/stream/framing.h"

#include "support/harness.h"

Test(framing, the_outcome_does_not_depend_on_how_bytes_are_split)
{
    for (unsigned text = 0; text < 729; text++) {
        char data[6];

        for (unsigned i = 0, rest = text; i < sizeof data; i++, rest /= 3)
            data[i] = "a\r\n"[rest % 3];
        for (unsigned kind = 0; kind < 4 * 8 * 2; kind++) {
            struct weft__framing whole = {.rule = kind % 4,
                                          .delimiter = "\r\n\r",
                                          .size = 3,
                                          .limit = kind / 4 % 8,
                                          .allows_unterminated = kind / 32};
            struct weft__framing split = whole;
            ssize_t result = -EAGAIN;

            for (size_t size = 0; size <= sizeof data && result == -EAGAIN; size++)
                result = weft__framing_find(&split, data, size, size == sizeof data);
            CHECK_EQ(result, weft__framing_find(&whole, data, sizeof data, true));
            CHECK(result <= 0 || (split.length == whole.length && whole.length <= whole.limit));
        }
    }
}
