/* Opening the files of scenarios. */
#include "faults/scenarios/scratch.h"

#include <sys/mman.h>
#include <unistd.h>

static int adopt(weft_file *file, int descriptor)
{
    CHECK(descriptor >= 0);

    int status = weft_file_adopt(file, descriptor);
    if (status < 0)
        (void)UNFAULTED(close(descriptor));
    return status;
}

int open_scratch_file(weft_file *file)
{
    return adopt(file, memfd_create("scenario", MFD_CLOEXEC));
}

int open_disk_file(weft_file *file)
{
    /* Many systems keep /tmp in memory. */
    int descriptor = UNFAULTED(open("/var/tmp", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600));

    return descriptor < 0 ? open_scratch_file(file) : adopt(file, descriptor);
}
