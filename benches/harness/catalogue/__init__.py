"""Every workload, case, contestant and target. Nothing here does any work."""

from . import balance, footprint, groups, network, ordinary, simulation, tasks, web

GROUPS = {
    "tasks": tasks.WORKLOADS,
    "ordinary": ordinary.WORKLOADS,
    "network": network.WORKLOADS,
    "weft-http": web.WORKLOADS,
    "balance": balance.WORKLOADS,
    "groups": groups.WORKLOADS,
    "footprint": footprint.WORKLOADS,
    "simulation": simulation.WORKLOADS,
}
WORKLOADS = {workload.name: workload for group in GROUPS.values() for workload in group}
