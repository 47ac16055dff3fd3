"""What a run leaves on disk: results, alarms, pictures and the report."""
