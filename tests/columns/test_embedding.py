"""The vectors of --embed, against those worked out in another way, and their cache."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from aucrank import InputError
from aucrank._columns.embedding import with_embeddings
from aucrank._columns.embedding.encoder import Encoder
from aucrank._columns.embedding.files import asked_for
from aucrank._columns.embedding.model import EmbeddingModel
from aucrank._columns.kinds.free_text import TEXT_NORM
from aucrank._core.matrices import dense
from tests.columns.helpers import block, infer
from tests.columns.tiny_encoder import write_encoder

TEXTS = ["The weather is lovely today.", "It's so sunny outside!", "He drove to the stadium.", "one long text " * 100]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("AUCRANK_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="module")
def minilm():
    try:
        return asked_for("Xenova/all-MiniLM-L6-v2")
    except InputError as error:
        pytest.skip(f"needs Hugging Face: {error}")


@pytest.fixture
def tiny(tmp_path):
    write_encoder(tmp_path / "tiny")
    return EmbeddingModel.named(str(tmp_path / "tiny"))


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def test_a_real_model_gives_the_masked_mean_of_a_padded_batch(minilm):
    found = EmbeddingModel.named(minilm.name).vectors(TEXTS)
    import onnxruntime  # Only now, so that it loads as aucrank has it load.
    from tokenizers import Tokenizer

    tokenizer, ids = Tokenizer.from_file(str(minilm.folder / "tokenizer.json")).compile(), np.zeros((4, 256), np.int64)
    for row, text in enumerate(TEXTS):
        *first, last = tokenizer.encode(text, padding=None, truncation=None).ids
        ids[row, : len(first[:255]) + 1] = [*first[:255], last]
    mask = (ids > 0).astype(np.int64)
    inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}
    (tokens,) = onnxruntime.InferenceSession(minilm.network).run(None, inputs)
    np.testing.assert_allclose(found, unit((tokens * mask[:, :, None]).sum(axis=1)), atol=1e-5)
    assert found[0] @ found[1] > 0.5 > 0.2 > found[0] @ found[2]


def test_no_bit_depends_on_the_neighbours_or_the_cache(minilm, monkeypatch, tmp_path):
    model = EmbeddingModel.named(minilm.name)
    together, cached = model.vectors(TEXTS), model.vectors(TEXTS[::-1])[::-1]
    monkeypatch.setenv("AUCRANK_CACHE", str(tmp_path / "other"))
    alone = np.vstack([model.vectors([text]) for text in TEXTS])
    assert together.tobytes() == cached.tobytes() == alone.tobytes()


def test_a_second_run_asks_no_server(minilm, monkeypatch):
    monkeypatch.setattr("httpx2.Client.send", lambda *_, **__: pytest.fail("A request was sent."))
    assert asked_for(minilm.name) == minilm
    assert EmbeddingModel.named(minilm.name).found(None).revision == minilm.folder.name


@pytest.mark.parametrize(
    ("options", "pooled"),
    [
        ({}, lambda a, b, c: a + b + c),
        ({"length": 2}, lambda a, b, c: a + b),
        ({"pooling": {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}}, lambda a, b, c: a),
        ({"pooling": {"pooling_mode": "lasttoken"}}, lambda a, b, c: c),
        ({"pooling": {"pooling_mode_weightedmean_tokens": True}}, lambda a, b, c: a + 2 * b + 3 * c),
        (
            {"pooling": {"pooling_mode_mean_tokens": True, "pooling_mode_max_tokens": True}},
            lambda a, b, c: np.append(np.max([a, b, c], axis=0), (a + b + c) / 3),
        ),
    ],
)
def test_a_model_pools_and_truncates_as_it_says(tmp_path, options, pooled):
    words = write_encoder(tmp_path, **options)
    (found,) = EmbeddingModel.named(str(tmp_path)).vectors(["red old blue"])
    np.testing.assert_allclose(found, unit(pooled(words["red"], words["old"], words["blue"])), atol=1e-7)


def test_the_vector_stands_before_the_features_of_the_text(tmp_path):
    words = write_encoder(tmp_path)
    data = {"a": [1.5, 2, 7, 4, 3], "note": ["red old refund", " red\u00a0old\nrefund", "red old Refund", "N/A", None]}
    plain = infer(data, types={"note": "text"})
    schema = with_embeddings(plain, str(tmp_path)).schema
    X, (vector,) = dense(schema.transform(block(data))), schema.vectors
    sums = [words["red"] + words["old"] + words[last] for last in ("refund", "refund", "Refund")]
    np.testing.assert_allclose(X[:, vector], [*TEXT_NORM * unit(np.array(sums)), [0] * 5, [0] * 5], atol=1e-6)
    np.testing.assert_array_equal(np.delete(X, vector, axis=1), dense(plain.schema.transform(block(data))))


def test_a_vector_is_made_once_for_each_text_and_model(tiny, tmp_path, monkeypatch):
    write_encoder(tmp_path / "other", seed=1)
    other, made, vector = EmbeddingModel.named(str(tmp_path / "other")), [], Encoder.vector
    monkeypatch.setattr(Encoder, "vector", lambda self, text: made.append(text) or vector(self, text))
    first = tiny.vectors(["red", "old", "red"])
    tiny.vectors(["old", "new"])
    assert not np.allclose(other.vectors(["red"]), first[0])
    assert sorted(made) == ["new", "old", "red", "red"]


def test_writers_share_the_cache(tiny, cache):
    texts = [f"{'red ' * (row % 7)}old {row}" for row in range(600)]
    with ThreadPoolExecutor(4) as pool:  # Each has a connection of its own, as a process would.
        results = list(pool.map(tiny.vectors, [texts] * 4))
    assert len({result.tobytes() for result in [*results, tiny.vectors(texts)]}) == 1
    (path,) = cache.rglob("*.sqlite")
    with closing(sqlite3.connect(path)) as stored:
        assert stored.execute("SELECT count(*) FROM vectors").fetchone() == (600,)
    assert b"red old" not in path.read_bytes()


def test_a_cache_that_cannot_be_used_is_named(tiny, cache, monkeypatch):
    tiny.vectors(["red"])
    (path,), connect = cache.rglob("*.sqlite"), sqlite3.connect
    for setting, cause in (("query_only = ON", "readonly"), ("max_page_count = 1", "is full")):
        with monkeypatch.context() as patch:
            limited = lambda *given, setting=setting, **_: connect(*given).execute(f"PRAGMA {setting}").connection  # noqa: E731
            patch.setattr(sqlite3, "connect", limited)
            tiny.vectors(["red"])
            with pytest.raises(InputError, match=f"Cannot keep the embeddings in .*{cause}.*AUCRANK_CACHE"):
                tiny.vectors([f"old {row}" for row in range(200)])
    path.write_text("no database " * 100)
    with pytest.raises(InputError, match=r"is damaged .* Delete it"):
        tiny.vectors(["red"])
    monkeypatch.setenv("AUCRANK_CACHE", str(path))
    with pytest.raises(InputError, match="Cannot keep the embeddings"):
        tiny.vectors(["red"])
