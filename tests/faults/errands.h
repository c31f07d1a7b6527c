/* What meets faults but cannot be a scenario, since it runs outside any runtime. */
#pragma once

struct errand {
    const char *name;
    int (*run)(void); /* gives 0 or the first error that it met */
};

extern const struct errand errands[];
extern const unsigned errand_count;
