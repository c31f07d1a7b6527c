/* Preloaded into a server to count its allocator calls.
 * The count is the first 8 bytes of the file that BENCH_ALLOCATIONS names, mapped shared, so the
 * harness reads it without disturbing the server. Any thread may add to it. */
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static _Atomic uint64_t before_start, *calls = &before_start;

__attribute__((constructor)) static void map_counter(void)
{
    const char *path = getenv("BENCH_ALLOCATIONS");
    if (!path)
        return;
    int fd = open(path, O_RDWR);
    void *shared = mmap(NULL, sizeof *calls, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (shared == MAP_FAILED)
        err(1, "%s", path);
    close(fd);
    calls = shared;
}

#define COUNTED(type, name, parameters, arguments)                 \
    type name parameters                                           \
    {                                                              \
        static void *_Atomic next;                                 \
        if (!next)                                                 \
            next = dlsym(RTLD_NEXT, #name);                        \
        atomic_fetch_add_explicit(calls, 1, memory_order_relaxed); \
        return ((type(*) parameters)next)arguments;                \
    }

/* clang-format off */
COUNTED(void *, malloc, (size_t size), (size))
COUNTED(void *, calloc, (size_t count, size_t size), (count, size))
COUNTED(void *, realloc, (void *old, size_t size), (old, size))
COUNTED(void *, aligned_alloc, (size_t align, size_t size), (align, size))
COUNTED(void *, memalign, (size_t align, size_t size), (align, size))
COUNTED(int, posix_memalign, (void **out, size_t align, size_t size), (out, align, size))
COUNTED(void *, mallocx, (size_t size, int flags), (size, flags))
/* An allocator that is linked in or opened privately still has to get its pages here. */
COUNTED(void *, mmap, (void *at, size_t size, int access, int flags, int fd, off_t offset),
        (at, size, access, flags, fd, offset))
/* clang-format on */
