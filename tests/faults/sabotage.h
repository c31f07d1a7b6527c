/* Deliberately wrong programs, which show that a trial's checks can fail. */
#pragma once

#include <stdbool.h>

bool is_each_sabotage_caught(void);
