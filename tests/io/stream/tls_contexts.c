/* Certificates from memory, chosen by name and replaced, and what a client must show. */
#include "io/stream/certificates.h"
#include "io/stream/fixtures.h"

#if WEFT_HAVE_OPENSSL
#include <openssl/ssl.h>
#include <pthread.h>

static const struct certificate *authority;
static struct meeting meeting;
static weft_tls_context *client, *server, *other;

#define MEET(host, expected) CHECK_AWAIT(meet_in_memory(&meeting, client, server, host), expected)
#define CHECK_SERVED(host, common_name)                    \
    do {                                                   \
        MEET(host, 0);                                     \
        CHECK_TEXT(peer_of(&meeting.client), common_name); \
    } while (0)

static const char *issue(const char *common_name)
{
    authority = authority ?: certify("authority", NULL, NULL);
    return certify(common_name, "DNS:a.test,DNS:*.a.test,DNS:*.b.a.test,IP:127.0.0.1", authority)
        ->both;
}

/* It lets go of its own reference, so that only the context's is left. */
static void serve(const char *name, const char *certificate, const char *protocols)
{
    weft_tls_context *added;

    CHECK_EQ(weft_tls_server_create(&added, .certificate = certificate, .protocols = protocols), 0);
    CHECK_EQ(weft_tls_context_set(server, name, added), 0);
    weft_tls_context_release(added);
}

ASYNC_TEST(tls_contexts, a_chain_and_its_key_come_from_memory, 0, ())
{
    WEFT_BEGIN;
    {
        const struct certificate *root = certify("root", NULL, NULL);
        const struct certificate *middle = certify("middle", NULL, root);
        const struct certificate *leaf = certify("leaf", "DNS:a.test", middle);
        char chain[2 * sizeof leaf->text];

        stpcpy(stpcpy(chain, leaf->text), middle->text);
        server = SERVER(.certificate = chain, .key = leaf->key);
        other = SERVER(.certificate = leaf->both);
        client = CLIENT(.trust = root->text);
    }
    CHECK_SERVED("a.test", "leaf");
    CHECK_AWAIT(meet_in_memory(&meeting, client, other, "a.test"), -EKEYREJECTED);
    part(&meeting);
    WEFT_RETURN();
}

#define CHECK_REFUSED(reason, ...)                                      \
    do {                                                                \
        CHECK_EQ(weft_tls_server_create(&other, __VA_ARGS__), -EINVAL); \
        CHECK(!other && strstr(weft_tls_create_error(), reason));       \
    } while (0)

Test(tls_contexts, bad_text_is_refused_with_its_reason)
{
    const struct certificate *first = certify("a", NULL, NULL), *second = certify("b", NULL, NULL);
    char cut[2 * sizeof first->text];

    stpcpy(stpcpy(cut, first->text), second->text)[-40] = '\0';
    CHECK_REFUSED("the certificate", .certificate = "");
    CHECK_REFUSED("the certificate", .certificate = cut, .key = first->key);
    CHECK_REFUSED("the key", .certificate = first->text);
    CHECK_REFUSED("mismatch", .certificate = first->text, .key = second->key);
    CHECK_REFUSED("the authorities", .certificate = first->both, .trust = "none");
    CHECK_REFUSED("the authorities", .certificate = first->both, .trust = cut);
    CHECK_REFUSED("both", .certificate = first->both, .certificate_file = "a.pem");
    CHECK_REFUSED("both", .certificate = first->both, .trust = "", .trust_file = "a.pem");
    CHECK_REFUSED("needed", .key = first->key);
    CHECK_REFUSED("unknown", .certificate = first->both, .weft__unused[5] = 1);
}

