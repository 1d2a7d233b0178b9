from argparse import Namespace

from jobs.commands import config_from, open_inputs
from jobs.supervisor import Supervisor
from summarizer.render.terminal import summary_text
from summarizer.result import Result


def main(arguments: Namespace) -> int:
    config = config_from(arguments)
    supervisor = Supervisor(config, open_inputs(config.job), arguments.json)
    code = supervisor.run()
    counts, path = supervisor.state.counts, supervisor.report.last_result
    if path and not arguments.json and counts.total() - counts["skipped"] == 1:
        print(summary_text(Result.model_validate_json(supervisor.output.read(path))))
    return code
