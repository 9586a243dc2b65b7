import json
import re
import shutil
import subprocess
from fractions import Fraction
from html import unescape

import pytest

from symcausal.equations.scm import SCM
from symcausal.errors import Place
from symcausal.graphs.graph import Graph
from symcausal.refute.evidence import Counterexample
from symcausal.results.report import Report
from symcausal.results.verdicts import Ground, Verdict
from symcausal.terms.arithmetic import takes
from symcausal.terms.nodes import Constant, Probability, Relation
from tests.printing import formulas as f

GRAPH = Graph("X -> M -> Y; X <-> Y", values={"X": [0, 1]})
MODEL = SCM("U ~ Bernoulli(1/2); X = U; M = X; Y = U")
EFFECT, SEEN = f.P("y", do="x"), f.P("y", "x")
MARKUP = "</math><img src=x>"


def verdict(line, *fields, **more):
    place = Place("\n" * 50, line - 1, line)
    return Verdict(*fields, place=place, file="paper.tex", model=GRAPH, **more)


PROVED = verdict(
    41,
    Relation(EFFECT, "=", f.FRONT_DOOR),
    "proved",
    (Ground("rule 2", (f.STATEMENTS[2],)), Ground("total probability")),
    notes=("`x'` is any value",),
)
REFUTED = verdict(
    42,
    Relation(EFFECT, "=", SEEN),
    "refuted",
    why=("X <-> Y is open",),
    counterexample=Counterexample(
        MODEL,
        dict.fromkeys(f.values("x y"), 1),
        ((EFFECT, Constant(Fraction(1, 2))), (SEEN, Constant(1))),
    ),
    repairs=(("the right side would be ", f.FRONT_DOOR),),
    notes=("`x'` is any value",),
)
ODD = Probability((takes(MARKUP, Constant(MARKUP)),))
UNPROVED = verdict(43, Relation(ODD, "<=", f.NAPKIN), "unproved", why=(MARKUP,))
REPORT = Report([PROVED, REFUTED, UNPROVED])


def test_a_report_is_ok_only_if_every_step_is_proved():
    assert Report([PROVED]).ok
    assert not Report([PROVED, UNPROVED]).ok
    assert not Report([REFUTED])


def test_an_editor_can_jump_to_each_line():
    lines = str(REPORT).splitlines()
    assert [line.split(": ")[:2] for line in lines[:-1] if not line.startswith(" ")] == [
        ["paper.tex:41", "proved"],
        ["paper.tex:41", "note"],
        ["paper.tex:42", "refuted"],
        ["paper.tex:43", "unproved"],
    ]
    assert lines[-1] == "3 steps: 1 proved, 1 refuted, 1 unproved"


def test_a_refutation_shows_the_two_numbers_the_model_and_the_repair():
    text = REPORT.text(proved=False)
    assert text.startswith("paper.tex:42: refuted: X <-> Y is open")
    assert "at x = 1, y = 1, the left side is 1/2, but the right side is 1" in text
    assert all(line in text for line in str(MODEL).splitlines())
    assert "Repair: the right side would be sum_m" in text
    assert "paper.tex:42: note" in text


def test_json_holds_a_counterexample_that_can_be_run():
    step = json.loads(json.dumps(REPORT.as_dict()))["steps"][1]
    assert (step["line"], step["verdict"]) == (42, "refuted")
    assert SCM(step["counterexample"]["model"]) == MODEL
    assert [side["value"] for side in step["counterexample"]["sides"]] == ["1/2", "1"]


def test_a_page_needs_nothing_else_and_keeps_text_as_text():
    for html in (REPORT.html(), REPORT._repr_html_()):
        assert not re.search(r"<(script|link|img)|url\(|href=\"[^#]", html)
        assert unescape(html).count(MARKUP) == 3


def test_no_command_of_latex_is_left_unset():
    terms = [*f.QUANTITIES, *f.STATEMENTS, *f.long_formulas(3)]
    assert "\\" not in Report([Verdict(term, "unproved") for term in terms]).html()


MEASURE = """<script>
const box = name => document.querySelector(name).getBoundingClientRect();
const above = box('.unproved mfrac > :first-child'), below = box('.unproved mfrac > :last-child');
document.title = JSON.stringify({
  steps: document.querySelectorAll('.step').length,
  stacked: above.height > 0 && above.bottom <= below.top,
  diagram: box('svg').width > 100,
  images: document.images.length,
  overflow: document.documentElement.scrollWidth > innerWidth,
});
</script>"""


def test_a_browser_typesets_the_page(tmp_path):
    browser = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if browser is None:
        pytest.skip("Chromium is not installed")
    # The page allows no script, so the one that measures it needs that rule lifted.
    html = re.sub(r"<meta http-equiv[^>]*>", "", REPORT.html())
    page = tmp_path / "report.html"
    page.write_text(html.replace("</body>", MEASURE + "</body>"), encoding="utf-8")
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
    command = [browser, *flags, f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom"]
    done = subprocess.run(
        [*command, page.as_uri()], capture_output=True, encoding="utf-8", timeout=120, check=True
    )
    found = json.loads(re.search(r"<title>(.*)</title>", done.stdout)[1])
    assert found == {"steps": 3, "stacked": True, "diagram": True, "images": 0, "overflow": False}