ASYNC_TEST(tls_contexts, a_name_chooses_the_certificate_and_the_protocols, 0, ())
{
    WEFT_BEGIN;
    server = SERVER(.certificate = issue("default"), .protocols = "http/1.1");
    client = CLIENT(.trust = authority->text, .protocols = "http/1.1,h2");
    serve("WWW.a.test.", issue("exact"), "h2,http/1.1");
    serve("*.a.test", issue("wildcard"), NULL);
    CHECK_SERVED("www.A.test", "exact");
    CHECK_TEXT(weft_tls_server_name(&meeting.server), "www.a.test");
    CHECK_TEXT(weft_tls_protocol(&meeting.server), "h2");
    CHECK_TEXT(weft_tls_protocol(&meeting.client), "h2");
    CHECK_SERVED("mail.a.test", "wildcard");
    CHECK(!weft_tls_protocol(&meeting.client));
    CHECK_SERVED("a.test", "default");
    CHECK_TEXT(weft_tls_protocol(&meeting.client), "http/1.1");
    CHECK_SERVED("two.b.a.test", "default");
    CHECK_SERVED("127.0.0.1", "default");
    CHECK(!weft_tls_server_name(&meeting.server));

    CHECK_EQ(weft_tls_context_set(server, "www.a.test", NULL), 0);
    CHECK_EQ(weft_tls_context_set(server, "www.a.test", NULL), -ENOENT);
    CHECK_EQ(weft_tls_context_set(server, "", server), -EINVAL);
    CHECK_EQ(weft_tls_context_set(server, "w*.a.test", server), -EINVAL);
    CHECK_EQ(weft_tls_context_set(server, "*.", server), -EINVAL);
    CHECK_EQ(weft_tls_context_set(server, "www.a.test", client), -EINVAL);
    CHECK_SERVED("www.a.test", "wildcard");
    part(&meeting);
    WEFT_RETURN();
}

ASYNC_TEST(tls_contexts, a_replacement_spares_open_streams_and_a_failed_one_changes_nothing, 0,
           (struct meeting earlier; char byte;))
{
    WEFT_BEGIN;
    CHECK_EQ(weft_tls_server_create(&server, .certificate = issue("first")), 0);
    client = CLIENT(.trust = authority->text);
    serve(NULL, issue("second"), NULL);
    self->earlier = (struct meeting){0};
    CHECK_AWAIT(meet_in_memory(&self->earlier, client, server, "a.test"), 0);
    CHECK_EQ(weft_tls_server_create(&other, .certificate_file = "missing.pem"), -ENOENT);
    CHECK_SERVED("a.test", "second");
    serve(NULL, issue("third"), NULL);
    CHECK_SERVED("a.test", "third");
    weft_tls_context_release(server);
    CHECK_AWAIT(weft_stream_write(&self->earlier.server, "y", 1), 1);
    CHECK_AWAIT(weft_stream_read(&self->earlier.client, &self->byte, 1), 1);
    CHECK_TEXT(peer_of(&self->earlier.client), "second");
    part(&self->earlier);
    part(&meeting);
    WEFT_RETURN();
}

static atomic_bool has_met_enough;
static atomic_int replacements;

static void *keep_replacing(void *certificate)
{
    for (; !has_met_enough; replacements++)
        serve(replacements % 2 ? "a.test" : NULL, certificate, "h2");
    return NULL;
}

ASYNC_TEST(tls_contexts, another_thread_replaces_certificates_during_handshakes, 1,
           (pthread_t thread; int round;))
{
    WEFT_BEGIN;
    server = SERVER(.certificate = issue("same"), .protocols = "h2");
    client = CLIENT(.trust = authority->text, .protocols = "h2");
    CHECK_EQ(pthread_create(&self->thread, NULL, keep_replacing, (void *)issue("same")), 0);
    for (self->round = 0; self->round < 20 || replacements < 20; self->round++)
        CHECK_SERVED("a.test", "same");
    has_met_enough = true;
    CHECK_EQ(pthread_join(self->thread, NULL), 0);
    part(&meeting);
    WEFT_RETURN();
}

