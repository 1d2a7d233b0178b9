"""Running a job again and again: by our own scheduler, or by the system's."""
