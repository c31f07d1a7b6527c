"""Every workload, case, contestant and target. Nothing here does any work."""

from . import balance, footprint, network, tasks

GROUPS = {
    "tasks": tasks.WORKLOADS,
    "network": network.WORKLOADS,
    "balance": balance.WORKLOADS,
    "footprint": footprint.WORKLOADS,
}
WORKLOADS = {workload.name: workload for group in GROUPS.values() for workload in group}
