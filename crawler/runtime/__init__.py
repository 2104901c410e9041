"""A request from lease to commit, and the learner that follows the journal."""
