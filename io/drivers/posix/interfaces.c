/* getifaddrs gives one entry for each interface's link, and one for each of its addresses. This
 * joins the two. */
#include "io/drivers/posix/interfaces.h"

#include "io/drivers/posix/names.h"

#include <ifaddrs.h>
#include <netpacket/packet.h>
#include <stdio.h>
#include <string.h>

static int family_of(const struct ifaddrs *entry)
{
    return entry->ifa_addr ? entry->ifa_addr->sa_family : AF_UNSPEC;
}

static bool is_ip(const struct ifaddrs *entry)
{
    return family_of(entry) == AF_INET || family_of(entry) == AF_INET6;
}

/* An IPv4 address may have a label, such as eth0:1, in place of its interface's name. */
static bool belongs_to(const struct ifaddrs *entry, const struct ifaddrs *link)
{
    size_t length = strcspn(entry->ifa_name, ":");

    return strncmp(entry->ifa_name, link->ifa_name, length) == 0 && !link->ifa_name[length];
}

static bool has_address(const struct ifaddrs *list, const struct ifaddrs *link)
{
    while (list && !(is_ip(list) && belongs_to(list, link)))
        list = list->ifa_next;
    return list;
}

static void describe_address(const struct ifaddrs *entry, weft_interface *interface)
{
    bool is_v4 = family_of(entry) == AF_INET;
    weft_address mask = {0};

    interface->address.length = is_v4 ? sizeof mask.v4 : sizeof mask.v6;
    memcpy(&interface->address.un, entry->ifa_addr, interface->address.length);
    if (entry->ifa_netmask)
        memcpy(&mask.un, entry->ifa_netmask, interface->address.length);
    if (is_v4)
        interface->prefix_length = (uint8_t)__builtin_popcount(mask.v4.sin_addr.s_addr);
    for (size_t i = 0; !is_v4 && i < sizeof mask.v6.sin6_addr; i++)
        interface->prefix_length += (uint8_t)__builtin_popcount(mask.v6.sin6_addr.s6_addr[i]);
}

/* Returns 0 or a negative errno. */
static int describe_link(const struct ifaddrs *list, const struct ifaddrs *entry,
                         weft_interface *interface)
{
    while (list && !(family_of(list) == AF_PACKET && belongs_to(entry, list)))
        list = list->ifa_next;
    /* A link with no hardware address, such as a tunnel, comes without its index too. */
    if (!list) {
        int index = weft__find_interface(entry->ifa_name);

        interface->index = index < 0 ? 0 : (unsigned)index;
        return index < 0 && index != -ENODEV ? index : 0;
    }

    const struct sockaddr_ll *link = (const void *)list->ifa_addr;
    interface->index = (unsigned)link->sll_ifindex;
    if (link->sll_halen <= sizeof interface->hardware) {
        interface->hardware_length = link->sll_halen;
        memcpy(interface->hardware, link->sll_addr, link->sll_halen);
    }
    return 0;
}

ssize_t weft__attempt_list_interfaces(struct weft__operation *operation)
{
    struct ifaddrs *list;
    size_t count = 0;
    int status = 0;

    if (getifaddrs(&list) < 0)
        return -errno;
    for (const struct ifaddrs *entry = list; entry && status == 0; entry = entry->ifa_next) {
        if ((!is_ip(entry) && has_address(list, entry)) || count++ >= operation->interfaces.count)
            continue;

        weft_interface *interface = &operation->interfaces.list[count - 1];
        *interface = (weft_interface){.flags = entry->ifa_flags};
        (void)snprintf(interface->name, sizeof interface->name, "%s", entry->ifa_name);
        if (is_ip(entry))
            describe_address(entry, interface);
        status = describe_link(list, entry, interface);
    }
    freeifaddrs(list);
    return status ?: (ssize_t)count;
}
