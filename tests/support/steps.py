"""The job table, as tests of the worker see it."""

import sqlalchemy as sa

from sigatlas_app.store.models import Leftover, Step


def steps(store):
    with store.database.read() as session:
        return session.scalars(sa.select(Step).order_by(Step.id)).all()


def let_time_pass(store):
    with store.database.write() as session:
        for model in (Step, Leftover):
            session.execute(sa.update(model).values(due=0))
