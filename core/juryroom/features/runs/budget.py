"""Goes once the wording probes import this from `jobs`."""

from juryroom.jobs.budget import Budget as Budget
