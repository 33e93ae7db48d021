"""The Celery worker, which runs the steps in the job table."""
