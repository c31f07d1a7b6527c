/* Loads, runs and unloads the plug-in twice, and checks that malloc is still the C library's and
 * that nothing is left to run the plug-in's code. */
#define _GNU_SOURCE
#include <assert.h>
#include <dlfcn.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The kernel may list a thread for a moment after it has been joined. */
static void await_being_alone(void)
{
    enum {
        OWN_LINKS = 2
    };
    struct stat tasks;

    for (alarm(60); stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink > OWN_LINKS + 1;)
        usleep(1000);
}

static void use_openssl(void)
{
    void *openssl = dlopen("libssl.so.3", RTLD_NOW);

    if (!openssl)
        return;

    void *(*method)(void) = (void *(*)(void))dlsym(openssl, "TLS_method");
    void *(*create)(void *) = (void *(*)(void *))dlsym(openssl, "SSL_CTX_new");
    void (*destroy)(void *) = (void (*)(void *))dlsym(openssl, "SSL_CTX_free");
    destroy(create(method()));
}

int main(void)
{
    for (int round = 0; round < 2; round++) {
        void *plugin = dlopen("./plugin.so", RTLD_NOW | RTLD_GLOBAL);
        assert(plugin);

        long (*answer)(void) = (long (*)(void))dlsym(plugin, "plugin_answer");
        assert(answer() == 42);

        Dl_info provider;
        assert(dladdr(dlsym(plugin, "malloc"), &provider));
        assert(strstr(provider.dli_fname, "/libc.so"));
        assert(!dlsym(RTLD_DEFAULT, "mallctl"));
        assert(dlclose(plugin) == 0);
        await_being_alone();
        use_openssl();
    }
    return 0;
}
