from tests.support.window import wait_until_idle


def test_failed_run_shows_error_and_can_be_undone(qtbot, workspace):
    session = workspace.session
    session.set_detection("Segment", segment="Ticket")
    wait_until_idle(qtbot)
    assert "segments" in workspace.run_notice.banner.message.text()
    assert session.audit is None and not workspace.export_button.isEnabled()
    workspace.run_notice.undo_button.click()
    wait_until_idle(qtbot)
    assert session.audit.result.flagged.sum() == 3 and not workspace.run_notice.isVisible()


def test_findings_of_earlier_settings_are_marked_after_a_stop(workspace):
    workspace.method_bar.buttons["threshold"].click()
    workspace.window().status_bar.stop_jobs()
    assert "earlier settings" in workspace.run_notice.banner.message.text()
