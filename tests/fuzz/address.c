/* An address that parses is formatted as text that parses to the same address. */
#include "target.h"

#include <errno.h>
#include <weft/address.h>

static void check_round_trip(const weft_address *address)
{
    char text[WEFT_ADDRESS_TEXT_SIZE];
    weft_address again;
    int length = weft_address_format(address, text, sizeof text);

    HOLDS(length > 0 && (size_t)length == strlen(text));
    HOLDS(weft_address_parse(&again, text) == 0);
    HOLDS(weft_address_equal(address, &again));

    char *tight = malloc((size_t)length);
    HOLDS(weft_address_format(address, tight, (size_t)length) == -ENOSPC);
    free(tight);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    weft_address address;
    int status = weft_address_parse(&address, text);

    HOLDS(status == 0 || status == -EINVAL || status == -ENAMETOOLONG);
    if (status == 0)
        check_round_trip(&address);
    if (weft_address_ip(&address, text, 80) == 0)
        check_round_trip(&address);
    if (weft_address_unix(&address, text) == 0)
        check_round_trip(&address);
    free(text);
    return 0;
}