ASYNC_TEST(tls_contexts, a_server_names_its_authorities, 0, ())
{
    WEFT_BEGIN;
    {
        const char *own = issue("own");

        server = SERVER(.certificate = own, .trust = authority->text);
        client = CLIENT(.certificate = own, .trust = authority->text);
    }
    MEET("a.test", 0);
    CHECK_EQ(sk_X509_NAME_num(SSL_get_client_CA_list(weft_tls_native(&meeting.client))), 1);
    CHECK_EQ(weft_tls_context_set(server, "www.a.test", SERVER(.certificate = issue("open"))),
             -EINVAL);
    CHECK_EQ(weft_tls_context_set(client, NULL, CLIENT(.insecure = true)), -EINVAL);
    part(&meeting);
    WEFT_RETURN();
}

static int switch_by_name(SSL *ssl, __attribute__((unused)) int *alert, void *argument)
{
    (void)argument;
    if (strcmp(SSL_get_servername(ssl, TLSEXT_NAMETYPE_host_name), "admin.a.test") == 0)
        SSL_set_SSL_CTX(ssl, weft_tls_context_native(other));
    return SSL_TLSEXT_ERR_OK;
}

static void offer_session(const SSL *ssl, int event, int value)
{
    (void)value;
    if (event == SSL_CB_HANDSHAKE_START && !SSL_get_session(ssl))
        CHECK(SSL_set_session((SSL *)ssl, SSL_CTX_get_app_data(SSL_get_SSL_CTX(ssl))));
}

enum switching {
    BY_WEFT,
    BY_CALLBACK,
    BY_CALLBACK_ALONE /* the program has also taken weft's own callback away */
};

/* The public name takes guests' certificates if `checks_guests`, and the admin's only staff's. */
WEFT_ASYNC(void, guard_admin, ((enum switching, switching), (int, version), (bool, checks_guests)),
           (weft_tls_context * member; SSL_SESSION * session;))
{
    WEFT_BEGIN;
    {
        const struct certificate *staff = certify("staff", NULL, NULL);
        const char *own = issue("own");

        server = SERVER(.certificate = own, .trust = self->checks_guests ? authority->text : NULL);
        other = SERVER(.certificate = own, .trust = staff->text);
        client = CLIENT(.certificate = self->checks_guests ? own : NULL, .trust = authority->text);
        self->member = CLIENT(.certificate = certify("alice", "email:a@a.test", staff)->both,
                              .trust = authority->text, .resume_sessions = true);
    }
    CHECK(SSL_CTX_set_max_proto_version(weft_tls_context_native(server), self->version));
    if (self->switching == BY_WEFT)
        CHECK_EQ(weft_tls_context_set(server, "admin.a.test", other), 0);
    else
        SSL_CTX_set_tlsext_servername_callback(weft_tls_context_native(server), switch_by_name);
    if (self->switching == BY_CALLBACK_ALONE) {
        SSL_CTX_set_cert_cb(weft_tls_context_native(other), NULL, NULL);
    } else {
        CHECK_AWAIT(meet_in_memory(&meeting, self->member, server, "admin.a.test"), 0);
        CHECK_AWAIT(meet_in_memory(&meeting, self->member, server, "admin.a.test"), 0);
        CHECK(weft_tls_is_resumed(&meeting.server));
        CHECK_TEXT(peer_of(&meeting.server), "alice");
    }
    WEFT_AWAIT(meet_in_memory(&meeting, client, server, "admin.a.test"));
    CHECK_EQ(meeting.accepted, self->checks_guests ? -EKEYREJECTED : -EPROTO);

    /* A session from the public name resumes there, and opens no other door. */
    MEET("www.a.test", 0);
    self->session = SSL_SESSION_dup(SSL_get_session(weft_tls_native(&meeting.client)));
    SSL_CTX_set_app_data(weft_tls_context_native(client), self->session);
    SSL_CTX_set_info_callback(weft_tls_context_native(client), offer_session);
    WEFT_AWAIT(meet_in_memory(&meeting, client, server, "admin.a.test"));
    CHECK_EQ(meeting.accepted, self->checks_guests ? -EKEYREJECTED : -EPROTO);
    SSL_SESSION_free(self->session);
    SSL_CTX_set_info_callback(weft_tls_context_native(client), NULL);
    MEET("www.a.test", 0);
    self->session = SSL_SESSION_dup(SSL_get_session(weft_tls_native(&meeting.client)));
    SSL_CTX_set_app_data(weft_tls_context_native(client), self->session);
    SSL_CTX_set_info_callback(weft_tls_context_native(client), offer_session);
    MEET("www.a.test", 0);
    CHECK(weft_tls_is_resumed(&meeting.server));
    SSL_SESSION_free(self->session);
    part(&meeting);
    WEFT_RETURN();
}

