/* A simulated host that serves HTTP, and a client for it on the host "test". */
#pragma once

#include <weft/plain.h>

#include <weft/http.h>
#include <weft/simulation.h>

/* A failed check aborts. WEFT_SEED then picks one seed for a debugger. */
#define CHECK(condition) check_equal(__FILE__, __LINE__, #condition, (bool)(condition), true)
#define CHECK_EQ(actual, expected) \
    check_equal(__FILE__, __LINE__, #actual, (long long)(actual), (long long)(expected))
void check_equal(const char *file, int line, const char *what, long long actual,
                 long long expected);

enum {
    PATTERN_SIZE = 150000
};

/* The bytes of every body, and of the server's file "data.txt". */
extern char pattern[PATTERN_SIZE];

struct protocol {
    bool is_http2, is_secure;
};

struct cluster {
    struct protocol protocol;
    weft_host *server, *proxy;
    weft_http_client *client;
    weft_notify is_listening;
    /* The handler of /endless records its end here. */
    weft_notify has_endless_ended;
    int endless_result;
};

/* Makes what all the runs share: the pattern, and TLS contexts with an ECDSA certificate. */
void prepare_clusters(void);
void release_clusters(void);

/* Starts the server, and waits until it listens. The caller releases the client. */
async void start_cluster(struct cluster *cluster);

/* Starts the host "proxy", which listens in the clear and forwards to the server over one
 * connection. */
async void start_proxy(struct cluster *cluster);

/* Prepares a request for a path of the server, by way of the proxy once that has been started. */
weft_http_exchange *request(const struct cluster *cluster, const char *method, const char *path);

/* Connects to the server, for a test that speaks the protocol itself. */
async void connect_by_hand(const struct cluster *cluster, weft_stream *stream);

/* Each reads from the stream, and checks what it gets. */
async void expect(weft_stream *stream, const char *expected, size_t size);
async void expect_end(weft_stream *stream);
async void expect_head(weft_stream *stream, const char *start);

/* Reads a response's whole body, and checks it. */
async void expect_body(weft_http_exchange *exchange, const char *expected, size_t size);
/* Checks that a response's body is visibly cut short, and closes the exchange. */
async void expect_cut_body(weft_http_exchange *exchange);

/* These send a GET. The first gives its status, and the others check that it is 200. */
async int status_of(struct cluster *cluster, const char *path);
async weft_http_exchange *begin_download(struct cluster *cluster, const char *path);
async void download_file(struct cluster *cluster);
