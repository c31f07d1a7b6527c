/* The runtime's platform layer, on the simulated machine. */
#pragma once

/* How many CPUs later runtimes will find. They share one cache and one node. */
void platform_set_cpus(unsigned count);