static void guard_admin_in_each_setting(enum switching switching)
{
    for (int setting = 0; setting < 4; setting++)
        RUN(guard_admin(switching, setting % 2 ? TLS1_3_VERSION : TLS1_2_VERSION, setting / 2),
            .on_caller_thread = true);
}

Test(tls_contexts, a_name_s_own_authorities_decide_who_gets_in)
{
    guard_admin_in_each_setting(BY_WEFT);
}

Test(tls_contexts, the_program_s_own_switch_does_not_skip_authentication)
{
    guard_admin_in_each_setting(BY_CALLBACK);
}

Test(tls_contexts, nor_does_it_without_weft_s_callback)
{
    guard_admin_in_each_setting(BY_CALLBACK_ALONE);
}

static void send_other_spelling(const SSL *ssl, int event, int value)
{
    (void)value;
    if (event == SSL_CB_HANDSHAKE_START && SSL_in_before(ssl))
        CHECK(SSL_set_tlsext_host_name((SSL *)ssl, "ADMIN.a.test"));
}

/* The program's callback takes that spelling for a public name, where a guest gets a session. */
ASYNC_TEST(tls_contexts, another_spelling_of_a_name_does_not_share_its_sessions, 0,
           (const char *own; int version;))
{
    WEFT_BEGIN;
    self->own = issue("own");
    other = SERVER(.certificate = self->own, .trust = certify("staff", NULL, NULL)->text);
    for (self->version = TLS1_2_VERSION; self->version <= TLS1_3_VERSION; self->version++) {
        server = SERVER(.certificate = self->own, .trust = authority->text);
        client =
            CLIENT(.certificate = self->own, .trust = authority->text, .resume_sessions = true);
        CHECK(SSL_CTX_set_max_proto_version(weft_tls_context_native(server), self->version));
        SSL_CTX_set_tlsext_servername_callback(weft_tls_context_native(server), switch_by_name);
        SSL_CTX_set_info_callback(weft_tls_context_native(client), send_other_spelling);
        MEET("admin.a.test", 0);
        SSL_CTX_set_info_callback(weft_tls_context_native(client), NULL);
        WEFT_AWAIT(meet_in_memory(&meeting, client, server, "admin.a.test"));
        CHECK_EQ(meeting.accepted, -EKEYREJECTED);
    }
    part(&meeting);
    WEFT_RETURN();
}

ASYNC_TEST(tls_contexts, new_authorities_end_the_old_ones_sessions, 0, (const char *own;))
{
    WEFT_BEGIN;
    self->own = issue("own");
    server = SERVER(.certificate = self->own, .trust = authority->text);
    client = CLIENT(.certificate = self->own, .trust = authority->text, .resume_sessions = true);
    MEET("a.test", 0);
    other = SERVER(.certificate = self->own, .trust = certify("new", NULL, NULL)->text);
    CHECK_EQ(weft_tls_context_set(server, NULL, other), 0);
    MEET("a.test", -EKEYREJECTED);
    part(&meeting);
    WEFT_RETURN();
}
#endif
