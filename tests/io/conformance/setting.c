/* The setting of a case on Linux. `WEFT_BACKEND` chooses the driver. */
#include "io/conformance/setting.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static weft_runtime *home, *foreign;
static char directory[] = "conformance-XXXXXX";

weft_runtime *begin_case(void)
{
    CHECK(mkdtemp(directory));
    CHECK_EQ(chdir(directory), 0);
    home = START_RUNTIME(.workers = 2);
    foreign = START_RUNTIME(.workers = 2, .rescue = WEFT_SWITCH_OFF);
    return home;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

void end_case(void)
{
    weft_runtime_destroy(foreign);
    stop_runtime(home);
    CHECK_EQ(chdir(".."), 0);
    CHECK_EQ(nftw(directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

weft_runtime *foreign_runtime(void)
{
    return foreign;
}

/* All of 127.0.0.0/8 is loopback, and a process id has at most 22 bits. */
weft_address private_address(void)
{
    weft_address address;

    CHECK_EQ(weft_address_ip(&address, "127.64.0.0", 0), 0);
    address.v4.sin_addr.s_addr |= htonl((uint32_t)getpid());
    return address;
}
