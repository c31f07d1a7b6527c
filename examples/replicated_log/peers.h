/* Calling another node: for its vote as a candidate, and with entries as the leader. */
#pragma once

#include "raft.h"

/* Runs until it is cancelled, and connects again after any failure. */
async int keep_calling(struct raft *raft, struct peer *peer, const weft_address *address);
