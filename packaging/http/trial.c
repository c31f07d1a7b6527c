/* The configuration translates this, to learn whether weft-cc works on the machine. */
#include <weft/plain.h>

async int trial(void)
{
    return await(weft_yield());
}
