"""A deal for `--json`."""

from typing import Any

from tfdata_playground.views.replicas.request import Dealt


def deal_data(dealt: Dealt) -> dict[str, Any]:
    """A count that an unfinished epoch cannot give is null."""
    each, complete = dealt.cluster.replicas, dealt.epoch.complete
    replicas = [
        {
            "worker": number // each,
            "examples": int(sizes.sum()),
            "steps": min(len(sizes), dealt.worker_steps[number // each]),
        }
        for number, sizes in enumerate(dealt.sizes)
    ]
    return {
        "policy": dealt.cluster.policy,
        "sharded_by": dealt.used,
        "replicas": replicas,
        "empty_batches": int((dealt.sizes == 0).sum()),
        "seen_twice": dealt.seen_twice if complete else None,
        "never_seen": dealt.never_seen.count if complete else None,
        "complete": complete,
        "caveat": dealt.caveat or None,
    }
