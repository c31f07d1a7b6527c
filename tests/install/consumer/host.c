/* Loads, runs and unloads the plug-in twice, and checks that malloc is still the C library's. */
#define _GNU_SOURCE
#include <assert.h>
#include <dlfcn.h>
#include <string.h>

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
    }
    return 0;
}
