/* The process's environment variables. */
#pragma once

/* Returns the variable's value, or NULL if it is unset or if the process has more privileges than
 * whoever could set it. */
const char *weft__environment(const char *name);
