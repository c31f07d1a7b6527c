/* A program whose counts are known, for the stepper's test. For each line of standard input it runs
 * that many rounds of 8 instructions, of which 2 are locked, and prints how long they seemed to
 * take, and the date by two calls. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

__attribute__((noinline)) static void run_rounds(long rounds)
{
    char bytes[16];
    long word = 0;

    __asm__ volatile("1: lock incq %[word]\n"
                     "xchg %%rax, %[word]\n"
                     "xchg %%rdx, %%rsi\n"
                     "mov %[bytes], %%rdi\n"
                     "mov $16, %%ecx\n"
                     "rep stosb\n"
                     "dec %[rounds]\n"
                     "jnz 1b"
                     : [word] "+m"(word), [rounds] "+r"(rounds)
                     : [bytes] "r"(bytes)
                     : "rax", "rcx", "rdx", "rsi", "rdi", "memory", "cc");
}

static long now_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

int main(void)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (char line[64]; fgets(line, sizeof line, stdin);) {
        long rounds = atol(line), began_ns = now_ns(CLOCK_MONOTONIC);
        run_rounds(rounds);
        long took_ns = now_ns(CLOCK_MONOTONIC) - began_ns;
        printf("ns=%ld date_ns=%ld date=%ld\n", took_ns, now_ns(CLOCK_REALTIME), (long)time(NULL));
    }
    return 0;
}
