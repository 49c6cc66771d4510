from tests.core.retrieval.corpus import database, library, supply_chain  # noqa: F401
