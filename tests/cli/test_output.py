import io
import itertools

from schemalint.cli import output


class Terminal(io.StringIO):
    def isatty(self):
        return True


def shown_while_counting(monkeypatch, stream, seconds_each):
    monkeypatch.setattr("sys.stderr", stream)
    monkeypatch.setattr(output, "monotonic", itertools.count(0, seconds_each).__next__)
    assert list(output.progress(list("abc"), "files")) == list("abc")
    return stream.getvalue()


def test_a_long_run_counts_on_a_terminal_and_clears_the_line(monkeypatch):
    assert shown_while_counting(monkeypatch, Terminal(), 1).endswith("2 of 3 files\r\x1b[K")


def test_a_short_run_or_a_pipe_shows_no_count(monkeypatch):
    assert "files" not in shown_while_counting(monkeypatch, Terminal(), 0.01)
    assert shown_while_counting(monkeypatch, io.StringIO(), 1) == ""
