import random
import re
import shutil
import subprocess

import pytest

from symcausal.errors import InputError
from symcausal.syntax.documents.folders import Folders
from symcausal.syntax.documents.parts import Display
from symcausal.syntax.documents.walk import read_document
from symcausal.syntax.macros import expand


def printed(text, folder):
    """What each display of a document prints, without spaces; None where we cannot tell."""
    (path := folder / "paper.tex").write_text(text)
    shown = []
    for part in read_document(str(path), Folders(folder, ())).parts:
        if isinstance(part, Display):
            try:
                shown.append("".join(expand(*part.place, dict(part.around.macros)).text.split()))
            except InputError:
                shown.append(None)
    return [each and each.removeprefix(r"\[").removesuffix(r"\]") for each in shown]


@pytest.mark.parametrize(
    ("source", "meaning"),
    [
        (r"{\def\w{b}}", "a"),
        (r"$\def\w{b}$ \[\]\begingroup\def\w{b}\endgroup", "a"),
        (r"\begin{quote}\renewcommand{\w}{b}\end{quote}", "a"),
        (r"\textbf{\def\w{b}}", "a"),
        (r"{{\global\def\w{b}}\def\w{c}}", "b"),
        (r"\newenvironment{unused}{\gdef\w{b}}{} \newcommand{\never}{\def\w{b}}", "a"),
        (r"\newcommand{\set}[1]{\def\w{#1}} \set{b}", "b"),
        (r"\def\set#1{\def\v##1{#1##1}} \set b \edef\w{\v c}", "bc"),
        (r"\newenvironment{own}[1]{\def\w{#1}}{} \begin{own}{b}", "b"),
        (r"\def\v{b} \let\w\v \def\v{c}", "b"),
        (r"\def\v{b} \edef\w{\v\noexpand\v} \def\v{c}", "bc"),
        (r"\providecommand{\w}{b}", "a"),
        (r"\providecommand{\Pr}{b} \def\w{\Pr}", r"\Pr"),
        (r"\newif\iflong \iflong \def\w{b} \else \def\w{c} \fi", "c"),
        (r"\newif\iflong \def\w{\iflong b\else c\fi} \longtrue", "b"),
        (r"\newcommand{\blind}{1} \if1\blind \def\w{b} \fi \if0\blind \def\w{c} \fi", "b"),
        (r"\def\n{12} \ifnum\n>3 \def\w{b} \fi", "b"),
        (r"\ifx\w\undefined \def\w{b} \fi \ifdefined\w \else \def\w{c} \fi", "a"),
        (r"\ifx\n\undefined \def\n{b} \fi \def\w{\n}", "b"),
        (r"\ifdefined\loaded \endinput \fi \def\n{b} \def\w{\n}", "b"),
        (r"\newtoggle{t} \toggletrue{t} \iftoggle{t}{\def\w{b}}{\def\w{c}}", "b"),
        (r"\newboolean{t} \ifthenelse{\boolean{t}}{\def\w{b}}{\def\w{c}}", "c"),
        (r"\expandafter\def\csname w\endcsname{b}", "b"),
        (r"\AtBeginDocument{\def\w{b}} \def\w{c} \begin{document}", "b"),
        (r"\ifpdf \def\w{b} \else \def\w{b} \fi", "b"),
        (r"\ifpdf \def\w{b} \fi \def\w{c}", "c"),
        (r"\def\p(#1|#2){#2,#1} \def\w{\p(y|x z)}", "xz,y"),
        (r"\NewDocumentCommand\p{s o m}{\IfNoValueTF{#2}{#3}{#2}} \def\w{\p{b}\p*[c]{d}}", "bc"),
        (r"\def\n{b} \letcs{\w}{n} \csedef{w}{\w c}", "bc"),
        (r"\def\p{\@ifstar{b}{c}} \def\w{\p*\p}", "bc"),
        (r"\begin{tabular}{cc} \def\w{b} &", "a"),
        (r"\makeatletter \def\my@w{b} \renewcommand{\w}{\my@w} \makeatother", "b"),
        (r"\ifpdf \def\w{b} \fi", None),
        (r"\ifpdf \def\w{b} \fi \edef\v{\w} \def\w{\v}", None),
        (r"\newif\iflong \ifpdf \longtrue \fi \iflong \def\w{b} \fi", None),
        (r"\def\w{\ifpdf b\fi}", None),
        (r"\ifpdf \def\mid{,} \fi \def\w{\mid}", None),
        (r"\ifpdf \def\set{\def\w{b}} \else \def\set{} \fi \set", None),
        (r"\ifcase\day \def\w{b} \or \def\w{c} \fi", None),
        (r"\unknown{\def\w{b}}", None),
        (r"\unknown[x]{y}{\gdef\w{b}}", None),
        (r"\newcommand{\w}{b}", None),
        (r"\AtBeginEnvironment{proof}{\def\w{b}} \def\w{c}", None),
        (r"\def\set{\def\w{b}} {\aftergroup\set}", None),
        (r"\appto\w{b}", None),
    ],
)
def test_a_macro_means_what_tex_makes_of_it_or_is_refused(source, meaning, tmp_path):
    assert printed(rf"\def\w{{a}} {source} \[\w\]", tmp_path)[-1] == meaning


