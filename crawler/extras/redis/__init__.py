"""The store through which several workers share a job."""
