import threading

from gui.jobs import JobRunner, post_callback


def make_endless_task(stopped):
    def run_forever(progress):
        try:
            while True:
                progress(0.5, "Half way")
                stopped.wait(0.001)
        finally:
            stopped.set()

    return run_forever


def test_callbacks_and_result_are_delivered_in_order_on_gui_thread(qtbot):
    runner, calls = JobRunner(), []

    def record_call(value):
        calls.append((value, threading.current_thread() is threading.main_thread()))

    runner.start_job("job", lambda _: post_callback(lambda: record_call("so far")) or "result", record_call)
    qtbot.waitUntil(lambda: not runner.is_running())
    assert calls == [("so far", True), ("result", True)]


def test_cancelled_job_stops_and_delivers_nothing(qtbot):
    runner, stopped, calls = JobRunner(), threading.Event(), []
    with qtbot.waitSignal(runner.progressed, check_params_cb=lambda *report: report == (0.5, "Half way")):
        runner.start_job("job", make_endless_task(stopped), calls.append, calls.append)
    runner.cancel_jobs()
    assert not runner.is_running()
    assert stopped.wait(10)
    runner.start_job("next", lambda _: "next", calls.append)
    qtbot.waitUntil(lambda: not runner.is_running())
    assert calls == ["next"]


def test_restarted_job_discards_undelivered_result(qtbot):
    runner, finished, calls = JobRunner(), threading.Event(), []
    runner.start_job("job", lambda _: finished.set() or "old", calls.append)
    assert finished.wait(10)
    runner.start_job("job", lambda _: "new", calls.append)
    qtbot.waitUntil(lambda: not runner.is_running())
    assert calls == ["new"]


def test_unhandled_job_error_reaches_excepthook(qtbot):
    runner = JobRunner()
    with qtbot.captureExceptions() as errors:
        runner.start_job("job", lambda _: 1 / 0, print)
        qtbot.waitUntil(lambda: not runner.is_running())
    assert [error[0] for error in errors] == [ZeroDivisionError]
