"""Running a user's command with its model calls pointed at litmus, to record or to replay."""
