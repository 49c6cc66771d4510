"""Optional reranking with a cross-encoder."""

from s4lens.models.transformer import load_cross_encoder
from s4lens.retrieval.fusion import fuse_rankings
from s4lens.retrieval.results import SearchHit
from s4lens.settings import Settings

MIN_RERANK_CANDIDATES = 20
_RANK_FUSION_CONSTANT = 4


def rerank_hits(
    model_name: str, question: str, hits: list[SearchHit], settings: Settings
) -> list[SearchHit]:
    """Rerank `hits` for `question` with the cross-encoder `model_name`, loaded with `settings`.

    Reciprocal rank fusion combines the cross-encoder's order with the original order, since the
    cross-encoder alone would drop second-hop passages. The returned hits have the fusion's scores
    and signals.
    """
    question_passage_pairs = [(question, f"{hit.chunk.title}\n{hit.chunk.text}") for hit in hits]
    scores = (
        load_cross_encoder(model_name, settings).predict(
            question_passage_pairs, show_progress_bar=False
        )
        if question_passage_pairs
        else []
    )
    order = sorted(range(len(hits)), key=lambda index: -scores[index])
    rankings = {"search rank": hits, "reranker rank": [hits[index] for index in order]}
    return fuse_rankings(rankings, _RANK_FUSION_CONSTANT, len(hits))
