"""Entries for the system's own scheduler."""

import plistlib
import re
import shlex
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import product

from cronsim import CronSim

from jobs.schedule.cron import Cron
from summarizer.errors import UsageError

_WEEKDAYS = ("Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat")
_SIZES = {"Month": 12, "Day": 31, "Weekday": 7, "Hour": 24, "Minute": 60}


def system_entry(
    system: str, cron: Cron, command: Sequence[str], folder: str, name: str, is_local: bool
) -> str:
    """`is_local` says that the schedule's zone is the machine's."""
    if re.search(r"[\x00-\x1f\x7f]", "".join([*command, folder])):
        raise UsageError("a path or a setting holds a line break or control code; put it in config.yaml")
    rules = list(_rules(cron))
    if system == "systemd":
        return _systemd(rules, str(cron.zone), command, folder, name)
    if system == "launchd":
        if not is_local:
            raise UsageError(
                "launchd knows only the machine's time zone; leave timezone out, or use `schedule`"
            )
        times = [dict(zip(rule, values, strict=True)) for rule in rules for values in product(*rule.values())]
        job = {"Label": name, "ProgramArguments": list(command), "WorkingDirectory": folder}
        return plistlib.dumps(job | {"StartCalendarInterval": times}).decode()
    # cron takes a bare % for a line end, even inside quotes.
    line = f"{cron.expression} cd {shlex.quote(folder)} && {shlex.join(command)}".replace("%", "\\%")
    zone = f"# Debian's and macOS's cron ignore CRON_TZ, and use the machine's zone.\nCRON_TZ={cron.zone}\n"
    return f"{'' if is_local else zone}{line}\n"


def _rules(cron: Cron) -> Iterator[dict[str, list[int]]]:
    """The fields that are restricted. With both kinds of day restricted, cron takes either: two rules."""
    if re.search(r"#|\dl|(?:^|[ ,])lw?(?:[ ,]|$)", cron.expression):
        raise UsageError("system schedulers have no L or #; use `summarizer schedule` itself")
    parsed = CronSim(cron.expression, datetime.now())
    weekdays = {day % 7 for day in parsed.weekdays if isinstance(day, int)}
    fields = zip(_SIZES, (parsed.months, parsed.days, weekdays, parsed.hours, parsed.minutes), strict=True)
    rule = {name: sorted(values) for name, values in fields if len(values) < _SIZES[name]}
    for left_out in (None,) if parsed.day_and else ("Day", "Weekday"):
        yield {name: values for name, values in rule.items() if name != left_out}


def _systemd(
    rules: list[dict[str, list[int]]], zone: str, command: Sequence[str], folder: str, name: str
) -> str:
    def calendar(rule: dict[str, list[int]]) -> str:
        month, day, _, hour, minute = (
            ",".join(f"{n:02}" for n in rule.get(field, [])) or "*" for field in _SIZES
        )
        weekdays = ",".join(_WEEKDAYS[n] for n in rule.get("Weekday", []))
        return "OnCalendar=" + f"{weekdays} *-{month}-{day} {hour}:{minute}:00 {zone}\n".lstrip()

    program, *arguments = (
        '"' + re.sub(r'["\\]', r"\\\g<0>", word).replace("%", "%%") + '"' for word in command
    )
    return (
        f"# {name}.service\n[Unit]\nDescription=Summarize reports\n\n[Service]\nType=oneshot\n"
        f"WorkingDirectory={folder.replace('%', '%%')}\nExecStart={program} {' '.join(arguments).replace('$', '$$')}\n"
        "SuccessExitStatus=4\n\n"
        f"# {name}.timer\n[Unit]\nDescription=Summarize reports on a schedule\n\n[Timer]\n"
        f"{''.join(map(calendar, rules))}Persistent=true\n\n[Install]\nWantedBy=timers.target\n"
    )
