"""The page, as it is written and as a browser shows it."""

import json
import re
import shutil
import subprocess
from html import unescape

import numpy as np
import pycuda.driver as cuda
import pytest
from pycuda.compiler import SourceModule

import fakecuda

BROWSER = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
ATTACK = '</td><script>document.title = "run"</script>'

# The page may run no script, so another page looks at it through a frame.
INSPECTOR = """<!doctype html><iframe src="profile.html" width="%d" height="900" onload="
    const page = this.contentDocument, all = selector => [...page.querySelectorAll(selector)];
    const spills = part => {
        const own = part.getBoundingClientRect(), whole = part.closest('svg').getBoundingClientRect();
        return own.left < whole.left || own.right > whole.right || own.top < whole.top || own.bottom > whole.bottom;
    };
    document.body.textContent = JSON.stringify({
        title: page.title,
        headings: all('h2').map(heading => heading.innerText),
        code: all('td.code').map(cell => cell.innerText.trim()),
        marks: all('.mark circle').filter(mark => mark.getBoundingClientRect().width > 5).length,
        bars: all('.timeline g:not(.waiting) rect').filter(bar => bar.getBoundingClientRect().width > 0).length,
        styled: getComputedStyle(all('section')[0]).borderTopStyle == 'solid',
        clipped: all('svg text, svg circle, svg rect').filter(spills).map(part => part.outerHTML),
        brokenLinks: all('a').filter(link => !page.querySelector(link.getAttribute('href'))).length,
        scrollsSideways: page.documentElement.scrollWidth > page.documentElement.clientWidth,
        requests: this.contentWindow.performance.getEntriesByType('resource').length,
    })"></iframe>"""


@pytest.fixture
def page(kernels, tmp_path):
    source = (
        "template <int N> __global__ void scale(float *x) { x[0] *= N; } template __global__ void scale<3>(float *);"
    )
    scale = SourceModule(source, no_extern_c=True).get_function("_Z5scaleILi3EEvPf")
    spare, stream = cuda.mem_alloc(4096), cuda.Stream()
    with fakecuda.profile() as profile:
        kernels.launch("strided", 32, stream=stream)
        cuda.memcpy_htod_async(spare, np.zeros(1024, np.float32), stream)
        kernels.launch("doubles", 3000)
        scale(kernels.out, block=(1, 1, 1))
        kernels.launch("wild", 45)
    with pytest.raises(cuda.LogicError):
        cuda.Context.synchronize()
    profile.save(tmp_path / "profile.html")
    return tmp_path / "profile.html"


def test_names_and_source_stay_text(page):
    text = page.read_text()
    assert "<script" not in text and "scale<3>" not in text
    assert ATTACK in unescape(text) and "scale<3>" in unescape(text)


def test_it_refers_to_nothing_outside_itself(page):
    assert not re.search(r'\bsrc=|href="[^#]|url\(|@import', page.read_text())


def test_it_gives_advice_and_labels_the_models(page):
    text = re.sub(r"<[^>]*>", "", page.read_text())
    for expected in [
        "uses 12% of the bytes it moves in global loads: neighbouring threads are 128 bytes apart",
        "could overlap strided",
        "uses pageable memory",
        "1 launch stopped early",
        "Rooflineestimate",
        "Timelineestimate",
    ]:
        assert expected in text


def test_a_run_without_kernels_has_a_page(tmp_path):
    with fakecuda.profile() as profile:
        pass
    profile.save(tmp_path / "empty.html")
    assert "No kernel was launched." in (tmp_path / "empty.html").read_text()


@pytest.mark.skipif(BROWSER is None, reason="needs a browser: install chromium")
@pytest.mark.parametrize("width", [1280, 400])
def test_a_browser_renders_it_without_errors(page, tmp_path, width):
    (tmp_path / "inspector.html").write_text(INSPECTOR % width)
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--dump-dom"]
    flags += ["--allow-file-access-from-files", "--enable-logging=stderr", f"--user-data-dir={tmp_path / 'browser'}"]
    command = [BROWSER, *flags, (tmp_path / "inspector.html").as_uri()]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True)
    assert [line for line in done.stderr.splitlines() if ":CONSOLE" in line] == []

    seen = json.loads(unescape(re.search(r"<body>(.*)</body>", done.stdout)[1]))
    assert any(line.endswith(ATTACK) for line in seen.pop("code"))
    assert {"Kernels", "Advice", "3scale<3>"} < set(seen.pop("headings"))
    assert seen == {
        "title": "fakecuda profile",
        "marks": 3,
        "bars": 5,
        "styled": True,
        "clipped": [],
        "brokenLinks": 0,
        "scrollsSideways": False,
        "requests": 0,
    }
