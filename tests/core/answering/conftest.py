from tests.core.retrieval.corpus import database, sample_assistant, supply_chain_assistant  # noqa: F401
