/* Answering clients and other nodes. */
#pragma once

#include "raft.h"

/* Serves a connection until it ends, fails or has long been idle, and closes it. */
async void serve_requests(struct raft *raft, weft_socket socket);
