import pytest
from PySide6.QtCore import Qt

from gui.dialogs.detection_settings import describe_options
from tests.support.window import wait_until_idle


def test_settings_show_exclusion_reason_and_accept_override(qtbot, workspace):
    dialog = workspace.method_bar.edit_settings()
    wait_until_idle(qtbot)
    [ticket] = dialog.attributes.list.findItems("Ticket", Qt.MatchFlag.MatchExactly)
    assert ticket.text(1).startswith("No. ") and ticket.checkState(0) == Qt.CheckState.Unchecked
    ticket.setCheckState(0, Qt.CheckState.Checked)
    dialog.spin_boxes["seed"].setValue(7)
    dialog.spare.setChecked(False)
    dialog.accept()
    options = workspace.session.plan.detection
    assert "Ticket" in options.attributes and options.seed == 7 and not options.spare_incomplete


@pytest.mark.parametrize("method", ["deviation", "sampling", "threshold", "iterative"])
def test_seed_is_offered_for_sampling_only(qtbot, workspace, method):
    workspace.method_bar.buttons[method].click()
    dialog = workspace.method_bar.edit_settings()
    assert dialog.spin_boxes["seed"].isVisible() == (method == "sampling")
    assert ("seed" in describe_options(workspace.session.plan.detection)) == (method == "sampling")
