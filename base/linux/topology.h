/* Reading a topology from a tree of files, which a test can make up. */
#pragma once

#include "base/cpu_list.h"
#include "base/topology.h"

/* As weft__topology_read, but from the sys and proc trees under `root`, without libnuma. An empty
 * `allowed` stands for every online CPU. */
int weft__topology_read_tree(struct weft__topology *topology, const char *root,
                             const struct weft__cpu_list *allowed);
