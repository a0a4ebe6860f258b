"""Times each task of beat's schedule, as a process with a rig's settings. Prints JSON."""

import json
import statistics
import timeit

from quotaportal.startup import start_django

start_django()

from apps.notifications import reminders  # noqa: E402
from apps.reports.fleet import add_up_capacity  # noqa: E402
from quotaportal.celery import PERIODIC, app  # noqa: E402

app.loader.import_default_modules()
tasks = {f"Task {name}, every {seconds:,} s": app.tasks[name] for name, (seconds, _queue) in PERIODIC.items()}
# `remind` skips these on a site with no mail, such as this one.
tasks |= {f"Part of remind: {each.__name__}": each for each in (reminders.remind, reminders.warn_of_high_use)}
tasks["Task add-up, when it does not rest"] = add_up_capacity
print(json.dumps({name: statistics.median(timeit.repeat(task, number=1, repeat=5)) for name, task in tasks.items()}))
