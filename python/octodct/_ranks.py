"""A loader's place among the processes of a distributed job."""

from __future__ import annotations

import torch


def group_size() -> int:
    """Return how many ranks PyTorch's process group has, or 1 if there is none."""
    has_group = torch.distributed.is_available() and torch.distributed.is_initialized()
    return torch.distributed.get_world_size() if has_group else 1


def rank_of(sampler: object) -> int:
    """Return the sampler's rank, or else the process's.

    The sampler's comes first, since processes that hold parts of one model share that rank, and
    need the same batches.
    """
    rank = getattr(sampler, "rank", None)
    if rank is not None:
        return int(rank)
    return torch.distributed.get_rank() if group_size() > 1 else 0


def runs_in_step(sampler: object) -> bool:
    """Return whether other ranks take the other shares of the sampler's epoch, batch for batch."""
    return group_size() > 1 and getattr(sampler, "num_replicas", 1) > 1
