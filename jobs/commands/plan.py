import asyncio
import json
from argparse import Namespace
from dataclasses import asdict

from jobs.commands import config_from, open_inputs
from jobs.exits import Exit
from jobs.plan import Plan, make_plan
from summarizer.render.phrases import dollars
from summarizer.settings import BUILTIN


def main(arguments: Namespace) -> int:
    config = config_from(arguments)
    plan = asyncio.run(make_plan(config, open_inputs(config.job)))
    print(json.dumps(asdict(plan)) if arguments.json else _table(plan, config.job.model))
    return Exit.STOPPED if not plan.documents else Exit.SOME_FAILED if plan.failed else Exit.DONE


def _table(plan: Plan, model: str) -> str:
    cost = dollars(0 if model == BUILTIN else plan.cost)
    if plan.cost is None and model != BUILTIN:
        cost += "; set input_price and output_price"
    elif plan.cost and plan.max_cost is not None:
        is_over = plan.cost > plan.max_cost
        cost += f", {'so a run stops early at' if is_over else 'within'} max_cost ({dollars(plan.max_cost)})"
    rows = {
        "model": model,
        "budget": plan.budget,
        "documents": f"{plan.documents:,} ({plan.unchanged:,} unchanged); "
        f"{plan.failed:,} more would fail and {plan.skipped:,} be skipped",
        "chunks": f"{plan.chunks:,}, in trees of up to {plan.levels} levels",
        "requests": f"{plan.requests:,} ({plan.stored_replies:,} more stored, {plan.in_batches:,} in batches)",
        "input tokens": f"{plan.input_tokens:,} ({plan.map_input_tokens:,} for the chunks)",
        "output tokens": f"{plan.output_tokens:,}, if replies are as long as asked",
        "cost": cost,
    }
    return "\n".join(f"{name:15}{value}" for name, value in rows.items())
