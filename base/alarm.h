/* An alarm that one thread sleeps on. Other threads can change when it rings without waking that
 * thread. */
#pragma once

#include <stdint.h>

struct weft__alarm;

/* Returns 0, or a negative errno with `*alarm` untouched. The new alarm is not set. */
int weft__alarm_create(struct weft__alarm **alarm);
void weft__alarm_destroy(struct weft__alarm *alarm);

/* Any thread: replaces the instant at which the alarm rings by itself. WEFT__NEVER unsets it. */
void weft__alarm_set(struct weft__alarm *alarm, int64_t instant);

/* Any thread: rings the alarm now, and leaves the set instant as it is. */
void weft__alarm_ring(struct weft__alarm *alarm);

/* One thread: sleeps until the alarm has rung since its last wait, or until `deadline`, which may
 * be WEFT__NEVER. May return early. */
void weft__alarm_wait(struct weft__alarm *alarm, int64_t deadline);
