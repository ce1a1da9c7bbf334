"""A worker's jobs and caches."""
