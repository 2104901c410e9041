"""What the commands do: set up a job, train, judge, replay, rejudge and recrawl."""
