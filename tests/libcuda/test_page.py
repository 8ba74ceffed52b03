from pathlib import Path

CSRC = Path(__file__).resolve().parents[2] / "csrc"


def test_the_page_of_functions_is_current(run_script):
    done = run_script(f"""
        import sys
        sys.path.insert(0, {str(CSRC)!r})
        from functions_page import PAGE, page
        assert page() == PAGE.read_text(), "run `python csrc/functions_page.py`"
    """)
    assert done.returncode == 0, done.stderr
