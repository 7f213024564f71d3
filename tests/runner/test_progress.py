from cbtext_spark.runner import progress
from tests.servers import wait_until


def test_a_timed_step_advances_with_elapsed_time_up_to_its_share(monkeypatch, capsys):
    monkeypatch.setattr(progress, "_LOG_INTERVAL_SECONDS", 0)
    reporter = progress.ProgressReporter()
    with reporter.track_stage("embed"):
        reporter.start_step("training", 0.8, seconds=0.01)
        assert wait_until(lambda: "embed: training (80%" in capsys.readouterr().err)


def test_progress_follows_the_spark_stage_with_the_most_tasks(monkeypatch, capsys):
    monkeypatch.setattr(progress, "_LOG_INTERVAL_SECONDS", 0)
    running = iter([(2, 0.5), (16, 0.125), (2, 0.5)])
    monkeypatch.setattr(progress, "_measure_widest_stage", lambda: next(running, (16, 0.25)))
    reporter = progress.ProgressReporter()
    lines = []
    with reporter.track_stage("classify"):
        reporter.start_step("documents", 0.8)
        wait_until(lambda: lines.extend(capsys.readouterr().err.splitlines()) or len(lines) >= 4)
    assert [line.split("(")[1][:3] for line in lines[:4]] == ["40%", "10%", "10%", "20%"]
