/* One connection's state, which only its task touches. */
#pragma once

#include "shards.h"

enum {
    MOST_SUBSCRIPTIONS = 1024,
    MOST_UNREAD_MESSAGES = 4096,
};

struct bytes {
    char *data;
    size_t length, capacity;
};

struct client {
    weft_socket socket;
    struct bytes input, output;
    size_t parsed; /* how much of the input */
    struct batch batch;
    bool is_leaving; /* after the batch's replies */

    /* A BLPOP, which starts after the batch. */
    struct blob *pop_keys;
    weft_time pop_deadline;

    struct blob *subscriptions;
    int64_t subscription_count;
    WEFT_SENDER(struct delivery) publisher;
    WEFT_RECEIVER(struct delivery) messages;
};

/* Adds an operation, from designated initialisers, to the batch. */
#define ADD(client, ...) batch_add(&(client)->batch, (struct operation){__VA_ARGS__})

/* Adds an action on each of a list of keys. */
void add_for_each(struct client *client, enum action action, struct blob *keys,
                  WEFT_SENDER(struct delivery) listener);

/* Adds a reply that begins with the line `start`, and takes over the delivery's blobs. */
void add_delivery(struct client *client, const char *start, struct delivery delivery);

/* Adds the operations of a request that is not empty to the batch. */
void plan_command(struct client *client, const struct request *request);

/* Applies the batch, sends its replies and empties it. */
async int answer(struct client *client);

/* Gives 0 after more input, or -EPIPE at its end. */
async int read_more(struct client *client);

/* Waits for an element of one of `pop_keys`, and replies. */
async int wait_and_pop(struct client *client);

/* Serves a connection until it ends. The socket stays the caller's. */
async int serve_client(weft_socket socket);