def test_an_expansion_keeps_its_places():
    text = r"\def\p#1{P(#1)} so \p{yes} = 1"
    expansion = expand(text, 0, len(text), {})
    assert expansion.text == " so P(yes) = 1"
    origins = [expansion.origin(*span) for span in ((4, 5), (7, 9), (13, 14))]
    assert [text[start:end] for start, end in origins] == [r"\p", "es", "1"]


NAMES = ("ma", "mb", "mc")


def statements(rng, depth, unknown, level=0):
    """Random TeX. A macro's body names only later macros, so that none is endless."""
    text = ""
    for _ in range(rng.randint(1, 4)):
        i, digit, switch = rng.randrange(3), rng.randrange(10), rng.choice("pq")
        name, other = (f"\\{each}" for each in (NAMES[i], rng.choice(NAMES)))
        later = rng.choice([f"\\{each} " for each in NAMES[i + 1 :]] or [""])
        body = rng.choice([f"{digit}", f"{digit}{later}", rf"\if{switch} {digit}\else {later}\fi"])
        definers = r"\def \def \gdef \edef \xdef \global\def \renewcommand \providecommand"
        forms = [
            *(f"{definer}{name}{{{body}}}" for definer in definers.split()),
            rf"\let{name}={later or name}",
            rf"\global\let{name}{later or name}",
            rng.choice(["", r"\global"]) + f"\\{switch}{rng.choice(['true', 'false'])}",
        ]
        if depth and rng.random() < 0.5:
            yes, no = (statements(rng, depth - 1, unknown, level + 1) for _ in range(2))
            tests = [rf"\if{switch}", rf"\ifx{name}{other}", rf"\unless\if{switch}", *unknown]
            own = "own" + "x" * level
            forms = [
                rf"\relax{{{yes}}}",
                rf"\begingroup {yes}\endgroup",
                rf"\begin{{quote}}{yes}\end{{quote}}",
                *[rf"{rng.choice(tests)} {yes}\else {no}\fi", rf"{rng.choice(tests)} {yes}\fi"] * 2,
                rf"\def\{own}{{{yes}}}{no}" + rng.choice(["", rf"\relax\def\{own}{{{no}}}\{own}"]),
                rf"\renewenvironment{{{own}}}{{{yes}}}{{{no}}}"
                + rng.choice(["", rf"\begin{{{own}}}\end{{{own}}}"]),
            ]
        text += rng.choice(forms) + " "
    return text


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("unknown", [(), (r"\ifodd\count255", r"\ifdim\parindent>0pt")])
def test_random_definitions_mean_what_they_do_in_pdflatex(unknown, tmp_path):
    rng = random.Random(1)
    start = r"\gdef\ma{1}\gdef\mb{2}\gdef\mc{3}\global\pfalse\global\qtrue "
    uses = "".join(rf"\[\{name}\]" for name in NAMES)
    cases = [rf"\begingroup{start}{statements(rng, 2, unknown)}{uses}\endgroup" for _ in range(150)]
    preamble = r"\documentclass{article}\newif\ifp\newif\ifq" + "".join(
        rf"\newenvironment{{{own}}}{{}}{{}}" for own in ("own", "ownx")
    )
    text = "\n".join([preamble, r"\begin{document}", *cases, r"\end{document}"])
    (tmp_path / "shown.tex").write_text(re.sub(r"\\\[(\\\w+)\\\]", r"\\typeout{SHOWN:\1}", text))
    command = ["pdflatex", "-interaction=nonstopmode", "-draftmode", "shown.tex"]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False).stdout
    theirs = [each.replace(" ", "") for each in re.findall(r"(?m)^SHOWN:(.*)", log)]
    ours = printed(text, tmp_path)
    assert len(ours) == len(theirs) == 3 * len(cases)
    pairs = enumerate(zip(ours, theirs, strict=True))
    assert [(cases[i // 3], i % 3, a, b) for i, (a, b) in pairs if a not in (None, b)] == []
    assert ours.count(None) < len(ours) * (0.15 if unknown else 0.02)
