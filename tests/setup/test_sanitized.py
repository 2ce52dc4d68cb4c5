"""A sanitizer's report fails a run, even if the process that wrote it goes unnoticed."""

import subprocess
from pathlib import Path

import pytest

SCRIPT = Path(__file__).resolve().parents[1] / "tools/sanitized.sh"


@pytest.mark.parametrize("size, status", [(2, 0), (1, 1)])
def test_a_report_fails_the_run(tmp_path, size, status):
    source = f"int main(int n, char **v) {{ volatile char a[{size}]; return a[n] = 0; }}"
    program = tmp_path / "program"
    compiler = ["gcc", "-fsanitize=undefined", "-xc", "-", "-o", program]
    subprocess.run(compiler, input=source, text=True, check=True)
    command = [SCRIPT, tmp_path / "the reports", "sh", "-c", '"$0" 2>/dev/null || true', program]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == status
    assert ("out of bounds" in result.stderr) == bool(status)


def test_a_failing_command_fails_the_run(tmp_path):
    assert subprocess.run([SCRIPT, tmp_path, "sh", "-c", "exit 3"]).returncode == 3
