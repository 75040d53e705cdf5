"""Whether a compact model stands in for the blend, and how closely it follows it."""

from aucrank._core.records import record


@record("compaction")
class Compaction:
    # Whether the compact model is the one that scores. If not, the figures are those of the largest one tried.
    delivered: bool
    hyperplanes: int
    # The rows that it was checked on. 0 where it is the same as the blend.
    checked: int
    # Of the blend's `top` best among those rows, so many are among the compact model's.
    top: int
    shared: int
    # What it is expected to lose against the blend.
    auc_loss: float
    # Where a second draw of the blend was the judge, `shared` is of that one's top, of which the blend has so many.
    shared_by_blend: int | None = None

    def sentence(self) -> str:
        if not self.checked:
            return "The blend is linear, so it is compact as it is."
        loss = f"{self.auc_loss:.4f}" if self.auc_loss >= 0.0001 else "under 0.0001"
        evidence = (
            f"On {self.checked:,} rows that it was not fitted to, it has {self.shared:,} of the blend's top "
            f"{self.top:,}, and an expected loss in AUC of {loss}."
        )
        if self.shared_by_blend is not None:
            evidence = (
                f"On {self.checked:,} rows that it was not fitted to, its expected loss in AUC is {loss}. Of the top "
                f"{self.top:,} of a blend with another seed, it has {self.shared:,} and the blend itself "
                f"{self.shared_by_blend:,}."
            )
        if self.delivered:
            form = f"{self.hyperplanes} hyperplanes" if self.hyperplanes else "a curve for each column"
            return f"A compact model of {form} stands in for the blend. {evidence}"
        return (
            "The blend itself is the model, which scores more slowly and cannot be written as SQL: a compact model "
            f"did not follow it closely enough. {evidence}"
        )
