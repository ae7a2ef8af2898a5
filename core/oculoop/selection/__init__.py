"""Patient splits and the active-learning queues."""
