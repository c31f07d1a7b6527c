/* What meets faults but cannot be a scenario, since it runs outside any runtime or makes its own.
 */
#pragma once

struct errand {
    const char *name;
    int (*run)(void); /* gives 0 or the first error that it met */
};

enum {
    FIRST_HANDLE /* the errand that only opens and closes handles */
};

extern const struct errand errands[];
extern const unsigned errand_count;
