"""What the graders and the model say of one photograph."""

import math

from PySide6.QtWidgets import QLabel, QWidget

from oculoop.operations.reviewing import PhotoReview, Review
from oculoop_app.views.review import columns
from oculoop_app.views.review.columns import case, grade_name, number
from oculoop_app.widgets.bars import Bar, Bars
from oculoop_app.widgets.basics import column, label, row, tooltip
from oculoop_app.widgets.grades import grade_colours
from oculoop_app.widgets.wording import capital


class _Facts(QWidget):
    """Named values, one to a line. A line with no value is hidden."""

    def __init__(self, meanings: dict[str, str]) -> None:
        super().__init__()
        self._lines: list[tuple[QLabel, QLabel]] = [(label(name, "muted"), label()) for name in meanings]
        for (name, _), meaning in zip(self._lines, meanings.values(), strict=True):
            name.setToolTip(tooltip(meaning))
        self.setLayout(column(*(row(name, None, value) for name, value in self._lines), spacing=3))

    def show_values(self, *values: str) -> None:
        for (name, shown), value in zip(self._lines, values, strict=True):
            shown.setText(value)
            name.setVisible(bool(value))
            shown.setVisible(bool(value))


class VoteSummary(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._bars = Bars()
        self._facts = _Facts({"Label entropy": columns.LABEL_ENTROPY, "Label": "", "Status": ""})
        self.setLayout(column(self._bars, self._facts))

    def show_row(self, one: Review) -> None:
        counts = one.counts[0].tolist()
        self._bars.show_bars(
            [
                Bar(capital(grade.name), count / max(sum(counts), 1), str(count), colour)
                for grade, count, colour in zip(
                    one.scale.grades, counts, grade_colours(one.scale), strict=True
                )
                if count or not grade.retired
            ]
        )
        entropy = f"{number(one.entropy[0])}, {case(one, 0)}" + ", provisional" * bool(one.provisional[0])
        self._facts.show_values(
            "none yet" if math.isnan(one.entropy[0]) else entropy,
            grade_name(one, one.label[0]) or ("tied" if any(counts) else "none yet"),
            str(one.status[0]),
        )


class VoteList(QWidget):
    """Who said what, with their notes."""

    def __init__(self) -> None:
        super().__init__()
        self._text = label(role="muted", wrap=True)
        self.setLayout(column(self._text))

    def show_photo(self, photo: PhotoReview) -> None:
        lines = []
        for vote in photo.records:
            said = "skipped" if vote.grade_id is None else photo.row.scale.grade(vote.grade_id).name
            remarks = {
                vote.kind: vote.kind in ("repeat", "adjudication"),
                "assisted": vote.assisted and vote.kind != "adjudication",
                f"cup/disc {vote.vcdr or 0:.2f}": vote.vcdr is not None,
            }
            aside = ", ".join(remark for remark, holds in remarks.items() if holds)
            lines.append(f"{vote.person}: {said}" + (f" ({aside})" if aside else ""))
            if vote.note:
                lines.append(f"    “{vote.note}”")
        self._text.setText("\n".join(lines))
        self._text.setVisible(bool(lines))


class ModelOpinion(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._bars, self._decision, self._reason = (
            Bars(),
            label(role="heading"),
            label(role="muted", wrap=True),
        )
        self._disagrees = label("It confidently disagrees with the graders.", "warning", wrap=True)
        self._disagrees.setToolTip(tooltip(columns.CONFIDENT))
        self._facts = _Facts(
            {
                "Predicted entropy": columns.PREDICTED_ENTROPY,
                "Stream used": columns.STREAM,
                "Model uncertainty": columns.MODEL_UNCERTAINTY,
            }
        )
        heading = row(label("Model", "section"), None, self._decision)
        self.setLayout(column(heading, self._bars, self._reason, self._disagrees, self._facts, spacing=6))

    def show_row(self, one: Review) -> None:
        predicted, refers = bool(one.stream[0]), bool(one.referable[0])
        chances = zip(
            one.scale.gradable, one.probabilities[0].tolist(), grade_colours(one.scale), strict=False
        )
        self._bars.show_bars(
            [
                Bar(capital(grade.name), p, number(p), colour)
                for grade, p, colour in chances
                if not math.isnan(p)
            ]
        )
        self._decision.setText(("Refer" if refers else "Do not refer") if predicted else "")
        self._reason.setText(
            f"The chance of a referable grade, {number(one.p_referable[0])}, is "
            f"{'above' if refers else 'not above'} the threshold of {number(one.threshold[0])}."
            if predicted
            else "No prediction yet. Retrain to get one."
        )
        self._disagrees.setVisible(bool(one.disagrees[0]))
        self._facts.show_values(
            number(one.predicted_entropy[0]), str(one.stream[0]), number(one.model_uncertainty[0])
        )
