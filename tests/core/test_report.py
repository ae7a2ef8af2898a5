import base64
import re

from oculoop.operations.annotating import add_stroke, set_mask
from oculoop.operations.voting import adjudicate, cast_vote
from tests.studies import add_model, add_noise_images, block_mask, dot


def report(project, oculoop_cli):
    oculoop_cli("report", project.folder, "--out", out := project.folder.parent / "report.html")
    page = out.read_text(encoding="utf-8")
    plots = [base64.b64decode(data).decode() for data in re.findall('base64,([^"]+)', page)]
    return " ".join(re.sub('base64,[^"]+', "", page).split()), plots


def test_an_empty_project_claims_nothing(project, oculoop_cli):
    page, plots = report(project, oculoop_cli)
    assert "0 scans and 0 fundus photographs" in page
    assert not plots and "Agreement" not in page and "masked" not in page


def test_the_report_tells_what_was_done_in_one_file_without_patients_names(project, oculoop_cli):
    scribbled, accepted = add_noise_images(project, "scan", ["SECRET_1", "SECRET_2"])
    add_stroke(project, scribbled, dot(1, 3, 3), "tester")
    set_mask(project, accepted, block_mask(5), "accepted", "tester")
    photos = add_noise_images(project, "photo", [f"SECRET{n}_1" for n in range(4)])
    for grader, grades in {"<b>$A_$</b>": (1, 1, 2, 2), "Grader B": (1, 1, 2, 1)}.items():
        for photo, grade in zip(photos, grades, strict=True):
            cast_vote(project, photo, grade, grader, note="SECRET")
    adjudicate(project, photos[3], 2, "Grader C")
    add_model(project, 0.8, annotations=2)
    card = add_model(project, 0.9, annotations=4).card
    page, plots = report(project, oculoop_cli)
    for sentence in (
        "2 scans and 4 fundus photographs of 5 patients",
        "Scribbles alone marked 1 scan, and full masks 1 (0 drawn, 0 imported, 1 accepted",
        "2 graders gave 8 votes",
        "ruling on 1 photograph.",
        "<td>Raw agreement</td><td>0.750</td>",
        "<td>Fleiss kappa</td><td>0.467</td>",  # (3/4 - 17/32) / (1 - 17/32)
        f"The segmenter in use: {card.id}",
        "&lt;b&gt;$A_$&lt;/b&gt;",
    ):
        assert sentence in page
    assert len(plots) == 4 and "&lt;b&gt;$A_$&lt;/b&gt;" in plots[0]
    assert "SECRET" not in page + "".join(plots) and not re.search('(src|href)="(?!data:)', page)
