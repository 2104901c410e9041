"""The links of a job: which are known, which may be fetched, and which goes next."""
