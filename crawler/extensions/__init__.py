"""Extensions that show a job and write its feeds."""
