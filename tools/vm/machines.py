"""The emulated machines, as qemu's arguments. None has a disk or a network card."""

from typing import NamedTuple


class Machine(NamedTuple):
    command: list[str]
    console: str
    own_tests: tuple[str, ...] = ()  # programs that make sense on no other machine


def numa_server() -> list[str]:
    """Gives the machine that tests/numa/machine.h describes."""
    words = ["-machine", "q35", "-cpu", "Westmere", "-m", "3G"]
    # Sockets of unequal size reach every distance with ten CPUs.
    words += ["-smp", "6,sockets=4,cores=2,threads=2,maxcpus=16"]
    for socket in 2, 3:
        for thread in 0, 1:
            place = f"socket-id={socket},core-id=0,thread-id={thread}"
            words += ["-device", f"Westmere-x86_64-cpu,{place}"]
    for node in range(4):
        if node == 2:
            words += ["-numa", f"node,nodeid={node}"]
        else:
            words += ["-object", f"memory-backend-ram,id=memory{node},size=1G"]
            words += ["-numa", f"node,nodeid={node},memdev=memory{node}"]
    for socket, node in enumerate([0, 0, 1, 2]):
        words += ["-numa", f"cpu,node-id={node},socket-id={socket}"]
    distances = {(0, 1): 40, (0, 2): 20, (0, 3): 25, (1, 2): 30, (1, 3): 35, (2, 3): 15}
    for (source, target), distance in distances.items():
        words += ["-numa", f"dist,src={source},dst={target},val={distance}"]
    return words


MACHINES = {
    "amd64": Machine(["qemu-system-x86_64", *numa_server()], "ttyS0", ("tests/numa/numa_machine",)),
    "arm64": Machine(
        ["qemu-system-aarch64", "-machine", "virt", "-cpu", "neoverse-n1", "-smp", "4", "-m", "3G"],
        "ttyAMA0",
    ),
}
